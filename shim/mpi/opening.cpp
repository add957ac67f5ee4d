// Follows the opening's requests from step to step.
#include "mpi/opening.h"

#include <algorithm>

#include "mpi/plan.h"
#include "mpi/state.h"

namespace rollcall::mpi {
namespace {

bool takes_message(const format::Record& record) {
    return info(record.call).has(Arg::source) && record.source() != format::no_peer;
}

bool takes_any_message(const format::Record& record) {
    return takes_message(record) && (record.source() == format::any_peer || record.receive_tag() == format::any_tag);
}

bool changes_requests(Shape shape) {
    return shape == Shape::start || shape == Shape::cancel || shape == Shape::request_free;
}

}  // namespace

Opening::Opening(format::Header& header)
    : steps_(format::table<format::OpeningStep>(header, format::opening)),
      used_(header.sections[format::opening].used),
      calls_left_(steps_.size()) {}

format::OpeningStep* Opening::add(const Held& held, const format::Record& record) {
    if (used_ == steps_.size()) end(held);
    if (!lasts()) return nullptr;
    format::OpeningStep& step = steps_[used_] = {record};
    format::publish(used_, used_ + 1);
    return &step;
}

void Opening::end(const Held& held) {
    held->header.flags |= format::Header::opening_over;
    lasts_ = false;
}

OpeningCall::OpeningCall(const Plan& plan, Word* words) noexcept
    : plan_(plan),
      abi_(plan.state->abi),
      opening_(plan.state->opening),
      call_(plan.record.call, words),
      record_(plan.record) {
    const CallInfo& row = call_.row;
    const Held held = plan.recorder->hold();
    // Calls that have no step count too, or a program of only those would never get its plans.
    if (opening_.calls_left_-- == 0) opening_.end(held);
    if (!opening_.lasts()) return;
    record_.serial = held->header.calls + 1;
    guarded([&] {
        read_requests();
        if (changes_requests(row.shape)) return begin_requests(held);
        if (needs_status()) {
            own_statuses_.resize(Abi::status_words * std::max<std::size_t>(keys_.size(), 1));
            call_.set(Arg::status, reinterpret_cast<Word>(own_statuses_.data()));
        }
        if (row.has(Arg::new_persistent_request) || row.has(Trait::polls)) return;
        if (row.has(Trait::collective) && plan.scope != nullptr) record_.position = plan.scope->digest.count + 1;
        if (record_.position != 0 || row.has(Arg::destination) || row.has(Arg::source))
            step_ = opening_.add(held, record_);
    });
}

void OpeningCall::read_requests() {
    const Word array = call_.get(Arg::requests);
    if (array == 0) return;
    const int count = call_.row.has(Arg::request_count) ? call_.get<int>(Arg::request_count) : 1;
    for (int at = 0; at < count; ++at) keys_.push_back(abi_.handle_at(array, at));
}

Word OpeningCall::address_of(std::size_t index) const { return call_.get(Arg::requests) + index * abi_.handle_size; }

Word OpeningCall::status_at(std::size_t index) const {
    const Word statuses = call_.get(Arg::status);
    return statuses != 0 && statuses != abi_.status_ignore ? statuses + index * abi_.status_size : 0;
}

// Only a status says what a wildcard found.
bool OpeningCall::needs_status() const {
    if (!call_.row.has(Arg::status) || call_.get(Arg::status) != abi_.status_ignore) return false;
    return takes_any_message(record_) || std::ranges::any_of(keys_, [&](Word key) {
               const auto request = opening_.requests_.find(key);
               return request != opening_.requests_.end() &&
                      takes_any_message(opening_.steps_[request->second.active.front().place].record);
           });
}

void OpeningCall::begin_requests(const Held& held) {
    for (std::size_t at = 0; at < keys_.size(); ++at) {
        const Word key = keys_[at];
        if (call_.row.shape == Shape::start) {
            const auto made = opening_.persistent_.find(key);
            if (made == opening_.persistent_.end()) continue;
            made->second.serial = record_.serial;
            made->second.thread = record_.thread;
            made->second.result = format::Result::succeeded;
            if (opening_.add(held, made->second) != nullptr)
                opening_.requests_[key] = {{{address_of(at), opening_.used_ - 1}}};
            continue;
        }
        const bool frees = call_.row.shape == Shape::request_free;
        if (frees) opening_.persistent_.erase(key);
        const auto request = opening_.requests_.find(key);
        if (request == opening_.requests_.end()) continue;
        for (const Opening::Request::Made& made : request->second.active) {
            // A send that is freed still goes out.
            format::OpeningStep& step = opening_.steps_[made.place];
            if (!frees || takes_message(step.record)) step.found_source = format::cancelled_peer;
        }
        opening_.requests_.erase(request);
    }
}

void OpeningCall::finish(int result) noexcept {
    const Held held = plan_.recorder->hold();
    record_.result = result == 0 ? format::Result::succeeded : format::Result::failed;
    if (step_ != nullptr) step_->record.result = record_.result;
    if (call_.row.shape == Shape::start) guarded([&] { follow_new_handles(); });
    if (record_.serial == 0 || changes_requests(call_.row.shape)) return;
    guarded([&] {
        if (result != 0) {
            for (const Word key : keys_) opening_.requests_.erase(key);
        } else if (call_.row.has(Arg::flag) && *call_.get<const int*>(Arg::flag) == 0) {
            // What the program does next may depend on that, so the first in a row is kept.
            record_.result = format::Result::not_returned;
            record_.set_receive(format::no_peer, 0);
            if (!call_.row.has(Arg::source)) record_.extra = 0;
            if (opening_.used_ == 0 || !is_poll(opening_.steps_[opening_.used_ - 1].record.call))
                opening_.add(held, record_);
        } else if (call_.row.has(Arg::requests)) {
            finish_wait(held);
        } else {
            finish_call(held);
        }
    });
}

// Open MPI may give a request a new handle as it starts it.
void OpeningCall::follow_new_handles() {
    const auto rename = [](auto& table, Word before, Word now) {
        if (auto entry = table.extract(before)) table[now] = std::move(entry.mapped());
    };
    for (std::size_t at = 0; at < keys_.size(); ++at) {
        const Word now = abi_.handle_at(call_.get(Arg::requests), at);
        if (now == keys_[at]) continue;
        rename(opening_.persistent_, keys_[at], now);
        rename(opening_.requests_, keys_[at], now);
    }
}

// The program may have kept a copy, so this only explains a request that is never completed.
void OpeningCall::note_overwritten(const Held& held, Word address) {
    const Word before = std::exchange(opening_.latest_at_[address], abi_.handle_at(address));
    const auto old = opening_.requests_.find(before);
    if (old != opening_.requests_.end() &&
        std::ranges::count(old->second.active, address, &Opening::Request::Made::address) > 0)
        plan_.state->requests.note_overwritten(held, before, record_.path);
}

void OpeningCall::finish_call(const Held& held) {
    const CallInfo& row = call_.row;
    if (row.has(Trait::polls)) step_ = opening_.add(held, record_);
    if (row.has(Arg::new_persistent_request)) {
        const Word key = abi_.handle_at(call_.get(Arg::new_persistent_request));
        if (row.has(Arg::destination) || row.has(Arg::source)) opening_.persistent_[key] = record_;
    } else if (step_ != nullptr && row.has(Arg::new_request)) {
        const Word address = call_.get(Arg::new_request);
        const auto place = static_cast<std::size_t>(step_ - opening_.steps_.data());
        note_overwritten(held, address);
        opening_.requests_[abi_.handle_at(address)].active.push_back({address, place});
    } else if (step_ != nullptr) {
        note_found(held, *step_, status_at(0));
    }
}

void OpeningCall::finish_wait(const Held& held) {
    const CallInfo& row = call_.row;
    std::ptrdiff_t completed = row.shape == Shape::wait_all ? std::ssize(keys_) : 1;
    if (row.has(Arg::completed_count)) completed = *call_.get<const int*>(Arg::completed_count);
    for (std::ptrdiff_t at = 0; at < completed; ++at) {
        const std::size_t index = row.has(Arg::completed_index) ? call_.get<const int*>(Arg::completed_index)[at] : at;
        if (index < keys_.size()) end_request(held, index, status_at(at));
    }
    if (completed != 0 || row.shape != Shape::test_some) return;
    record_.extra = 0;
    if (opening_.used_ == 0 || !is_poll(opening_.steps_[opening_.used_ - 1].record.call)) opening_.add(held, record_);
}

void OpeningCall::end_request(const Held& held, std::size_t index, Word status) {
    const auto found = opening_.requests_.find(keys_[index]);
    if (found == opening_.requests_.end()) return;
    auto& [active, ended] = found->second;
    const auto add_step = [&](const Opening::Request::Made& made, Word its_status) {
        note_found(held, opening_.steps_[made.place], its_status);
        record_.extra = made.place + 1;
        opening_.add(held, record_);
    };
    const auto is_here = [&](const Opening::Request::Made& made) { return made.address == address_of(index); };
    if (std::ranges::count_if(active, is_here) == 1) {
        add_step(*std::ranges::find_if(active, is_here), status);
        std::erase_if(active, is_here);
    } else {
        ++ended;
    }
    // Where the address does not tell them apart, all have surely ended once the last has.
    if (ended < active.size()) return;
    for (const Opening::Request::Made& made : active) add_step(made, active.size() == 1 ? status : 0);
    opening_.requests_.erase(found);
}

void OpeningCall::note_found(const Held& held, format::OpeningStep& step, Word status) const {
    const format::Record& record = step.record;
    if (!takes_message(record)) return;
    if (!takes_any_message(record)) {
        step.found_tag = record.receive_tag();
        step.found_source = record.source();
        return;
    }
    // The status of a combined send and receive that has a request is not reliably that of the receive.
    if (status == 0 || (info(record.call).has(Arg::destination) && makes_request(record.call))) return;
    const auto field = [status](std::size_t offset) { return *reinterpret_cast<const int*>(status + offset); };
    const bool is_own = plan_.scope != nullptr && plan_.scope->number == record.scope;
    step.found_tag = field(abi_.status_tag);
    step.found_source =
        peer_index(abi_, is_own ? plan_.scope : held->scopes.numbered(record.scope), field(abi_.status_source));
}

}  // namespace rollcall::mpi
