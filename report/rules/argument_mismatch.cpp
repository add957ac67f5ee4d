// The ranks made one call with different arguments: finds which differ, and what harm that does.
#include <algorithm>

#include "rules/mismatch.h"

namespace rollcall::rules {
namespace {

using Names = std::set<std::string>;

void add_unmatched(const std::vector<Argument>& these, const std::vector<Argument>& those, Names& names) {
    for (const Argument& argument : these) {
        if (std::ranges::find(those, argument) == those.end()) names.insert(argument.name);
    }
}

Names differing_from(const Witness& odd, const Witnesses& witnesses) {
    const std::vector<Argument> reference = witnesses.arguments_of(odd);
    Names names;
    for (const Witness& witness : witnesses.all) {
        if (!witness.step.exact || compatible(*witness.step.entry, *odd.step.entry)) continue;
        const std::vector<Argument> own = witnesses.arguments_of(witness);
        add_unmatched(own, reference, names);
        add_unmatched(reference, own, names);
        // One file, spelled two ways.
        if (witness.step->signature == odd.step->signature) names.erase("file");
    }
    return names;
}

Effect effect_of(const Names& differing) {
    if (differing == Names{"value"}) return Effect::spoils_value;
    const Names leave_in_step{"data", "operation", "value"};
    return std::ranges::includes(leave_in_step, differing) ? Effect::none : Effect::derails;
}

// Calls of netCDF's that match in form may be different functions. On different lines and about different things, they
// are different calls.
std::optional<Mismatch> other_netcdf_calls(const Witnesses& witnesses) {
    const Witness* odd = &witnesses.odd_one();
    const auto differs = [&](const Witness& witness) {
        return witness.step.exact && !compatible(*witness.step.entry, *odd->step.entry);
    };
    const Witness* other = witnesses.find(differs);
    const Paths& paths = *witnesses.job.paths;
    if (other == nullptr || paths.same_line(other->step->path, odd->step->path)) return std::nullopt;
    // The side that has come back to the last line together is the one whose loop runs longer.
    if (paths.same_line(other->step->path, witnesses.last_together())) std::swap(odd, other);
    const auto alike = [&](const Witness& witness) { return witness.step.exact && !differs(witness); };
    const facts::OtherCalls calls{witnesses.call_of(*odd), witnesses.ranks_where(alike), witnesses.call_of(*other),
                                  witnesses.ranks_where(differs)};
    return Mismatch{Kind::collective_mismatch, calls, odd->step.entry};
}

}  // namespace

Mismatch other_arguments(const Witnesses& witnesses) {
    const Witness& odd = witnesses.odd_one();
    const Names differing = differing_from(odd, witnesses);
    if (differing.contains("name") && is_netcdf(odd.step->call)) {
        if (std::optional<Mismatch> calls = other_netcdf_calls(witnesses)) return *calls;
    }
    const bool in_name = differing.contains("name") || differing.contains("file");
    return {Kind::argument_mismatch, facts::OtherArguments{witnesses.call_of(odd), differing, in_name}, odd.step.entry,
            effect_of(differing)};
}

}  // namespace rollcall::rules
