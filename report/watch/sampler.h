// Finds out where the ranks' time goes, by looking now and then at who is inside which call.
#pragma once

#include <map>
#include <random>

#include "watch/watched.h"

namespace rollcall::watch {

class Sampler {
  public:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] Clock::time_point due() const { return due_; }
    // Credits the time since the last look to what each rank is doing now.
    void look(std::map<std::string, Watched>& processes);

  private:
    Clock::time_point began_ = Clock::now();
    Clock::time_point looked_at_ = began_;
    Clock::time_point due_ = began_;
    Clock::time_point stack_due_ = began_;
    std::minstd_rand random_;
};

}  // namespace rollcall::watch
