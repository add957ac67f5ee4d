// Judges for every host at once, and notes that in the run's folder so that nothing is judged or said twice.
#include "watch/reporter.h"

#include <algorithm>

#include "load/kept_lines.h"
#include "load/load.h"
#include "load/runs.h"
#include "model/words.h"
#include "render/text.h"
#include "watch/host.h"

namespace rollcall::watch {
namespace {

using load::Order;
using model::Severity;

// What was found, without the details that change while one stall lasts.
std::string gist(const model::Report& report) {
    std::string text = "found";
    for (const model::Finding& finding : report.findings) {
        if (finding.severity != Severity::note) text.append(" ").append(name(finding.kind));
    }
    return text;
}

const char* judgement_suffix(Subject subject) {
    switch (subject) {
        case Subject::timeout:
            return ".judged-timeout";
        case Subject::milestone:
            return ".judged-milestone";
        case Subject::stall:
            break;
    }
    return ".judged";
}

}  // namespace

std::string Reporter::file(const char* suffix) const { return node_.job_name() + suffix; }

Turn Reporter::try_for_turn() {
    silent_.clear();
    return {folder_.path() / file(".turn"), node_.name, turn_seen_};
}

model::Report Reporter::call_roll(Order order) {
    std::vector<load::Node> nodes = folder_.nodes();
    std::erase_if(nodes, [&](const load::Node& node) { return node.job() != node_.job(); });
    const load::RollCall call = folder_.post(order);
    last_call_ = call.number;
    // A host that was silent a moment ago is not waited for twice.
    std::erase_if(nodes,
                  [&](const load::Node& node) { return std::ranges::find(silent_, node.name) != silent_.end(); });
    ring(node_);
    for (const load::Node& node : folder_.await(nodes, call, serve_)) silent_.push_back(node.name);
    run_ = load::load_run(folder_, call, node_.job());
    return rules::analyse(run_, settings_.ignored);
}

// Briefly, since this host's ranks are not watched meanwhile, and may be waiting to exit.
void Reporter::keep_lines() const { load::keep_lines(folder_, node_.job_name(), run_, std::chrono::seconds(1)); }

// The roll call's number, then a line for each host that did not answer it in time.
void Reporter::note_judged(Subject subject) const {
    std::string text = fmt::format("{}\n", last_call_);
    for (const std::string& name : silent_) text += name + "\n";
    folder_.write(file(judgement_suffix(subject)), text);
}

bool Reporter::has_judged(Subject subject, std::uint64_t call) const {
    const std::string judged = folder_.read(file(judgement_suffix(subject)));
    return !judged.empty() && std::strtoull(judged.c_str(), nullptr, 10) >= call &&
           judged.find("\n" + node_.name + "\n") == std::string::npos;
}

bool Reporter::judge_stall(const std::function<bool()>& timed_out) {
    Turn turn = try_for_turn();
    if (!turn.renew()) return false;
    const bool for_timeout = timed_out();
    if (for_timeout || worth_a_full_look()) act_on_stall(turn, for_timeout, timed_out);
    run_ = {};
    if (!turn.renew() || (!for_timeout && awaits_proof_)) return false;
    note_judged(for_timeout ? Subject::timeout : Subject::stall);
    return true;
}

// Ranks wait a second or two in many a healthy job, so the first look is a cheap one.
bool Reporter::worth_a_full_look() {
    const model::Report first = call_roll(Order::brief);
    const bool news = first.reaches(Severity::error) && gist(first) != folder_.read(file(".said"));
    // The last rank often comes to rest a moment after the first. Waiting for it saves a second report.
    const auto now = std::chrono::steady_clock::now();
    if (!awaits_proof_) error_seen_at_ = now;
    awaits_proof_ = news && !first.hopeless && now - error_seen_at_ < std::chrono::milliseconds(800);
    return !awaits_proof_ && (news || (first.hopeless && settings_.on_hang != OnHang::report));
}

void Reporter::act_on_stall(Turn& turn, bool timed_out, const std::function<bool()>& still_timed_out) {
    model::Report report = call_roll(Order::full);
    // A host that froze meanwhile has lost the turn, and what it read is old.
    if (!turn.renew() || folder_.current_call().ends_job()) return;
    // The stall may have cleared while a slow host was awaited, and the first answers are then out of date.
    if (timed_out && !still_timed_out() && !report.reaches(Severity::error)) return;
    const bool aborts = (report.hopeless && settings_.on_hang != OnHang::report) ||
                        (report.timed_out && settings_.on_hang == OnHang::abort);
    // `rollcall run` prints the report of a job that is ended, once the launcher has had its say.
    if (aborts && settings_.under_run) return static_cast<void>(folder_.post(Order::abort));
    if (aborts && report.outcome != model::Outcome::died) report.outcome = model::Outcome::hung;
    if (report.reaches(Severity::error) || report.timed_out) {
        say_if_new(report);
        keep_lines();
    }
    if (aborts) {
        print("rollcall: ending the job, as ROLLCALL_ON_HANG asks\n");
        folder_.post(Order::abort);
        load::close_run(folder_, false);
    }
}

bool Reporter::judge_milestone(Milestone milestone) {
    if (folder_.has(load::RunFolder::ended)) return true;
    // Hosts may finish one by one. The first says that the job is over, and the last adds whatever came after.
    if (milestone == Milestone::over_here && folder_.has(file(".over"))) return true;
    Turn turn = try_for_turn();
    if (!turn.renew()) return false;
    const model::Report report = call_roll(Order::full);
    if (!turn.renew()) return false;
    if (report.jobs == 0) return true;
    const bool over = report.outcome == model::Outcome::finished || report.outcome == model::Outcome::died;
    if (over || report.reaches(Severity::warning)) say_if_new(report);
    discards_run_ = milestone == Milestone::last && settings_.discards(report);
    if (!settings_.discards(report)) keep_lines();
    if (over) folder_.create_once(file(".over"));
    note_judged(Subject::milestone);
    run_ = {};
    if (milestone == Milestone::last)
        load::close_run(folder_, report.outcome == model::Outcome::finished && !report.reaches(Severity::warning));
    return true;
}

void Reporter::say_if_new(const model::Report& report) {
    if (gist(report) == folder_.read(file(".said"))) return;
    if (!settings_.quiet || report.reaches(Severity::warning)) print(render::text(report, settings_.colour));
    folder_.write(file(".said"), gist(report));
    folder_.write(load::RunFolder::report, render::text(report));
}

void Reporter::say_cleared(std::uint64_t milliseconds) {
    // Whichever host removes the note is the one to speak.
    const bool said_stall = folder_.read(file(".said")).find(name(model::Kind::stall)) != std::string::npos;
    if (said_stall && folder_.remove(file(".said")))
        print(fmt::format("rollcall: the stall has cleared, after {}\n", model::duration(milliseconds)));
}

void Reporter::print(const std::string& text) const {
    if (settings_.under_run) return folder_.append(load::RunFolder::notices, text);
    std::fputs(text.c_str(), stderr);
}

}  // namespace rollcall::watch
