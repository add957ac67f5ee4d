// Elects one reporter through the run's folder, and keeps it from saying anything twice.
#include "watch/reporter.h"

#include <algorithm>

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

}  // namespace

class Reporter::Turn {
  public:
    explicit Turn(Reporter& reporter) : reporter_(reporter), name_(reporter.file(".reporter")) {
        // A host can freeze while it has the turn. Only our own clock is asked how long that has been.
        constexpr auto longest_turn = std::chrono::seconds(5);
        const auto now = std::chrono::steady_clock::now();
        const load::RunFolder& folder = reporter.folder_;
        held = folder.create_once(name_, fmt::format("{} {}", reporter.node_.name, now.time_since_epoch().count()));
        if (held) return;
        if (const std::string holder = folder.read(name_); holder != reporter.holder_) {
            reporter.holder_ = holder;
            reporter.holder_since_ = now;
        } else if (now - reporter.holder_since_ > longest_turn) {
            folder.remove(name_);
        }
    }
    ~Turn() {
        if (held) reporter_.folder_.remove(name_);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    bool held = false;

  private:
    Reporter& reporter_;
    std::string name_;
};

std::string Reporter::file(const char* suffix) const { return node_.name.substr(0, node_.name.find('.')) + suffix; }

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
    return rules::analyse(load::load_run(folder_, call, node_.job()), settings_.ignored);
}

bool Reporter::has_judged(std::uint64_t call, bool timed_out) const {
    const std::string judged = folder_.read(file(timed_out ? ".judged-timeout" : ".judged"));
    return !judged.empty() && std::strtoull(judged.c_str(), nullptr, 10) >= call;
}

bool Reporter::others_running() const {
    return std::ranges::any_of(folder_.nodes(), [&](const load::Node& node) {
        return node.job() == node_.job() && !folder_.has_answered(node, {.number = UINT64_MAX});
    });
}

bool Reporter::judge_stall(const std::function<bool()>& timed_out) {
    const Turn turn(*this);
    if (!turn.held) return false;
    silent_.clear();
    const bool for_timeout = timed_out();
    if (for_timeout || worth_a_full_look()) act_on_stall(for_timeout, timed_out);
    if (!for_timeout && awaits_proof_) return false;
    folder_.write(file(for_timeout ? ".judged-timeout" : ".judged"), std::to_string(last_call_));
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

void Reporter::act_on_stall(bool timed_out, const std::function<bool()>& still_timed_out) {
    model::Report report = call_roll(Order::full);
    if (folder_.current_call().ends_job()) return;
    // The stall may have cleared while a slow host was awaited, and the first answers are then out of date.
    if (timed_out && !still_timed_out() && !report.reaches(Severity::error)) return;
    const bool aborts = (report.hopeless && settings_.on_hang != OnHang::report) ||
                        (report.timed_out && settings_.on_hang == OnHang::abort);
    // `rollcall run` prints the report of a job that is ended, once the launcher has had its say.
    if (aborts && settings_.under_run) return static_cast<void>(folder_.post(Order::abort));
    if (aborts && report.outcome != model::Outcome::died) report.outcome = model::Outcome::hung;
    if (report.reaches(Severity::error) || report.timed_out) say_if_new(report);
    if (aborts) {
        print("rollcall: ending the job, as ROLLCALL_ON_HANG asks\n");
        folder_.post(Order::abort);
        load::close_run(folder_, false);
    }
}

bool Reporter::judge_milestone(bool ended) {
    if (settings_.under_run || folder_.has(load::RunFolder::ended)) return true;
    const Turn turn(*this);
    if (!turn.held) return false;
    silent_.clear();
    const model::Report report = call_roll(Order::full);
    if (report.jobs == 0) return true;
    const bool over = report.outcome == model::Outcome::finished || report.outcome == model::Outcome::died;
    if (over || report.reaches(Severity::warning)) say_if_new(report);
    const std::vector<load::Node> nodes = folder_.nodes();
    const auto still_running = [&](const load::Node& node) {
        return !folder_.has_answered(node, {.number = UINT64_MAX});
    };
    if (ended && std::ranges::none_of(nodes, still_running))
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
