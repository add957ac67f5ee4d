// A deadlock that began when some ranks entered an exchange of messages, and their partners went another way.
#include "model/exchanges.h"
#include "rules/rules.h"

namespace rollcall::rules {

Findings bypassed_exchanges(const Evidence& evidence, const Symptoms& symptoms) {
    const auto deadlock = std::ranges::find(symptoms.all, &deadlocks, &Symptom::rule);
    if (deadlock == symptoms.all.end()) return {};
    const Job& job = evidence.job;
    const std::optional<Bypass> bypass = find_bypass(job, evidence.waits);
    if (!bypass) return {};
    const Bypass::Side& odd = bypass->passing_strayed ? bypass->passing : bypass->exchanging;
    const Bypass::Side& other = bypass->passing_strayed ? bypass->exchanging : bypass->passing;

    Finding finding{.kind = Kind::deadlock,
                    .facts = facts::Bypass{.call = odd.call.programs_call(),
                                           .callers = odd.ranks,
                                           .others = other.ranks,
                                           .is_exchange = !bypass->passing_strayed,
                                           .rival = bypass->is_sure ? std::nullopt : std::optional(other.site)},
                    .culprit = odd.site,
                    .involved = deadlock->finding.involved,
                    .effect = Effect::derails,
                    .hopeless = true};
    for (const Bypass::Side* side : {&odd, &other}) {
        finding.groups.push_back({side->ranks, call_name(side->call), {}, side->site});
        finding.began[side->witness] = side->call.serial;
    }
    wording::point_at_condition(job, finding);
    return {finding};
}

}  // namespace rollcall::rules
