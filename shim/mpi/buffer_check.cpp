// Calls with buffers begin a use, and calls with requests end one.
#include "mpi/buffer_check.h"

#include <algorithm>

#include "mpi/buffer_use.h"

namespace rollcall::mpi {

BufferCheck::BufferCheck(const Plan& plan, Word* words) noexcept
    : state_(*plan.state), call_(plan.symbol->call, words), use_{.at = {plan.symbol->call, plan.record.path}} {
    guarded([&] {
        const CallInfo& row = call_.row;
        if (row.has(Arg::requests) || row.has(Arg::request)) {
            copy_requests();
            if (row.shape == Shape::start) check_starts(state_.recorder.hold());
            if (row.shape != Shape::request_free || requests_.empty()) return;
            // Once MPI has freed the handle, another thread may be given it.
            const Held held = state_.recorder.hold();
            state_.buffers.abandon(held, requests_);
            state_.buffers.forget_persistent(held, requests_[0]);
        } else if (row.has(Arg::buffer) || row.has(Arg::send_buffer) || row.has(Arg::receive_buffer)) {
            Held held = state_.recorder.hold();
            check_buffers(held, plan.symbol->narrow != nullptr);
        }
    });
}

void BufferCheck::check_buffers(Held& held, bool large) {
    add_buffers(held, state_, call_, large, use_);
    use_.read.finish();
    // The call is about to be logged.
    const format::Lapse dated{.serial = held->header.calls + 1};
    if (use_.written.finish()) note_lapse(held, format::LapseKind::output_overlaps_itself, use_.at, {}, dated);
    if (const std::int64_t shared = use_.read.overlap(use_.written); shared > 0) {
        note_lapse(held, format::LapseKind::input_overlaps_output, use_.at, {},
                   {.serial = dated.serial, .bytes = shared});
    }
    if (!call_.row.has(Arg::new_persistent_request)) state_.buffers.check_overlap(held, use_);
}

void BufferCheck::copy_requests() {
    if (call_.row.has(Arg::request)) {
        few_requests_[0] = state_.abi.handle(call_.get(Arg::request));
        requests_ = std::span(few_requests_).first(1);
    } else if (call_.get(Arg::requests) != 0) {
        const std::size_t count =
            call_.row.has(Arg::request_count) ? std::max(call_.get<int>(Arg::request_count), 0) : 1;
        if (count > few_requests_.size()) many_requests_.resize(count);
        requests_ = {many_requests_.empty() ? few_requests_.data() : many_requests_.data(), count};
        state_.abi.copy_handles(call_.get(Arg::requests), count, requests_.data());
    }
}

// A start is taken to succeed, so that the requests of one MPI_Startall are checked against each other.
void BufferCheck::check_starts(const Held& held) {
    for (const Word& request : requests_) {
        const BufferUse* use = state_.buffers.persistent(held, request);
        if (use == nullptr) continue;
        // To start a request twice is a fault of its own.
        state_.buffers.abandon(held, {&request, 1});
        state_.buffers.check_overlap(held, *use);
        state_.buffers.begin(held, *use);
    }
}

// Open MPI may give a request a new handle as it starts it.
void BufferCheck::follow_new_handles() {
    for (std::size_t at = 0; at < requests_.size(); ++at) {
        const Word now = state_.abi.handle_at(call_.get(Arg::requests), at);
        if (now != requests_[at]) state_.buffers.rename(state_.recorder.hold(), requests_[at], now);
    }
}

void BufferCheck::begin_use(const Held& held) {
    const bool persistent = call_.row.has(Arg::new_persistent_request);
    if (const Word request = call_.get(persistent ? Arg::new_persistent_request : Arg::new_request))
        use_.request = state_.abi.handle_at(request);
    if (persistent) {
        state_.buffers.keep_persistent(held, std::move(use_));
    } else if (use_.request != state_.abi.request_null) {
        state_.buffers.begin(held, std::move(use_));
    }
}

void BufferCheck::keep_completed_requests() {
    if (const int* flag = call_.get<const int*>(Arg::flag); flag != nullptr && *flag == 0) requests_ = {};
    if (!call_.row.has(Arg::completed_index) || requests_.empty()) return;
    const int* count = call_.get<const int*>(Arg::completed_count);
    std::vector<Word> completed;
    for (const int index :
         std::span(call_.get<const int*>(Arg::completed_index), count != nullptr ? std::max(*count, 0) : 1)) {
        if (index >= 0 && index < std::ssize(requests_)) completed.push_back(requests_[index]);
    }
    many_requests_ = std::move(completed);
    requests_ = many_requests_;
}

void BufferCheck::returned(int result) noexcept {
    guarded([&] {
        const CallInfo& row = call_.row;
        const Call which = use_.at.call;
        const bool only_asks =
            row.shape == Shape::start || row.shape == Shape::cancel || row.shape == Shape::request_free;
        if (!requests_.empty() && (result != 0 || !only_asks)) {
            if (result == 0) keep_completed_requests();
            std::ranges::sort(requests_);
            const Held held = state_.recorder.hold();
            result == 0 ? state_.buffers.complete(held, requests_, use_.at) : state_.buffers.abandon(held, requests_);
        }
        if (result != 0) return;
        if (row.shape == Shape::start) return follow_new_handles();
        if ((makes_request(which) || row.has(Arg::target)) && !(use_.read.empty() && use_.written.empty())) {
            begin_use(state_.recorder.hold());
        } else if (which == Call::Barrier || (which == Call::Allreduce && !use_.written.empty())) {
            const Held held = state_.recorder.hold();
            if (const format::Scope* scope = state_.scope_of(held, state_.abi.handle(call_.get(Arg::comm))))
                state_.one_sided.accesses.note_barrier(held, *scope);
        }
    });
}

}  // namespace rollcall::mpi
