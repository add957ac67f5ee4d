// A default run that ends in something which the thorough checks could explain says so, if the program makes the kind
// of call that they look at.
#include <csignal>

#include "rules/rules.h"
#include "wording/findings.h"

namespace rollcall::rules {
namespace {

using wording::Suspect;

// A crash, a failed assertion or an abort is how a program meets data that is wrong.
bool may_be_wrong_data(const Finding& finding) {
    const auto* departure = std::get_if<facts::Departure>(&finding.facts);
    return departure != nullptr && (departure->way == facts::Departure::Way::aborted ||
                                    is_one_of(departure->signal, {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}));
}

bool may_be_wrong_message(const Finding& finding) { return finding.kind == Kind::deadlock; }

bool leaves_buffer_pending(const Entry& entry) {
    const CallInfo& row = info(entry.call);
    return row.shape == Shape::start || row.has(Arg::target_offset) ||
           (row.has(Arg::new_request) &&
            (row.has(Arg::buffer) || row.has(Arg::send_buffer) || row.has(Arg::receive_buffer)));
}

bool takes_any_sender(const Entry& entry) { return entry.source == format::any_peer; }

// Reads only a few ranks' histories.
bool has_made(const Job& job, const Finding& finding, bool (*is_such)(const Entry&)) {
    constexpr int most_histories = 8;
    int read = 0;
    for (const Group& group : finding.groups) {
        const Process* process = group.ranks.empty() ? nullptr : job.rank(group.ranks.front());
        if (process == nullptr || process->thorough) continue;
        const auto is_own = [&](const Entry& entry) {
            return !entry.by_hdf5 && entry.result == Result::succeeded && is_such(entry);
        };
        if (std::ranges::any_of(process->history().ring, is_own)) return true;
        if (++read == most_histories) break;
    }
    return false;
}

}  // namespace

void suggest_thorough_run(const Job& job, Findings& findings) {
    const auto first = std::ranges::find(findings, Severity::error, &Finding::severity);
    if (first == findings.end()) return;
    if (may_be_wrong_data(*first) && has_made(job, *first, leaves_buffer_pending)) {
        wording::suggest_thorough(*first, Suspect::buffers);
    } else if (may_be_wrong_message(*first) && has_made(job, *first, takes_any_sender)) {
        wording::suggest_thorough(*first, Suspect::wildcards);
    }
}

}  // namespace rollcall::rules
