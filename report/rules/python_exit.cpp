// Python takes some ranks out of the common path: by an exception, sys.exit, the garbage collector or shutdown.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

bool is_open(const Incident& incident) {
    return is_one_of(info(incident.call).shape, {Shape::h5_file_open, Shape::nc_open});
}

// A file that was opened inside an `except` block is not closed because of that exception.
bool is_stale(const Process& process, const Incident& incident) {
    const ScopeView* file = process.scope(incident.scope);
    return file != nullptr && std::ranges::any_of(process.incidents, [&](const Incident& other) {
               return is_open(other) && other.serial == file->created_serial && other.kind == incident.kind &&
                      other.origin == incident.origin && other.text == incident.text;
           });
}

// On its way out after sys.exit or an uncaught exception, Python runs `finally` blocks and exit handlers. Libraries
// clean up there, by calls from no line of the program's, and the rank may be stuck in the program's first.
bool has_only_left_since(const Job& job, const Process& process, const Incident& incident) {
    constexpr int most_at_one_line = 8;  // one call of mpi4py's may make several
    if (incident.kind != IncidentKind::exit_asked && incident.call != Call::none) return false;
    const std::vector<Entry>& ring = process.history().ring;
    if (ring.empty() || ring.front().serial > incident.serial + 1) return false;
    const PathId stuck_at = process.activities.empty() ? PathId::unknown : process.activities[0].outermost().path;
    const auto is_scripts = [](const Site& frame) { return frame.is_python() && frame.owner != Owner::library; };
    int at_that_line = 0;
    return std::ranges::all_of(ring, [&](const Entry& call) {
        if (call.serial <= incident.serial || call.depth != 0 ||
            std::ranges::none_of(job.paths->frames(call.path), is_scripts))
            return true;
        return job.paths->route(call.path) == job.paths->route(stuck_at) && ++at_that_line <= most_at_one_line;
    });
}

bool was_last_act(const Job& job, const Process& process, const Incident& incident) {
    return calls_since(process, incident.serial) == 0 || has_only_left_since(job, process, incident);
}

// Only what led straight into the trouble counts: programs handle exceptions all the time.
template <class Visit>
void each_fateful(const Job& job, const Symptoms& symptoms, IncidentKind kind, Visit visit) {
    constexpr int most_examined = 256;
    int examined = 0;
    each_incident(job, kind, [&](const Process& process, const Incident& incident) {
        if (!process.is_rank || is_open(incident) || is_stale(process, incident)) return;
        if (job.ending == Ending::interrupted && incident.text == "KeyboardInterrupt") return;
        if ((!walked_out(process) && symptoms.involving(process.rank) == nullptr) || ++examined > most_examined) return;
        // An event outside any call has the serial of the call before it.
        if (incident.call == Call::none ? symptoms.began_by(process, incident.serial)
                                        : symptoms.began_before(process, incident.serial))
            return;
        if (was_last_act(job, process, incident)) visit(process, incident);
    });
}

// Waiting in a close for a rank that is only slow is no fault.
Severity severity_of(const Job& job, const Symptoms& symptoms, const RankSet& ranks) {
    const Finding* symptom = symptoms.involving(ranks.front());
    return symptom != nullptr && !walked_out(*job.rank(ranks.front())) ? symptom->severity : Severity::error;
}

using Then = facts::Exception::Then;

bool left_generator(const Incident& incident) { return incident.text == "GeneratorExit"; }

Then what_followed(const Process& process, const Incident& incident) {
    if (abort_of(process) != nullptr) return Then::aborted;
    if (incident.call == Call::none) return Then::uncaught;
    if (left_generator(incident)) return Then::left_generator;
    return incident.text.starts_with("SystemExit") ? Then::exited_into_call : Then::went_into_call;
}

Findings exceptions(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    // A rank's first exception is the cause of any later one.
    std::map<Rank, const Incident*> raised;
    each_fateful(job, symptoms, IncidentKind::exception, [&](const Process& process, const Incident& incident) {
        const Incident*& first = raised[process.rank];
        if (first == nullptr || incident.serial < first->serial) first = &incident;
    });
    if (raised.empty()) return {};
    Groups groups;
    for (const auto& [rank, incident] : raised)
        groups.add(rank, left_generator(*incident) ? row::left_generator(job, *incident) : row::raised(job, *incident));
    const Process& first = *job.rank(raised.begin()->first);
    const Incident& incident = *raised.begin()->second;
    const RankSet ranks = groups.ranks();
    if (ranks.size() == job.size() && !walked_out(first)) return {};
    const Then then = what_followed(first, incident);
    Finding finding{
        .kind = then == Then::left_generator ? Kind::implicit_close : Kind::exception,
        .severity = severity_of(job, symptoms, ranks),
        .facts = facts::Exception{ranks, incident.text, then, incident.call, copy_of(first.scope(incident.scope))}};
    add_consequences(evidence, symptoms, groups, finding);
    return {finding};
}

Findings implicit_closes(const Evidence& evidence, const Symptoms& symptoms, IncidentKind kind) {
    const Job& job = evidence.job;
    const bool at_shutdown = kind == IncidentKind::shutdown_close;
    Groups openings;
    Groups triggers;
    const ScopeView* file = nullptr;
    each_fateful(job, symptoms, kind, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        if (scope == nullptr) return;
        file = scope;
        openings.add(process.rank, row::closed_implicitly(job, *scope, at_shutdown));
        if (job.site(incident.path)) triggers.add(process.rank, row::started_close(job, incident, at_shutdown));
    });
    const RankSet ranks = openings.ranks();
    // If the others are only slow, they may yet close it in the same way.
    if (ranks.empty() || ranks.size() == job.size() || severity_of(job, symptoms, ranks) != Severity::error) return {};
    Finding finding{.kind = Kind::implicit_close, .facts = facts::ImplicitClose{ranks, *file, at_shutdown}};
    add_consequences(evidence, symptoms, openings, finding);
    const std::vector<Group> places = triggers.finish();
    finding.groups.insert(finding.groups.begin() + std::ssize(openings.finish()), places.begin(), places.end());
    return {finding};
}

std::size_t indent_of(const Site& frame) { return frame.source.find_first_not_of(" \t"); }

struct Parting {
    const Site& here;
    const Site& there;
};
// The frames at which two paths part, if they do so within one function.
std::optional<Parting> parting_of(const Job& job, PathId own_path, PathId other_path) {
    const std::vector<Site>& own = job.paths->frames(own_path);
    const std::vector<Site>& others = job.paths->frames(other_path);
    const auto [here, there] = std::ranges::mismatch(own, others);
    if (here == own.end() || there == others.end() || here->file != there->file || here->function != there->function)
        return std::nullopt;
    return Parting{*here, *there};
}

// Many scripts end in sys.exit(main()), and a rank that gets there too soon went wrong elsewhere. An exit is the cause
// if it stands before the call that another rank waits in, or under a condition in the same loop.
bool cuts_short(const Job& job, const Process& leaver, PathId exit, PathId awaited) {
    const std::optional<Parting> parting = parting_of(job, exit, awaited);
    if (!parting) return false;
    const auto& [here, there] = *parting;
    if (here.line < there.line) return true;
    const auto passed = [&](const Entry& entry) { return entry.path == awaited; };
    return here.in_branch && indent_of(here) > indent_of(there) && std::ranges::any_of(leaver.history().ring, passed);
}

bool exited_early(const Job& job, const Process& process, const Incident& exit) {
    // `python -m mpi4py` aborts once the script is over, so from no line.
    if (const Incident* abort = abort_of(process)) return !job.site(abort->path);
    if (!process.at_shutdown && !process.exited && process.activities.empty()) return false;
    const auto waiter = std::ranges::find_if(job.processes, [](const Process& other) {
        return other.is_rank && !other.entered_finalize() && !other.activities.empty() &&
               std::ranges::count(other.incidents, IncidentKind::exit_asked, &Incident::kind) == 0;
    });
    return waiter != job.processes.end() && cuts_short(job, process, exit.path, waiter->activities[0].outermost().path);
}

Findings early_exits(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Groups groups;
    each_fateful(job, symptoms, IncidentKind::exit_asked, [&](const Process& process, const Incident& exit) {
        if (job.site(exit.path) && exited_early(job, process, exit))
            groups.add(process.rank, row::exited_here(job, exit));
    });
    if (groups.empty()) return {};
    const RankSet ranks = groups.ranks();
    Finding finding{.kind = Kind::exception,
                    .severity = severity_of(job, symptoms, ranks),
                    .facts = facts::EarlyExit{ranks, abort_of(*job.rank(ranks.front())) != nullptr}};
    add_consequences(evidence, symptoms, groups, finding);
    return {finding};
}

// Programs also handle exceptions and carry on in step. One is the cause only if another rank still waits in the block
// that it was raised in: above the handler, or in the body of its `with`.
bool left_block_early(const Job& job, PathId handler, PathId awaited) {
    const std::optional<Parting> parting = parting_of(job, handler, awaited);
    if (!parting) return false;
    const auto& [here, there] = *parting;
    const bool is_with = here.source.find("with ") == indent_of(here) && !here.source.empty();
    return is_with ? there.line > here.line && indent_of(there) > indent_of(here) : there.line < here.line;
}

bool has_only_handled(const Job& job, const Process& process, const Incident& incident, PathId awaited) {
    const std::vector<Entry>& ring = process.history().ring;
    if (ring.empty() || ring.front().serial > incident.serial + 1 || ring.back().serial <= incident.serial)
        return false;
    return std::ranges::all_of(ring, [&](const Entry& call) {
        return call.serial <= incident.serial || call.depth != 0 || left_block_early(job, call.path, awaited);
    });
}

Findings stuck_handlers(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    const auto waiter = std::ranges::find_if(job.processes, [](const Process& other) {
        return other.is_rank && !other.activities.empty() &&
               std::ranges::count(other.incidents, IncidentKind::handling, &Incident::kind) == 0;
    });
    if (waiter == job.processes.end()) return {};
    constexpr int most_examined = 256;
    int examined = 0;
    Groups groups;
    std::optional<facts::Exception> first;
    each_incident(job, IncidentKind::handling, [&](const Process& process, const Incident& incident) {
        if (!process.is_rank || process.activities.empty() || symptoms.involving(process.rank) == nullptr ||
            left_generator(incident) || groups.ranks().contains(process.rank) || ++examined > most_examined)
            return;
        if (symptoms.began_by(process, incident.serial) ||
            !has_only_handled(job, process, incident, waiter->activities[0].outermost().path))
            return;
        groups.add(process.rank, row::raised(job, incident));
        const Call stuck_in = process.activities[0].outermost().programs_call();
        if (!first) first = {{}, incident.text, Then::went_into_handler, stuck_in, {}};
    });
    if (!first) return {};
    first->ranks = groups.ranks();
    Finding finding{.kind = Kind::exception, .severity = severity_of(job, symptoms, first->ranks), .facts = *first};
    add_consequences(evidence, symptoms, groups, finding);
    return {finding};
}

}  // namespace

// No rank waits for another, but the job has failed, and must not read as clean.
Findings uncaught_exceptions(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    if (!symptoms.all.empty() || std::ranges::any_of(job.processes, walked_out)) return {};
    Groups groups;
    std::string first;
    each_incident(job, IncidentKind::exception, [&](const Process& process, const Incident& incident) {
        // An interpreter that someone types into goes on after one.
        const bool ended_script = process.is_rank && incident.call == Call::none &&
                                  (process.exited ? process.exit_status != 0 : process.at_shutdown) &&
                                  was_last_act(job, process, incident);
        if (!ended_script || incident.text == "KeyboardInterrupt") return;
        if (groups.empty()) first = incident.text;
        groups.add(process.rank, row::raised(job, incident));
    });
    if (groups.empty()) return {};
    Finding finding{Kind::exception, Severity::warning, facts::Uncaught{groups.ranks(), first}, groups.finish()};
    finding.culprit = finding.groups.front().site;
    finding.involved = groups.ranks();
    return {finding};
}

Findings python_exits(const Evidence& evidence, const Symptoms& symptoms) {
    Findings findings = exceptions(evidence, symptoms);
    if (findings.empty()) findings = implicit_closes(evidence, symptoms, IncidentKind::collector_close);
    if (findings.empty()) findings = implicit_closes(evidence, symptoms, IncidentKind::shutdown_close);
    if (findings.empty()) findings = early_exits(evidence, symptoms);
    if (findings.empty()) findings = stuck_handlers(evidence, symptoms);
    return findings;
}

}  // namespace rollcall::rules
