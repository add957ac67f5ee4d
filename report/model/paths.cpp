// Interns paths and resolves them on demand.
#include "model/paths.h"

#include <algorithm>
#include <span>

#include "format/hash.h"
#include "model/owners.h"

namespace rollcall::model {
namespace {

// A damaged log could chain any number.
constexpr std::size_t most_frames = 512;

}  // namespace

std::optional<Site> site_among(const std::vector<Site>& frames) {
    for (const Owner owner : {Owner::user, Owner::unknown}) {
        const auto found = std::ranges::find(frames.rbegin(), frames.rend(), owner, &Site::owner);
        if (found != frames.rend()) return *found;
    }
    return std::nullopt;
}

const Module* Paths::module(std::string_view path, std::uint32_t stamp, const std::string& build_id) {
    // Hosts may hold copies of one binary, with different stamps.
    const auto [found, added] = modules_.try_emplace(hash_text(path, build_id.empty() ? stamp : hash_text(build_id)));
    if (added) found->second = {std::string(path), stamp, build_id};
    return &found->second;
}

PlaceId Paths::native(const Module& module, std::uint64_t return_address) {
    const std::uint64_t key = mix(reinterpret_cast<std::uintptr_t>(&module), return_address);
    const auto [found, added] = places_by_hash_.try_emplace(key, static_cast<PlaceId>(places_.size()));
    if (added) places_.push_back({.module = &module, .return_address = return_address});
    return found->second;
}

PlaceId Paths::python(std::string_view file, std::string_view function, int line, Columns columns) {
    const std::uint64_t key = hash_text(function, hash_text(file, mix(line, mix(columns.first, columns.end))));
    const auto [found, added] = places_by_hash_.try_emplace(key, static_cast<PlaceId>(places_.size()));
    if (added) {
        places_.push_back(
            {.file = std::string(file), .function = std::string(function), .line = line, .columns = columns});
    }
    return found->second;
}

PathId Paths::extend(PathId caller, PlaceId place) {
    const std::uint64_t key = static_cast<std::uint64_t>(caller) << 32U | static_cast<std::uint64_t>(place);
    const auto [found, added] = paths_by_node_.try_emplace(key, static_cast<PathId>(nodes_.size()));
    if (added) nodes_.push_back({caller, place});
    return found->second;
}

void Paths::name_libraries(std::string_view setting) {
    if (libraries_.find(setting) == std::string::npos) libraries_.append(":").append(setting);
}

const std::vector<Site>& Paths::frames_at(PlaceId place, PlaceId called) const {
    // Only native code has tail calls for the next frame to show.
    const auto is_native = [&](PlaceId id) { return places_[static_cast<std::size_t>(id)].module != nullptr; };
    if (!is_native(place) || !is_native(called)) called = PlaceId::gap;
    const auto [found, added] = frames_at_.try_emplace({place, called});
    if (!added) return found->second;
    const CodePlace& at = places_[static_cast<std::size_t>(place)];
    if (at.module != nullptr && is_scaffolding(at.module->path)) return found->second;
    found->second = resolver_(at, called != PlaceId::gap ? &places_[static_cast<std::size_t>(called)] : nullptr);
    std::erase_if(found->second, [](const Site& frame) { return is_scaffolding(frame); });
    for (Site& frame : found->second) frame.owner = owner_of(frame, libraries_);
    return found->second;
}

void Paths::resolve_places(const std::function<bool()>& go_on) const {
    for (const Node& node : nodes_) {
        if (!go_on()) return;
        const PlaceId outer = nodes_[static_cast<std::size_t>(node.caller)].place;
        if (node.place != PlaceId::gap) frames_at(node.place, PlaceId::gap);
        if (outer != PlaceId::gap) frames_at(outer, node.place);
    }
}

void Paths::each_resolved(
    const std::function<void(const CodePlace&, const CodePlace*, const std::vector<Site>&)>& visit) const {
    for (const auto& [key, frames] : frames_at_) {
        const CodePlace& place = places_[static_cast<std::size_t>(key.first)];
        if (place.module != nullptr && is_scaffolding(place.module->path)) continue;
        visit(place, key.second != PlaceId::gap ? &places_[static_cast<std::size_t>(key.second)] : nullptr, frames);
    }
}

const Paths::Resolved& Paths::resolved(PathId path) const {
    const auto [found, added] = resolved_.try_emplace(path);
    Resolved& result = found->second;
    if (!added || path == PathId::unknown) return result;
    std::vector<Site>& frames = *result.frames;
    result.whole = true;
    PlaceId called = PlaceId::gap;
    PathId outer = path;
    for (std::size_t steps = 0; outer != PathId::unknown && steps < most_frames; ++steps) {
        const Node& node = nodes_[static_cast<std::size_t>(outer)];
        if (node.place != PlaceId::gap) {
            const std::vector<Site>& here = frames_at(node.place, called);
            frames.insert(frames.end(), here.rbegin(), here.rend());
        }
        result.whole = result.whole && node.place != PlaceId::gap;
        called = node.place;
        outer = node.caller;
    }
    std::ranges::reverse(frames);
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        Site& frame = frames[depth];
        frame.path = path;
        frame.depth = depth;
        if (frame.called.empty() && depth + 1 < frames.size()) frame.called = frames[depth + 1].name();
    }
    result.site = site_among(frames);
    if (!result.site) return result;
    result.site->frames = result.frames;
    std::uint64_t stage = 0;
    for (const Site& frame : std::span(frames).first(result.site->depth + 1)) {
        stage = frame.line != 0 ? hash_text(frame.file, mix(stage, frame.line))
                                : hash_text(frame.module, mix(stage, frame.offset));
        result.stages.push_back(stage);
    }
    return result;
}

bool Paths::passes_module(PathId path, std::string_view start) const {
    for (; path != PathId::unknown; path = nodes_[static_cast<std::size_t>(path)].caller) {
        const Module* module = places_[static_cast<std::size_t>(nodes_[static_cast<std::size_t>(path)].place)].module;
        if (module != nullptr && base_name(module->path).starts_with(start)) return true;
    }
    return false;
}

bool Paths::same_route(PathId a, PathId b) const {
    if (a == b || stages(a).empty() || stages(b).empty()) return true;
    if (is_whole(a) && is_whole(b)) return route(a) == route(b);
    // It is the outer frames that go missing.
    const std::size_t known = std::min(stages(a).size(), stages(b).size());
    const auto inner = [&](PathId path) { return std::span(frames(path)).first(stages(path).size()).last(known); };
    return std::ranges::equal(inner(a), inner(b));
}

Site Paths::site_at(PathId path, std::size_t depth) const {
    Site site = frames(path).at(depth);
    site.frames = resolved(path).frames;
    return site;
}

}  // namespace rollcall::model
