// Tells someone at a terminal what a long analysis is doing. A short one shows nothing.
#pragma once

#include <atomic>
#include <future>
#include <thread>

namespace rollcall::render {

class Progress {
  public:
    explicit Progress(const char* first_step);
    ~Progress() { finish(); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void step(const char* next) { step_ = next; }
    // Erases the line.
    void finish();

  private:
    std::atomic<const char*> step_;
    std::promise<void> finished_;
    std::thread painter_;
};

}  // namespace rollcall::render
