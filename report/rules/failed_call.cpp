// A call that fails on some ranks only sends them down another path than the rest.
#include <algorithm>

#include "model/sequence.h"
#include "rules/causes.h"

namespace rollcall::rules {
namespace {

struct Failure {
    const Process* process;
    const Incident* incident;
};

// The same collective: a scope and a position. Outside any sequence the same call from one line: 0 and a site.
using Key = std::tuple<Call, std::uint64_t, std::uint64_t>;

// The scope on which the failed call was a collective with other ranks, if any.
const Scope* shared_scope(const Job& job, const Process& process, const Incident& incident) {
    const Scope* scope = incident.position != 0 ? job.scope(process, incident.scope) : nullptr;
    return scope != nullptr && (scope->size() > 1 || scope->by_hdf5()) ? scope : nullptr;
}

// Empty if the ring no longer has the call.
std::string subject_of(const Failure& failure) {
    const std::vector<Entry>& ring = failure.process->history().ring;
    const auto entry = std::ranges::find(ring, failure.incident->serial, [](const Entry& each) { return each.serial; });
    return entry != ring.end() ? subject(*entry) : "";
}

bool is_lost_write(const Process& process, Serial serial) {
    return std::ranges::any_of(process.incidents, [serial](const Incident& incident) {
        return incident.serial == serial && incident.kind == IncidentKind::failed_write;
    });
}

bool led_to_trouble(const Job& job, const Failure& failure, const Symptoms& symptoms) {
    const Process& process = *failure.process;
    const Incident& incident = *failure.incident;
    const bool departed = walked_out(process);
    if ((symptoms.involving(process.rank) == nullptr && !departed) || symptoms.began_by(process, incident.serial))
        return false;
    if (shared_scope(job, process, incident) != nullptr) return true;
    // Libraries try opens and look-ups on purpose, to see whether something exists.
    const Shape shape = info(incident.call).shape;
    const bool probing = shape == Shape::h5_open || shape == Shape::h5_inquire;
    return !incident.recovered && calls_since(process, incident.serial) <= (probing || departed ? 0 : 1);
}

// How the collective went on a rank that has no failure of it in its log, which keeps only the latest few.
enum class Elsewhere : std::uint8_t { unknown, inside, succeeded };

Elsewhere outcome_elsewhere(const Scope& scope, std::uint64_t position, const RankSet& failed) {
    const auto other =
        std::ranges::find_if(scope.members, [&](const Member& member) { return !failed.contains(member.rank()); });
    if (other == scope.members.end()) return Elsewhere::unknown;
    if (other->is_inside(position)) return Elsewhere::inside;
    if (std::ranges::count(other->process->incidents, IncidentKind::failed, &Incident::kind) == 0)
        return other->count() >= position ? Elsewhere::succeeded : Elsewhere::unknown;
    const Step step = Sequence(*other).at(position);
    return step.exact && step->position == position && step->result == Result::succeeded ? Elsewhere::succeeded
                                                                                         : Elsewhere::unknown;
}

}  // namespace

Findings failed_calls(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    std::map<Key, std::vector<Failure>> failures;
    each_incident(job, IncidentKind::failed, [&](const Process& process, const Incident& incident) {
        const Scope* scope = shared_scope(job, process, incident);
        if (!process.is_rank || incident.call == Call::Abort || (scope != nullptr && scope->by_hdf5())) return;
        if (scope == nullptr && incident.recovered) return;
        const Key key = scope != nullptr ? Key(incident.call, scope->id(), incident.position)
                                         : Key(incident.call, 0, static_cast<std::uint64_t>(incident.path));
        failures[key].push_back({&process, &incident});
    });
    Findings findings;
    Serial earliest = UINT64_MAX;
    for (const auto& [key, all] : failures) {
        const auto& [call, scope_id, position] = key;
        const Scope* scope = job.scope(scope_id);
        RankSet failed;
        for (const Failure& failure : all) failed.add(failure.process->rank);
        if (failed.size() >= (scope != nullptr ? scope->size() : job.size())) continue;
        const Elsewhere elsewhere = scope != nullptr ? outcome_elsewhere(*scope, position, failed) : Elsewhere::unknown;
        if (scope != nullptr && elsewhere == Elsewhere::unknown) continue;
        const bool split = elsewhere == Elsewhere::succeeded;
        Groups groups;
        const Failure* first = nullptr;
        bool harmful = false;
        for (const Failure& failure : std::span(all).first(std::min<std::size_t>(all.size(), 256))) {
            const bool led = led_to_trouble(job, failure, symptoms);
            // A write that did no other harm is a lost one.
            if (!led && is_lost_write(*failure.process, failure.incident->serial)) continue;
            if (!led && (!split || symptoms.began_by(*failure.process, failure.incident->serial))) continue;
            harmful = harmful || led;
            if (first == nullptr) first = &failure;
            groups.add(failure.process->rank, row::failed(job, *failure.incident));
        }
        // A rank that has yet to arrive may fail too.
        const auto arrived = [&, at = position](const Member& member) { return member.count() >= at; };
        if (first == nullptr || first->incident->serial >= earliest ||
            (scope != nullptr && !std::ranges::all_of(scope->members, arrived)))
            continue;
        earliest = first->incident->serial;
        const Finding* symptom = symptoms.involving(groups.ranks().front());
        const bool proved = scope != nullptr || symptom == nullptr || walked_out(*first->process) ||
                            symptom->severity == Severity::error;
        Finding finding{.kind = Kind::call_failed, .severity = harmful && proved ? Severity::error : Severity::warning};
        finding.facts = facts::FailedCall{{call, subject_of(*first)}, groups.ranks(), scope != nullptr};
        add_consequences(evidence, symptoms, groups, finding);
        finding.effect = harmful ? Effect::derails : Effect::none;
        findings = {finding};
    }
    return findings;
}

}  // namespace rollcall::rules
