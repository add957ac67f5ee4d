// The tables only grow, so that an index stays right for as long as any record holds it.
#include "recorder/path_table.h"

#include <algorithm>
#include <array>

namespace rollcall {

using format::PathIndex;
using format::PlaceIndex;

PathTable::PathTable(format::Header& header)
    : header_(header),
      paths_(format::table<format::Path>(header, format::paths)),
      links_(new Links[paths_.size()]),
      by_contents_(2 * std::size_t{header.sections[format::places].capacity}) {
    for (const format::Section section : {format::paths, format::places, format::modules, format::strings}) {
        header.sections[section].used = 1;
    }
    links_[0] = {};
}

template <class Index, class T>
Index PathTable::add_once(format::Section section, std::span<const T> elements, std::size_t padding) {
    const std::uint64_t key =
        hash_text({reinterpret_cast<const char*>(elements.data()), elements.size_bytes()}, section);
    if (const std::uint32_t* known = by_contents_.find(key)) return static_cast<Index>(*known);
    const std::span<T> table = format::table<T>(header_, section);
    std::uint64_t& used = header_.sections[section].used;
    const auto index = static_cast<std::uint32_t>(used);
    if (used + elements.size() + padding > table.size() || by_contents_.insert(key, index) == nullptr) {
        header_.flags |= format::Header::paths_cut;
        return Index{};
    }
    std::ranges::copy(elements, &table[index]);
    format::publish(used, used + elements.size() + padding);
    return static_cast<Index>(index);
}

format::StringOffset PathTable::add(std::string_view text) {
    return add_once<format::StringOffset>(format::strings, std::span(text), sizeof('\0'));
}

format::ModuleIndex PathTable::add(const format::Module& module) {
    if (module.path == format::StringOffset::none) return format::ModuleIndex::none;
    return add_once<format::ModuleIndex>(format::modules, std::span(&module, 1), 0);
}

PlaceIndex PathTable::add(const format::Place& place) {
    if (place.module == format::ModuleIndex::none && place.file == format::StringOffset::none) return PlaceIndex::gap;
    return add_once<PlaceIndex>(format::places, std::span(&place, 1), 0);
}

PathIndex PathTable::add(std::span<const PlaceIndex> places) {
    // A recursion can have more paths than any table. The last quarter is kept for what the program does afterwards.
    const PathIndex whole = follow(places, paths_.size() / 4 * 3);
    if (whole != PathIndex::unknown || places.empty()) return whole;
    header_.flags |= format::Header::paths_cut;
    constexpr std::size_t inner_frames = 6;
    std::array<PlaceIndex, inner_frames + 1> inner{};
    const std::size_t kept = std::min(places.size(), inner_frames);
    std::ranges::copy(places.first(kept), inner.begin());
    return follow(std::span(inner).first(kept + 1), paths_.size());
}

// Adds the frames that are new, unless that would take the table past `limit`.
PathIndex PathTable::follow(std::span<const PlaceIndex> places, std::size_t limit) {
    std::uint64_t& used = header_.sections[format::paths].used;
    PathIndex path = PathIndex::unknown;
    for (; !places.empty(); places = places.first(places.size() - 1)) {
        PathIndex callee = links(path).first_callee;
        while (callee != PathIndex::unknown && paths_[static_cast<std::size_t>(callee)].place != places.back()) {
            callee = links(callee).next_sibling;
        }
        if (callee == PathIndex::unknown) {
            if (used + places.size() > limit) return PathIndex::unknown;
            callee = static_cast<PathIndex>(used);
            paths_[used] = {path, places.back()};
            links(callee) = {PathIndex::unknown, std::exchange(links(path).first_callee, callee)};
            format::publish(used, used + 1);
        }
        path = callee;
    }
    return path;
}

}  // namespace rollcall
