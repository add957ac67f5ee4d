// A job must not rely on MPI to buffer a send. One that does hangs when its messages grow.
#include <algorithm>

#include "model/playback.h"
#include "model/replay.h"
#include "rules/rules.h"
#include "wording/messages.h"

namespace rollcall::rules {

Findings unsafe_sends(const Evidence& evidence, const Symptoms& symptoms) {
    if (!symptoms.all.empty()) return {};
    const Job& job = evidence.job;
    const std::vector<HeldUp> cycle = deadlock_without_buffering(job);
    const auto is_send = [](const HeldUp& held) {
        return info(held.begun->call).has(Arg::destination) && !is_synchronous(held.begun->call);
    };
    // A call that sends and receives at once is seldom the one to change.
    auto send = std::ranges::find_if(
        cycle, [&](const HeldUp& held) { return is_send(held) && held.begun->source == format::no_peer; });
    if (send == cycle.end()) send = std::ranges::find_if(cycle, is_send);
    if (send == cycle.end()) return {};
    Groups waits;
    Groups requests;
    for (const HeldUp& held : cycle) {
        waits.add(held.process->rank, row::would_wait(job, *held.call, held.by));
        if (held.begun != held.call) requests.add(held.process->rank, row::awaited_request(job, *held.begun));
    }
    Finding finding{.kind = Kind::unsafe_send,
                    .severity = Severity::note,
                    .facts = facts::UnsafeSend{send->begun->call},
                    .groups = waits.finish(),
                    .culprit = job.site(send->call->path)};
    append(finding.groups, requests);
    return {finding};
}

}  // namespace rollcall::rules
