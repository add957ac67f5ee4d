// A job must not rely on MPI to buffer a send. One that does hangs when its messages grow.
#include <algorithm>

#include "model/replay.h"
#include "rules/groups.h"

namespace rollcall::rules {

Findings unsafe_sends(const Evidence& evidence, const Symptoms& symptoms) {
    if (!symptoms.all.empty()) return {};
    const Job& job = evidence.job;
    const std::vector<HeldUp> cycle = deadlock_without_buffering(job, evidence.messages);
    const auto send = std::ranges::find_if(cycle, [](const HeldUp& held) { return held.call->call == Call::Send; });
    if (send == cycle.end()) return {};
    Groups groups;
    for (const HeldUp& held : cycle) {
        groups.add(held.process->rank, call_name(*held.call), fmt::format("would wait for rank {}", held.by),
                   job.site(held.call->path));
    }
    return {Finding{
        .kind = Kind::unsafe_send,
        .severity = Severity::note,
        .summary = "the job would have deadlocked if MPI had not buffered a send",
        .advice = "MPI_Send may wait for its receive, and does once a message is large. Post the receive first, or use "
                  "MPI_Sendrecv or MPI_Isend.",
        .groups = groups.finish(),
        .culprit = job.site(send->call->path)}};
}

}  // namespace rollcall::rules
