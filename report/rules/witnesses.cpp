// Reads each rank's call at one position, from as few histories as will do.
#include "rules/witnesses.h"

#include <algorithm>

namespace rollcall::rules {
namespace {

// In a larger scope one rank's line stands for its party's, so that few histories are read.
constexpr std::int32_t most_read_one_by_one = 128;

// Names an object that is created without a path and linked soon after, as h5py does for `group[name] = data`.
Entry with_later_path(Entry entry, const Member& member, std::uint64_t position) {
    constexpr std::uint64_t most_between = 3;
    if (info(entry.call).shape != Shape::h5_create || entry.text.starts_with('/')) return entry;
    const Sequence sequence(member);
    for (std::uint64_t next = position + 1; next <= std::min(position + 1 + most_between, member.count()); ++next) {
        const Step step = sequence.at(next);
        if (!step.exact || step->call == entry.call) break;
        // A link to an object that has a path also says where it is from.
        const std::string& path = step.entry->text;
        if (step->call != Call::H5Lcreate_hard || path.find(format::field_separator) != std::string::npos) continue;
        entry.text.replace(0, entry.text.find_first_of(std::string{'@', format::field_separator}), path);
        break;
    }
    return entry;
}

}  // namespace

Witnesses::Witnesses(const Job& of, const Scope& on, const Divergence& at)
    : job(of), scope(on), divergence(at), extra(at.extra), position(extra ? extra->position : at.position) {
    for (std::size_t index = 0; index < divergence.parties.size(); ++index) {
        const Party& party = divergence.parties[index];
        // The calls at the start of a stretch say nothing about where in it the difference lies.
        const Step shared = divergence.is_in_stretch() ? Step{} : party.sequence.at(position);
        const std::size_t first = all.size();
        for (const Member& member : party.members) {
            const Step own = shared && scope.size() <= most_read_one_by_one ? Sequence(member).at(position) : Step{};
            if (own || !shared) {
                all.push_back({{member.rank()}, member, own, index});
            } else if (all.size() > first && all.back().step.entry == shared.entry) {
                all.back().ranks.push_back(member.rank());
            } else {
                all.push_back({{member.rank()}, party.sequence.member, shared, index});
            }
        }
    }
}

PathId Witnesses::last_together() const {
    const PathId last = divergence.parties.front().sequence.at(position - 1).path();
    const auto came_so = [&](const Party& party) {
        return job.paths->same_route(last, party.sequence.at(position - 1).path());
    };
    return std::ranges::all_of(divergence.parties, came_so) ? last : PathId::unknown;
}

const Witness& Witnesses::odd_one() const {
    return *std::ranges::find_if(all.rbegin(), all.rend(), &Witness::made_call);
}

std::vector<Argument> Witnesses::arguments_of(const Witness& witness) const {
    if (!witness.step.exact) return {};
    return arguments(job, *witness.member.process, with_later_path(*witness.step.entry, witness.member, position));
}

facts::CallOn Witnesses::call_of(const Witness& witness) const {
    return {witness.step->programs_call(),
            witness.step.exact ? subject(with_later_path(*witness.step.entry, witness.member, position)) : ""};
}

}  // namespace rollcall::rules
