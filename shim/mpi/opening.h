// Writes a process's opening: its first calls, which no plan is kept for, with all that pairs their messages.
#pragma once

#include <atomic>
#include <unordered_map>
#include <vector>

#include "format/opening.h"
#include "mpi/abi.h"
#include "recorder/recorder.h"

namespace rollcall::mpi {

struct Plan;

class Opening {
  public:
    explicit Opening(format::Header& header);

    [[nodiscard]] bool lasts() const { return lasts_.load(std::memory_order_relaxed); }

  private:
    friend class OpeningCall;

    // MPI gives one handle to every send that has already finished, so a handle may stand for several requests.
    struct Request {
        struct Made {
            Word address;  // where the program had MPI put the handle
            std::size_t place;
        };
        std::vector<Made> active;
        std::size_t ended = 0;  // of those, where it is not known which
    };

    // Null once the opening is over.
    format::OpeningStep* add(const Held& held, const format::Record& record);
    void end(const Held& held);

    std::span<format::OpeningStep> steps_;
    std::uint64_t& used_;
    std::size_t calls_left_;
    std::atomic<bool> lasts_ = true;
    std::unordered_map<Word, Request> requests_;
    std::unordered_map<Word, format::Record> persistent_;
    std::unordered_map<Word, Word> latest_at_;  // the handle that MPI last put at each address
};

// One call of the opening, from just before it is logged.
class OpeningCall {
  public:
    OpeningCall(const Plan& plan, Word* words) noexcept;
    void finish(int result) noexcept;

  private:
    [[nodiscard]] Word address_of(std::size_t index) const;
    [[nodiscard]] bool needs_status() const;
    void read_requests();
    void begin_requests(const Held& held);
    void follow_new_handles();
    void note_overwritten(const Held& held, Word address);
    void finish_call(const Held& held);
    void finish_wait(const Held& held);
    void end_request(const Held& held, std::size_t index, Word status);
    void note_found(const Held& held, format::OpeningStep& step, Word status) const;
    [[nodiscard]] Word status_at(std::size_t index) const;

    const Plan& plan_;
    const Abi& abi_;
    Opening& opening_;
    AnyArguments call_;
    format::Record record_;
    format::OpeningStep* step_ = nullptr;
    std::vector<Word> keys_;
    std::vector<Word> own_statuses_;
};

}  // namespace rollcall::mpi
