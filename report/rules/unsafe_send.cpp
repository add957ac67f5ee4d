// A job must not rely on MPI to buffer a send. One that does hangs when its messages grow.
#include <algorithm>

#include "model/replay.h"
#include "rules/rules.h"

namespace rollcall::rules {

Findings unsafe_sends(const Evidence& evidence, const Symptoms& symptoms) {
    if (!symptoms.all.empty()) return {};
    const Job& job = evidence.job;
    const std::vector<HeldUp> cycle = deadlock_without_buffering(job, evidence.messages);
    const auto send = std::ranges::find_if(cycle, [](const HeldUp& held) { return held.call->call == Call::Send; });
    if (send == cycle.end()) return {};
    Groups groups;
    for (const HeldUp& held : cycle) groups.add(held.process->rank, row::would_wait(job, *held.call, held.by));
    return {Finding{.kind = Kind::unsafe_send,
                    .severity = Severity::note,
                    .facts = facts::UnsafeSend{},
                    .groups = groups.finish(),
                    .culprit = job.site(send->call->path)}};
}

}  // namespace rollcall::rules
