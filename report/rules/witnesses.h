// What each rank of a scope did at the position where their sequences part.
#pragma once

#include "model/matcher.h"
#include "rules/rules.h"

namespace rollcall::rules {

// What some ranks did there.
struct Witness {
    std::vector<Rank> ranks;
    Member member;
    Step step;
    std::size_t party;

    [[nodiscard]] bool made_call() const { return static_cast<bool>(step); }
};

struct Witnesses {
    Witnesses(const Job& of, const Scope& on, const Divergence& at);

    // The first that `select` accepts, or null.
    template <class Select>
    [[nodiscard]] const Witness* find(Select select) const {
        const auto found = std::ranges::find_if(all, select);
        return found != all.end() ? &*found : nullptr;
    }

    template <class Select>
    [[nodiscard]] RankSet ranks_where(Select select) const {
        std::vector<Rank> ranks;
        for (const Witness& witness : all) {
            if (select(witness)) ranks.insert(ranks.end(), witness.ranks.begin(), witness.ranks.end());
        }
        std::ranges::sort(ranks);
        RankSet set;
        for (const Rank rank : ranks) set.add(rank);
        return set;
    }

    // The smallest party that made a call here: its line is the likeliest to be wrong.
    [[nodiscard]] const Witness& odd_one() const;
    // Empty if the log no longer has them.
    [[nodiscard]] std::vector<Argument> arguments_of(const Witness& witness) const;
    [[nodiscard]] facts::CallOn call_of(const Witness& witness) const;
    // The path of the collective before, if every party came to that by the same one.
    [[nodiscard]] PathId last_together() const;
    // It came this far, and its log no longer says with which call.
    [[nodiscard]] bool lost_call_of(const Witness& witness) const {
        return !witness.made_call() && witness.member.count() >= position;
    }

    const Job& job;
    const Scope& scope;
    const Divergence& divergence;
    std::optional<ExtraCalls> extra;
    std::uint64_t position;  // of the extra calls, which can lie before the divergence
    std::vector<Witness> all;
};

}  // namespace rollcall::rules
