// Compares paths from the outermost frame inwards.
#include "model/parting.h"

#include <algorithm>
#include <set>

namespace rollcall::model {
namespace {

std::optional<std::size_t> first_parting(const Paths& paths, const Site& site, std::span<const Site> others) {
    std::optional<std::size_t> first;
    for (const Site& other : others) {
        const std::optional<std::size_t> depth = parting_depth(paths, site.path, other.path);
        if (depth && (!first || *depth < *first)) first = depth;
    }
    return first;
}

// Where outer frames are missing, paths can only be compared from the inside out.
std::optional<std::size_t> innermost_difference(const Paths& paths, const Site& site, std::span<const Site> others) {
    for (const Site& other : others) {
        if ((paths.is_whole(site.path) && paths.is_whole(other.path)) || paths.same_route(site.path, other.path))
            continue;
        for (std::size_t out = 0; out <= std::min(site.depth, other.depth); ++out) {
            if (paths.frames(site.path)[site.depth - out] != paths.frames(other.path)[other.depth - out])
                return site.depth - out;
        }
    }
    return std::nullopt;
}

std::set<PathId> paths_of_returned_calls(const Process& process) {
    std::set<PathId> all;
    for (const Entry& entry : process.history().ring) {
        if (entry.result == Result::succeeded) all.insert(entry.path);
    }
    return all;
}

// Whether it takes another turn of a loop in the site's function, or above, to get there from the call `last`.
bool is_behind(const Paths& paths, LastCall last, const Site& site) {
    const std::vector<std::uint64_t>& stages = paths.stages(site.path);
    if (paths.stages(last.path).size() <= site.depth ||
        (site.depth > 0 && !paths.passes(last.path, stages[site.depth - 1])))
        return false;
    const std::vector<Site>& own = paths.frames(site.path);
    const std::optional<std::size_t> parted = parting_depth(paths, site.path, last.path);
    if (parted && own[*parted].line > paths.frames(last.path)[*parted].line) return false;
    for (std::size_t depth = site.depth + 1; depth <= std::min(parted.value_or(stages.size() - 1), last.deepest);
         ++depth) {
        if (own[depth].loop != 0) return false;
    }
    return true;
}

}  // namespace

std::optional<std::size_t> parting_depth(const Paths& paths, PathId a, PathId b) {
    if (a == b || !paths.is_whole(a) || !paths.is_whole(b)) return std::nullopt;
    const std::vector<std::uint64_t>& one = paths.stages(a);
    const std::vector<std::uint64_t>& other = paths.stages(b);
    const auto [here, there] = std::ranges::mismatch(one, other);
    if (here == one.end() || there == other.end()) return std::nullopt;
    return here - one.begin();
}

Site where_parted(const Paths& paths, const Site& site, std::span<const Site> others, PathId last_together) {
    const std::vector<Site>& frames = paths.frames(site.path);
    std::size_t depth =
        first_parting(paths, site, others).value_or(innermost_difference(paths, site, others).value_or(site.depth));
    if (depth < site.depth && paths.passes(last_together, paths.stages(site.path)[depth])) {
        depth = parting_depth(paths, site.path, last_together).value_or(site.depth);
    }
    // A framework that calls the program may go its own ways.
    for (; depth < site.depth; ++depth) {
        if (frames[depth].owner == site.owner) return paths.site_at(site.path, depth);
    }
    return site;
}

Precedence precedence(const Paths& paths, LastCall last, const Site& one, const Site& other) {
    const bool are_comparable = one.file == other.file && one.line != 0 && other.line != 0;
    const bool is_one_behind = is_behind(paths, last, one);
    if (is_one_behind == is_behind(paths, last, other)) return {other.line < one.line, are_comparable};
    // The line ahead comes first, unless it lies past the end of the loop that leads back to the other.
    const Site& behind = is_one_behind ? one : other;
    const Site& ahead = is_one_behind ? other : one;
    const int loop = paths.frames(last.path)[behind.depth].loop;
    const bool is_past_loop = ahead.loop < loop && behind.loop >= loop;
    return {is_one_behind != is_past_loop, are_comparable && loop != 0 && ahead.loop == loop};
}

Site left_out_at(const Paths& paths, const Site& site, LastCall last) {
    if (!paths.passes(last.path, paths.stages(site.path)[site.depth])) return site;
    const std::vector<Site>& frames = paths.frames(site.path);
    std::size_t depth = parting_depth(paths, site.path, last.path).value_or(paths.stages(site.path).size() - 1);
    // The same step once more is another turn of the innermost loop.
    const bool is_repeat = depth > last.deepest || paths.same_route(site.path, last.path);
    depth = std::max(std::min(depth, last.deepest), site.depth);
    while (depth > site.depth && (frames[depth].owner != site.owner || (is_repeat && frames[depth].loop == 0))) --depth;
    return paths.site_at(site.path, depth);
}

PathId last_together(const Job& job, std::span<const Rank> ranks) {
    const auto has_returned = [](const Entry& call) { return call.depth == 0 && call.result == Result::succeeded; };
    PathId last = PathId::unknown;
    for (const Rank rank : ranks) {
        if (job.rank(rank) == nullptr) return PathId::unknown;
        const std::vector<Entry>& ring = job.rank(rank)->history().ring;
        const auto own = std::find_if(ring.rbegin(), ring.rend(), has_returned);
        if (own == ring.rend() || !job.paths->same_route(last, own->path)) return PathId::unknown;
        last = own->path;
    }
    return last;
}

bool work_apart(const Job& job, std::span<const Rank> ranks, std::span<const Site> sites) {
    const Paths& paths = *job.paths;
    std::vector<std::set<PathId>> taken;
    for (const Rank rank : ranks) {
        if (job.rank(rank) == nullptr) return false;
        taken.push_back(paths_of_returned_calls(*job.rank(rank)));
    }
    for (std::size_t own = 0; own < sites.size(); ++own) {
        const std::optional<std::size_t> depth = first_parting(paths, sites[own], sites);
        if (!depth || *depth >= sites[own].depth) return false;
        const std::uint64_t part = paths.stages(sites[own].path)[*depth];
        for (std::size_t other = 0; other < sites.size(); ++other) {
            const bool has_been =
                std::ranges::any_of(taken[other], [&](PathId path) { return paths.passes(path, part); });
            if (has_been != paths.passes(sites[other].path, part)) return false;
        }
    }
    return true;
}

}  // namespace rollcall::model
