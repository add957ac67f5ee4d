// Judges each rank from its sightings, then merges the ranks.
#include "attach/roll.h"

#include <algorithm>
#include <ranges>

#include "attach/calls.h"
#include "format/hash.h"
#include "load/binary_lines.h"
#include "load/source_lines.h"
#include "model/owners.h"
#include "model/parting.h"

namespace rollcall::attach {
namespace {

using model::PathId;
using model::Standing;

// Turns the hosts' places into paths with lines.
class SeenPaths {
  public:
    explicit SeenPaths(std::filesystem::file_time_type began)
        : paths([this, lines = load::source_line_resolver({}, began)](const auto& place, const auto* called) {
              return with_function(place, lines(place, called));
          }) {
        if (const char* libraries = std::getenv("ROLLCALL_LIBRARIES")) paths.name_libraries(libraries);
    }
    SeenPaths(const SeenPaths&) = delete;
    SeenPaths& operator=(const SeenPaths&) = delete;

    PathId add(const HostSamples& host, const Sighting& sighting) {
        PathId path = sighting.whole ? PathId::unknown : paths.extend(PathId::unknown, model::PlaceId::gap);
        for (const std::size_t index : sighting.path) path = paths.extend(path, add(host.places.at(index)));
        return path;
    }

    model::Paths paths;
    std::set<std::string> unreadable;

  private:
    model::PlaceId add(const SeenPlace& place) {
        if (place.binary.empty())
            return paths.python(place.file, place.function, place.line, {place.first_column, place.end_column});
        const model::Module* module =
            paths.module(place.binary, place.stamp, {place.build_id.begin(), place.build_id.end()});
        functions_.try_emplace({module, place.offset}, place.function);
        return paths.native(*module, place.offset);
    }

    // A binary that we cannot read gives no lines, but the rank's host could still name its functions.
    std::vector<model::Site> with_function(const model::CodePlace& place, std::vector<model::Site> frames) {
        if (place.module == nullptr || frames.empty() || !frames.front().function.empty()) return frames;
        frames.front().function = load::readable(functions_.at({place.module, place.return_address}));
        if (!frames.front().function.empty() && !model::is_known_library(place.module->path))
            unreadable.insert(place.module->path);
        return frames;
    }

    std::map<std::pair<const model::Module*, std::uint64_t>, std::string> functions_;
};

struct Seen {
    const Sighting* sighting;
    PathId path;

    [[nodiscard]] bool is_in_call() const { return !sighting->calls.empty(); }
    [[nodiscard]] bool polls() const { return is_in_call() && is_polling_call(sighting->calls.back()); }
};

// A hash of the lines that lead to the function of the path's site, and of that function.
std::uint64_t function_key(const model::Paths& paths, PathId path, std::size_t depth) {
    if (depth >= paths.stages(path).size()) return 0;
    return hash_text(paths.frames(path)[depth].name(), depth > 0 ? paths.stages(path)[depth - 1] : 0);
}

// The depth of the innermost function that all of these lie in.
std::size_t common_depth(const model::Paths& paths, std::span<const Seen> all) {
    std::size_t depth = 0;
    const auto all_share = [&](std::size_t at) {
        const std::uint64_t key = function_key(paths, all.front().path, at);
        return key != 0 &&
               std::ranges::all_of(all, [&](const Seen& one) { return function_key(paths, one.path, at) == key; });
    };
    while (all_share(depth + 1)) ++depth;
    return depth;
}

Standing standing_of(const model::Paths& paths, const SeenRank& rank, std::span<const Seen> all) {
    if (std::ranges::none_of(all, &Seen::is_in_call)) return Standing::outside;
    const auto poll = std::ranges::find_if(all, &Seen::polls);
    if (poll != all.end()) {
        // Between polls it is in the loop that makes them.
        const std::size_t loop = std::max<std::size_t>(paths.stages(poll->path).size(), 1) - 1;
        const auto is_in_loop = [&](const Seen& one) {
            return one.polls() || (!one.is_in_call() && paths.stages(one.path).size() == loop + 1 &&
                                   function_key(paths, one.path, loop) == function_key(paths, poll->path, loop));
        };
        return std::ranges::all_of(all, is_in_loop) ? Standing::polling : Standing::running;
    }
    const auto is_as_at_first = [&](const Seen& one) {
        return one.sighting->calls == all.front().sighting->calls && paths.same_route(one.path, all.front().path);
    };
    return rank.progress != Progress::returned && std::ranges::all_of(all, is_as_at_first) ? Standing::inside
                                                                                           : Standing::running;
}

Seen most_usual(const model::Paths& paths, std::span<const Seen> all) {
    std::map<std::tuple<std::uint64_t, std::vector<std::string>, std::string>, std::size_t> counts;
    std::size_t most = 0;
    Seen usual = all.front();
    for (const Seen& one : all) {
        const std::string doing = one.is_in_call() ? "" : one.sighting->doing;
        if (const std::size_t count = ++counts[{paths.route(one.path), one.sighting->calls, doing}]; count > most) {
            most = count;
            usual = one;
        }
    }
    return usual;
}

// Inside a call, that matters only if a file has held the rank all along. MPI itself sleeps on sockets and devices.
std::string lasting_activity(std::span<const Seen> all) {
    const std::string& doing = all.front().sighting->doing;
    const bool lasts = std::ranges::all_of(all, [&](const Seen& one) { return one.sighting->doing == doing; });
    const bool is_on_file = doing.find('/') != std::string::npos && doing.find(" /dev/") == std::string::npos;
    return lasts && is_on_file ? doing : "";
}

class Merger {
  public:
    explicit Merger(const model::Paths& paths) : paths_(paths) {}

    Standing add(const HostSamples& host, const SeenRank& rank, std::vector<Seen> all) {
        const Standing state = standing_of(paths_, rank, all);
        if (state == Standing::polling) std::erase_if(all, [](const Seen& one) { return !one.polls(); });
        const Seen usual = most_usual(paths_, all);
        Key key{.state = state, .stopped = all.back().sighting->stopped};
        // Ranks that move are at some other line at each look, so those are merged by function, or all together.
        if (state == Standing::outside) {
            key.doing = usual.sighting->doing;
            key.place = key.doing == "computing" ? function_key(paths_, usual.path, common_depth(paths_, all))
                                                 : paths_.route(usual.path);
        } else if (state != Standing::running) {
            key.calls = usual.sighting->calls;
            key.doing = lasting_activity(all);
            key.place = paths_.route(usual.path);
        }
        // Each rank may have a file or a pipe of its own.
        const std::string doing = key.doing;
        std::erase_if(key.doing, [](char letter) { return letter >= '0' && letter <= '9'; });
        Members& members = groups_[key];
        members.doings.insert(doing);
        if (members.group.ranks.empty() || rank.rank < members.group.ranks.front()) {
            members.group.host = host.host;
            members.group.pid = rank.pid;
        }
        members.group.ranks.add(rank.rank);
        members.seen.insert(members.seen.end(), all.begin(), all.end());
        return state;
    }

    [[nodiscard]] std::vector<RankGroup> finish() const {
        std::vector<RankGroup> groups;
        std::vector<model::Site> lines;
        // Another thread's path parts from the main thread's at its very start.
        const auto is_comparable = [](const RankGroup& group) {
            return group.line && group.state != Standing::running && !group.usual.in_other_thread;
        };
        for (const auto& [key, members] : groups_) {
            RankGroup& group = groups.emplace_back(members.group);
            const Seen usual = most_usual(paths_, members.seen);
            group.state = key.state;
            group.usual = *usual.sighting;
            group.usual.doing = *members.doings.begin() + (members.doings.size() > 1 ? " and the like" : "");
            group.usual.stopped = key.stopped;
            group.shown = group.line = paths_.site(usual.path);
            if (is_comparable(group)) lines.push_back(*group.line);
        }
        for (RankGroup& group : groups) {
            if (is_comparable(group)) group.shown = model::where_parted(paths_, *group.line, lines);
        }
        return groups;
    }

  private:
    struct Key {
        Standing state = Standing::none;
        bool stopped = false;
        std::uint64_t place = 0;
        std::vector<std::string> calls = {};
        std::string doing = {};
        auto operator<=>(const Key&) const = default;
    };
    struct Members {
        RankGroup group;
        std::vector<Seen> seen;
        std::set<std::string> doings;
    };

    const model::Paths& paths_;
    std::map<Key, Members> groups_;
};

// A script that was edited after this is not the one that runs.
std::filesystem::file_time_type start_of_job(const std::vector<HostSamples>& hosts) {
    std::int64_t earliest = std::time(nullptr);
    for (const HostSamples& host : hosts) {
        for (const SeenRank& rank : host.ranks) earliest = std::min(earliest, rank.started);
    }
    return std::chrono::file_clock::from_sys(std::chrono::system_clock::from_time_t(earliest));
}

// The smallest groups come first. If most ranks wait, any that do not come before those.
void put_odd_first(std::vector<RankGroup>& groups) {
    std::int64_t surplus = 0;
    for (const RankGroup& group : groups) surplus += group.waits() ? group.ranks.size() : -group.ranks.size();
    std::ranges::sort(groups, {}, [&](const RankGroup& group) {
        return std::tuple(!group.usual.stopped, surplus >= 0 && group.waits(), group.ranks.size(), group.ranks.front());
    });
}

}  // namespace

Roll call_roll(const std::vector<HostSamples>& hosts) {
    Roll roll{.sampling = {.samples = 0, .milliseconds = UINT64_MAX}};
    SeenPaths paths(start_of_job(hosts));
    Merger merger(paths.paths);
    std::set<model::Rank> accounted_for;
    for (const HostSamples& host : hosts) {
        for (const SeenRank& rank : host.ranks) {
            roll.ranks = std::max({roll.ranks, rank.ranks, rank.rank + 1});
            if (!rank.refusal.empty()) roll.refused[rank.refusal].add(rank.rank);
            // One look cannot tell stuck from moving. Such a rank has ended since.
            if (rank.refusal.empty() && rank.sightings.size() < 2) continue;
            if (!accounted_for.insert(rank.rank).second || !rank.refusal.empty()) continue;
            std::vector<Seen> all;
            for (const Sighting& sighting : rank.sightings) all.push_back({&sighting, paths.add(host, sighting)});
            const Standing state = merger.add(host, rank, all);
            roll.returns_unwatched |= state == Standing::inside && rank.progress == Progress::none_seen;
            roll.unknown_python |= rank.unknown_python;
            roll.sampling.samples = std::max(roll.sampling.samples, all.size());
            roll.sampling.milliseconds = std::min(roll.sampling.milliseconds, host.milliseconds);
        }
    }
    for (model::Rank rank = 0; rank < roll.ranks; ++rank) {
        if (!accounted_for.contains(rank)) roll.not_found.add(rank);
    }
    roll.groups = merger.finish();
    put_odd_first(roll.groups);
    roll.unreadable_binaries = paths.unreadable;
    return roll;
}

}  // namespace rollcall::attach
