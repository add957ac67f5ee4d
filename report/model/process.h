// What one process's log says.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "format/log.h"
#include "model/rank_set.h"
#include "model/sites.h"

namespace rollcall::model {

// A call this old counts as stuck for a proof. A younger one may only be in the middle of its work.
inline constexpr std::uint64_t settled_ms = 1000;

struct Entry {
    format::Record record;
    std::string text;
};

struct History {
    std::vector<Entry> ring;  // oldest first
    std::vector<Entry> archive;
    std::vector<format::Checkpoint> checkpoints;
    bool intact = false;
};

// A thread that is inside a call, or keeps polling.
struct Activity {
    std::vector<Entry> calls;  // outermost first; never empty
    std::uint16_t thread = 0;
    std::uint64_t progress = 0;
    std::uint64_t stalled_ms = 0;
    bool polling = false;
    std::string doing;  // as the kernel sees it

    [[nodiscard]] const format::Record& innermost() const { return calls.back().record; }
    [[nodiscard]] const format::Record& outermost() const { return calls.front().record; }
};

struct Process {
    using Flag = format::Header::Flag;

    format::Header header;
    Rank rank = 0;  // its own, or that of the rank that started it
    bool is_rank = false;
    std::vector<format::Scope> scopes;  // by number
    std::vector<format::Retired> retired;
    std::vector<format::MemberRun> member_runs;
    std::vector<format::Channel> channels;
    std::vector<format::Handle> handles;
    std::vector<format::Incident> incidents;
    std::vector<Activity> activities;  // the longest stalled first
    std::vector<SiteId> sites;
    std::vector<SiteId> stack;  // where it is now, innermost first
    std::uint64_t progress = 0;
    bool scopes_torn = false;
    std::function<History(const format::Header&)> read_history;

    // Read on first use: most ranks' histories are never needed.
    [[nodiscard]] const History& history() const;
    [[nodiscard]] bool history_damaged() const { return history_ && !history_->intact; }
    [[nodiscard]] SiteId site(format::SiteIndex index) const;
    [[nodiscard]] const format::Scope* scope(format::ScopeNumber number) const;
    // Its side of a scope that it is a member of.
    [[nodiscard]] const format::Scope& view_of(std::uint64_t scope_id) const {
        return *std::ranges::find(scopes, scope_id, &format::Scope::id);
    }

    [[nodiscard]] bool has(Flag flag) const { return (header.flags & flag) != 0; }
    [[nodiscard]] bool exited() const { return has(Flag::exiting); }
    [[nodiscard]] bool dead() const { return header.observed.state == format::Observation::State::dead; }
    [[nodiscard]] bool stopped() const { return header.observed.state == format::Observation::State::stopped; }
    [[nodiscard]] bool uses_mpi() const { return header.stage != format::Stage::no_mpi; }
    // It will make no more MPI calls, and not because it was killed.
    [[nodiscard]] bool done_with_mpi() const;
    // Every thread that could make a call has been stuck in one for a while.
    [[nodiscard]] bool blocked() const;
    // A scope that is not in its table may still have existed.
    [[nodiscard]] bool lost_scopes() const {
        return scopes_torn || !retired.empty() || has(Flag::untracked) || has(Flag::retired_lost);
    }
    [[nodiscard]] std::uint64_t stalled_ms() const { return activities.empty() ? 0 : activities.front().stalled_ms; }
    // How long since it last entered or left a call.
    [[nodiscard]] std::uint64_t quiet_ms() const {
        return progress == header.observed.progress ? header.observed.quiet_ms : 0;
    }

  private:
    mutable std::shared_ptr<const History> history_;
};

}  // namespace rollcall::model
