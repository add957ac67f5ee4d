// What can be concluded of one process by itself.
#include "model/process.h"

#include <algorithm>
#include <numeric>

namespace rollcall::model {

const History& Process::history() const {
    if (!history_) history_ = std::make_shared<const History>(read_history ? read_history() : History{});
    return *history_;
}

void Process::set_scopes(std::vector<ScopeView> all) {
    scopes_ = std::move(all);
    // One call can make several scopes, and then their numbers settle the order.
    std::ranges::sort(scopes_, {}, [](const ScopeView& view) { return std::pair(view.created_serial, view.number); });
    by_number_.resize(scopes_.size());
    std::iota(by_number_.begin(), by_number_.end(), 0);
    std::ranges::sort(by_number_, {}, [this](std::uint32_t index) { return scopes_[index].number; });
}

const ScopeView* Process::scope(format::ScopeNumber number) const {
    const auto number_at = [this](std::uint32_t index) { return scopes_[index].number; };
    const auto found = std::ranges::lower_bound(by_number_, number, {}, number_at);
    return found != by_number_.end() && number_at(*found) == number ? &scopes_[*found] : nullptr;
}

const Incident* Process::last_exit() const {
    const auto found =
        std::ranges::find(incidents.rbegin(), incidents.rend(), IncidentKind::exit_asked, &Incident::kind);
    return found != incidents.rend() ? &*found : nullptr;
}

bool Process::done_with_mpi() const {
    // A program that uses sessions can start MPI again.
    return exited || (committed_to_finalize() && !uses_sessions);
}

bool Process::blocked() const {
    const auto stuck = [](const Activity& activity) { return !activity.polling && activity.stalled_ms >= settled_ms; };
    if (activities.empty() || stopped() || has_unlisted_threads || !std::ranges::all_of(activities, stuck))
        return false;
    // Below MPI_THREAD_MULTIPLE no other thread may make a call meanwhile.
    return !concurrent || observed.others_dormant;
}

bool Activity::waits_for_storage() const {
    const Call call = innermost().call;
    return blocked_in_kernel && (is_above_mpi(call) || info(call).name.starts_with("MPI_File_"));
}

bool Activity::works_on_file() const {
    const Call call = innermost().call;
    const bool is_independent = info(call).has(Arg::file) && !info(call).has(Trait::collective);
    return is_above_mpi(call) || is_independent || waits_for_storage();
}

}  // namespace rollcall::model
