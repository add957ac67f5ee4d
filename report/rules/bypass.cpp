// A deadlock that began when some ranks entered an exchange of messages, and their partners went another way.
#include "rules/bypass.h"

#include "model/exchanges.h"

namespace rollcall::rules {

Finding finding_for(const Job& job, Kind kind, const Slip& slip, const Finding& sequel) {
    Finding finding{.kind = kind,
                    .facts = facts::Bypass{.call = slip.calling.call.programs_call(),
                                           .callers = slip.calling.ranks,
                                           .others = slip.passing.ranks,
                                           .is_exchange = slip.is_exchange,
                                           .rival = slip.is_sure ? std::nullopt : std::optional(slip.passing.site)},
                    .culprit = slip.calling.site,
                    .involved = sequel.involved,
                    .effect = Effect::derails,
                    .hopeless = sequel.hopeless};
    for (const Slip::Side* side : {&slip.calling, &slip.passing}) {
        finding.groups.push_back({side->ranks, call_name(side->call), {}, side->site});
        finding.involved.add(side->ranks);
        finding.began[side->witness] = side->call.serial;
    }
    wording::point_at_condition(job, finding);
    return finding;
}

Findings bypassed_exchanges(const Evidence& evidence, const Symptoms& symptoms) {
    const auto deadlock = std::ranges::find(symptoms.all, &deadlocks, &Symptom::rule);
    if (deadlock == symptoms.all.end()) return {};
    const std::optional<Slip> slip = find_bypass(evidence.job, evidence.waits);
    if (!slip) return {};
    return {finding_for(evidence.job, Kind::deadlock, *slip, deadlock->finding)};
}

}  // namespace rollcall::rules
