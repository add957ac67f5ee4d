// What can be concluded of one process by itself.
#include "model/process.h"

#include <algorithm>

namespace rollcall::model {

const History& Process::history() const {
    if (!history_) history_ = std::make_shared<const History>(read_history ? read_history(header) : History{});
    return *history_;
}

SiteId Process::site(format::SiteIndex index) const {
    const auto at = static_cast<std::size_t>(index);
    return at < sites.size() ? sites[at] : SiteId::unknown;
}

const format::Scope* Process::scope(format::ScopeNumber number) const {
    const auto found = std::ranges::lower_bound(scopes, number, {}, &format::Scope::number);
    return found != scopes.end() && found->number == number ? &*found : nullptr;
}

bool Process::done_with_mpi() const {
    // A program that uses sessions can start MPI again.
    return exited() || (header.stage >= format::Stage::committed && !has(Flag::sessions));
}

bool Process::blocked() const {
    const auto stuck = [](const Activity& activity) { return !activity.polling && activity.stalled_ms >= settled_ms; };
    if (activities.empty() || stopped() || !std::ranges::all_of(activities, stuck)) return false;
    // Below MPI_THREAD_MULTIPLE no other thread may make a call meanwhile.
    return !has(Flag::concurrent) || (progress == header.observed.progress && header.observed.others_dormant != 0);
}

}  // namespace rollcall::model
