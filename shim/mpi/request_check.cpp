// A start begins a persistent request's use of its buffers, and a wait or a test ends it.
#include "mpi/request_check.h"

#include <algorithm>

namespace rollcall::mpi {

// NOLINTNEXTLINE(*-member-init): `copy_requests` fills as many as are read
RequestCheck::RequestCheck(const Plan& plan, Word* words) noexcept
    : state_(*plan.state), call_(plan.symbol->call, words), at_{plan.symbol->call, plan.record.path} {
    guarded([&] {
        copy_requests();
        if (call_.row.shape == Shape::start) check_starts(state_.recorder.hold());
        if (call_.row.shape != Shape::request_free || requests_.empty()) return;
        // Once MPI has freed the handle, another thread may be given it.
        const Held held = state_.recorder.hold();
        state_.buffers.abandon(held, requests_);
        state_.buffers.forget_persistent(held, requests_[0]);
    });
}

void RequestCheck::copy_requests() {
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
void RequestCheck::check_starts(const Held& held) {
    for (const Word& request : requests_) {
        const BufferUse* use = state_.buffers.persistent(held, request);
        if (use == nullptr) continue;
        // To start a request twice is a fault of its own.
        state_.buffers.abandon(held, {&request, 1});
        state_.buffers.check_overlap(held, *use);
        state_.buffers.begin(held, BufferUse(*use));
    }
}

// Open MPI may give a request a new handle as it starts it.
void RequestCheck::follow_new_handles() {
    for (std::size_t at = 0; at < requests_.size(); ++at) {
        const Word now = state_.abi.handle_at(call_.get(Arg::requests), at);
        if (now != requests_[at]) state_.buffers.rename(state_.recorder.hold(), requests_[at], now);
    }
}

void RequestCheck::keep_completed_requests() {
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

void RequestCheck::returned(int result) noexcept {
    guarded([&] {
        const Shape shape = call_.row.shape;
        if (result == 0 && shape == Shape::start) return follow_new_handles();
        if (result == 0 && (shape == Shape::cancel || shape == Shape::request_free)) return;
        if (result == 0) keep_completed_requests();
        if (requests_.empty()) return;
        if (!std::ranges::is_sorted(requests_)) std::ranges::sort(requests_);
        const Held held = state_.recorder.hold();
        result == 0 ? state_.buffers.complete(held, requests_, at_) : state_.buffers.abandon(held, requests_);
    });
}

}  // namespace rollcall::mpi
