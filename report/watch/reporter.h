// The role that one watchdog at a time takes on: calling the roll of its job, and saying what it shows.
#pragma once

#include <functional>

#include "load/run_folder.h"
#include "model/job.h"
#include "model/report.h"
#include "watch/settings.h"
#include "watch/turn.h"

namespace rollcall::watch {

enum class Subject : std::uint8_t { stall, timeout, milestone };

enum class Milestone : std::uint8_t {
    asked,      // a process is about to abort, and waits for the report
    over_here,  // the job has finalized on this host, or left it early
    last,       // this is the last host to finish
};

class Reporter {
  public:
    // `serve` keeps this host's own watch going for a moment, answering the call among other things.
    Reporter(const load::RunFolder& folder, const load::Node& node, const Settings& settings,
             std::function<void()> serve)
        : folder_(folder), node_(node), settings_(settings), serve_(std::move(serve)) {}

    // Each returns false if another host is calling the roll, and should be tried again.
    // `timed_out` says whether a call on this host has outlasted the timeout, at the moment that it is asked.
    bool judge_stall(const std::function<bool()>& timed_out);
    bool judge_milestone(Milestone milestone);

    // Whether some host has judged that from this host's answer to that roll call, or to a later one.
    [[nodiscard]] bool has_judged(Subject subject, std::uint64_t call) const;

    void say_cleared(std::uint64_t milliseconds);

    // The job is over, and its folder is not wanted.
    [[nodiscard]] bool discards_run() const { return discards_run_; }

  private:
    Turn try_for_turn();
    void note_judged(Subject subject) const;
    model::Report call_roll(load::Order order);
    bool worth_a_full_look();
    void act_on_stall(Turn& turn, bool timed_out, const std::function<bool()>& still_timed_out);
    void say_if_new(const model::Report& report);
    void keep_lines() const;
    void print(const std::string& text) const;
    [[nodiscard]] std::string file(const char* suffix) const;

    const load::RunFolder& folder_;
    const load::Node& node_;
    const Settings& settings_;
    std::function<void()> serve_;
    std::vector<std::string> silent_;
    std::uint64_t last_call_ = 0;
    model::Run run_;  // as that roll call showed it
    bool discards_run_ = false;
    bool awaits_proof_ = false;
    std::chrono::steady_clock::time_point error_seen_at_;
    LastSeen turn_seen_;
};

}  // namespace rollcall::watch
