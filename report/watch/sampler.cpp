// Tallies the looks in each rank's own log, so that they travel with its snapshots and outlive a watchdog.
#include "watch/sampler.h"

#include <algorithm>

namespace rollcall::watch {
namespace {

using format::Occupation;
using format::TimeSpent;
using std::chrono::microseconds;

// Returns all the time that the rank has spent waiting or idle.
microseconds credit(Watched& process, const TimeSpent& now, microseconds elapsed) {
    constexpr std::size_t occupations = 3;
    const std::span<TimeSpent> table = process.table<TimeSpent>(format::times);
    if (table.size() < occupations) return {};
    std::size_t used = std::min(process.used(format::times), table.size());
    for (; used < occupations; ++used) table[used] = {.occupation = static_cast<Occupation>(used)};
    auto row = std::ranges::find_if(table.first(used), [&](const TimeSpent& known) {
        return known.occupation == now.occupation && known.call == now.call && known.path == now.path;
    });
    if (row == table.end()) {
        row = table.begin() + static_cast<std::ptrdiff_t>(now.occupation);
    } else if (row == table.first(used).end()) {
        table[used++] = now;
    }
    if (row->scope != now.scope) row->scope = format::ScopeNumber::none;
    if (row->peer != now.peer) row->peer = format::no_peer;
    ++row->samples;
    row->microseconds += elapsed.count();
    process.set_used(format::times, used);

    microseconds waited{};
    for (const TimeSpent& each : table.first(used))
        waited += microseconds(each.occupation != Occupation::working ? each.microseconds : 0);
    return waited;
}

// The ranks of this host, at one look.
class Tally {
  public:
    void add(Watched& process, const TimeSpent& now, microseconds waited) {
        ++ranks_;
        waiting_ += now.occupation == Occupation::waiting ? 1 : 0;
        waited_ += waited;
        if (now.occupation != Occupation::working || now.call != Call::none || waited >= least_waited_) return;
        busiest_ = &process;
        least_waited_ = waited;
    }

    // A rank in its own code that others are waiting for now, and have been for much of the job.
    [[nodiscard]] Watched* straggler(Sampler::Clock::duration job) const {
        if (busiest_ == nullptr || waiting_ * 3 < ranks_) return nullptr;
        const microseconds lost = waited_ / ranks_ - least_waited_;
        return lost > Milliseconds(300) && lost > job / 10 ? busiest_ : nullptr;
    }

  private:
    int ranks_ = 0;
    int waiting_ = 0;
    microseconds waited_{};
    Watched* busiest_ = nullptr;
    microseconds least_waited_ = microseconds::max();
};

}  // namespace

void Sampler::look(std::map<std::string, Watched>& processes) {
    const Clock::time_point now = Clock::now();
    // A long gap means that we were stopped or busy, and one look cannot speak for it.
    const auto elapsed = std::chrono::duration_cast<microseconds>(
        std::min<Clock::duration>(now - std::exchange(looked_at_, now), Milliseconds(250)));
    Tally tally;
    for (auto& [name, process] : processes) {
        if (const std::optional<TimeSpent> doing = process.doing())
            tally.add(process, *doing, credit(process, *doing, elapsed));
    }

    // Unwinding a stack is costly, so this is ever rarer: about 25 times for each tenfold of the job's age.
    const Clock::duration age = now - began_;
    if (Watched* late = now >= stack_due_ ? tally.straggler(age) : nullptr) {
        late->take_late_stack();
        stack_due_ = now + std::max(age / 10, (Clock::now() - now) * 10);
    }

    // A short job needs close looks to have enough of them. Even gaps could keep step with a program's loop.
    const Milliseconds mean(age < std::chrono::seconds(10) ? 25 : 100);
    due_ = Clock::now() + Milliseconds(std::uniform_int_distribution(mean.count() / 2, mean.count() * 3 / 2)(random_));
}

}  // namespace rollcall::watch
