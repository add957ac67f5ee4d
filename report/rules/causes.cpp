// Reads what a process did after an event.
#include "rules/causes.h"

#include <algorithm>
#include <ranges>

namespace rollcall::rules {

const Incident* abort_of(const Process& process) {
    const auto found = std::ranges::find_if(process.incidents, [](const Incident& incident) {
        return incident.kind == IncidentKind::failed && incident.call == Call::Abort;
    });
    return found != process.incidents.end() ? &*found : nullptr;
}

bool walked_out(const Process& process) {
    return abort_of(process) != nullptr || (process.stage == Stage::running && process.exited);
}

std::size_t calls_since(const Process& process, Serial serial) {
    std::size_t count = 0;
    for (const Entry& entry : process.history().ring | std::views::reverse) {
        if (entry.serial <= serial) return count;
        // What a rank does while it waits for MPI_Abort to take effect is not the program's doing.
        if (entry.shape() == Shape::abort) count = 0;
        if (entry.depth == 0 && !entry.by_hdf5 && !winds_down(entry.shape()) && entry.shape() != Shape::nc_inquire)
            ++count;
    }
    return SIZE_MAX;
}

void add_consequences(const Evidence& evidence, const Symptoms& symptoms, const Groups& own, Finding& cause,
                      bool ends_all) {
    const RankSet guilty = own.ranks();
    cause.groups = own.finish();
    cause.involved = symptoms.around(guilty);
    cause.effect = Effect::derails;
    if (!cause.culprit) cause.culprit = cause.groups.front().site;
    const auto ends_job = [&](const Process& process) { return guilty.contains(process.rank) && walked_out(process); };
    if (ends_all || std::ranges::any_of(evidence.job.processes, ends_job))
        cause.involved = RankSet::first(evidence.job.size());
    Groups others;
    for (const Process& process : evidence.job.processes) {
        if (!process.is_rank || guilty.contains(process.rank) || !cause.involved.contains(process.rank)) continue;
        others.add(process.rank, row::left_behind(evidence.job, evidence.waits, process));
    }
    append(cause.groups, others);
}

}  // namespace rollcall::rules
