// Finds the first place where the ranks' sequences on a scope part ways. No rank is taken to be the right one.
#pragma once

#include <deque>

#include "model/sequence.h"

namespace rollcall::model {

// Ranks whose sequences have the same digest, and the sequence of one of them.
struct Party {
    std::vector<Member> members;
    Sequence sequence;
};

// Attribute values that differ spoil the file but leave the ranks in step, so there may be more to find behind them.
enum class Values : std::uint8_t { compared, ignored };

// Calls that one party made and another did not.
struct ExtraCalls {
    std::size_t party;  // that made them
    std::uint64_t position;
    std::uint64_t count;
    bool reordered = false;                      // both made these `count` calls, in different orders
    std::uint64_t mispaired = 0;                 // how many collectives from there on matched all the same
    std::optional<PathId> rival = std::nullopt;  // other extra calls, which would explain the sequences as well
};

struct Divergence {
    enum class Type : std::uint8_t {
        calls,      // different collectives
        arguments,  // one collective, with arguments that differ
        missing,    // some ranks ended their sequence here
        lost,       // only the digests are left to show it
    };

    Values values = Values::compared;
    Type type = Type::calls;
    std::uint64_t position = 0;
    std::uint64_t last_position = 0;  // `lost`: it lies between the two
    std::deque<Party> parties;        // the largest first; where there are very many, not all
    std::optional<ExtraCalls> extra;  // if lining the sequences up has found them

    // Not even its position is known.
    [[nodiscard]] bool is_in_stretch() const { return type == Type::lost && position != last_position; }
};

std::optional<Divergence> first_divergence(const Scope& scope, Values values = Values::compared);

// Whether two records at one position match, given that some fields may hold their "any" value.
bool compatible(const Entry& a, const Entry& b, Values values = Values::compared);

}  // namespace rollcall::model
