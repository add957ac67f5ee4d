// A thread leaves its frame before the program has control again. So if the program orders two calls in any way, the
// later one never sees the earlier one's frame.
#include "mpi/thread_checks.h"

#include "process/process.h"

namespace rollcall::mpi {
namespace {

std::uint64_t moves_of(const format::Thread& thread) {
    return format::observe(thread.progress) + format::observe(thread.polls);
}

// Threads may make MPI_Comm_create_group at once, with different tags.
bool is_in_sequence(Call call) { return info(call).has(Trait::collective) && info(call).shape != Shape::from_group; }

}  // namespace

void ThreadChecks::grant(const Held& /*held*/, format::ThreadLevel level) {
    level_ = level;
    main_thread_ = this_thread.thread->tid;
}

template <class Wanted>
std::optional<CallSite> ThreadChecks::other_call(const Held& held, Wanted wanted) const {
    for (const format::Thread& other : held->threads.all()) {
        if (&other == this_thread.thread || other.tid == 0) continue;
        for (const format::Frame& frame : std::span(other.frames).first(format::observe(other.depth))) {
            const format::Record& record = frame.record;
            if (info(record.call).api == Api::mpi && wanted(record.call, record.scope)) {
                return CallSite{record.call, record.path};
            }
        }
        const Entering& next = entering_[other.number];
        if (next.site.call != Call::none && next.moves == moves_of(other) && wanted(next.site.call, next.scope)) {
            return next.site;
        }
    }
    return std::nullopt;
}

format::Mistake ThreadChecks::check(const Held& held, CallSite site, const format::Scope* scope) {
    using enum format::Fault;
    using enum format::ThreadLevel;
    const format::Thread& thread = *this_thread.thread;
    if (thread.number == format::Thread::unlisted) return {};
    const format::ScopeNumber number = scope != nullptr ? scope->number : format::ScopeNumber::none;
    // Only a call that is sure to be logged, and so to move its thread on.
    const Shape shape = info(site.call).shape;
    if (shape != Shape::object && shape != Shape::release && shape != Shape::close && shape != Shape::finalize) {
        entering_[thread.number] = {site, number, moves_of(thread)};
    }

    // Each session has a level of its own.
    const format::ThreadLevel level = (held->header.flags & format::Header::sessions) != 0 ? multiple : level_;
    const auto mistake = [&](format::Fault fault, CallSite other, format::Certainty certainty) -> format::Mistake {
        return {.fault = fault,
                .certainty = certainty,
                .other_call = other.call,
                .other_path = other.path,
                .value = static_cast<std::int64_t>(level)};
    };
    const bool is_main = main_thread_ == 0 || thread.tid == main_thread_;
    const CallSite init{Call::none, held->header.init_path};
    if (!is_main && level < serialized) return mistake(not_main_thread, init, format::Certainty::proved);
    if (level == serialized) {
        // Its callbacks may hand work to another thread.
        const auto other = other_call(held, [](Call call, auto) { return call != Call::Finalize; });
        if (other) return mistake(not_serialized, *other, format::Certainty::proved);
    }
    if (scope != nullptr && scope->members.size > 1 && is_in_sequence(site.call)) {
        const auto other = other_call(held, [&](Call call, auto on) { return on == number && is_in_sequence(call); });
        if (other) return mistake(shared_scope, *other, format::Certainty::proved);
    }
    if (!is_main && site.call == Call::Finalize) return mistake(finalize_off_main, init, format::Certainty::tolerated);
    return {};
}

void ThreadChecks::check_all_have_left(const Held& held) const {
    const auto other = other_call(held, [](Call, auto) { return true; });
    if (!other || (held->header.flags & format::Header::sessions) != 0) return;
    held->mistakes.add({.fault = format::Fault::during_finalize,
                        .certainty = format::Certainty::tolerated,
                        .call = other->call,
                        .other_call = Call::Finalize,
                        .path = other->path,
                        .other_path = held->header.finalize_path,
                        .serial = held->header.calls});
}

}  // namespace rollcall::mpi
