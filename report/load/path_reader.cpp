// Each of these tables points only into those before it, and a path only to earlier paths.
#include "load/path_reader.h"

#include <charconv>
#include <ranges>

namespace rollcall::load {
namespace {

// Entry 0 stands in for an index that is out of range.
template <class T, class Index>
T entry_at(const std::vector<T>& table, Index index) {
    const auto at = static_cast<std::size_t>(index);
    return at < table.size() ? table[at] : T{};
}

std::vector<const model::Module*> read_modules(const Sections& summary, model::Paths& paths) {
    std::vector<const model::Module*> modules;
    for (const format::Module& module : summary.rows<format::Module>(format::modules)) {
        const auto id =
            std::span(module.build_id).first(std::min<std::size_t>(module.build_id_size, module.build_id.size()));
        modules.push_back(
            paths.module(string_at(summary, module.path), module.stamp, std::string(id.begin(), id.end())));
    }
    return modules;
}

// A stack names a module by the kernel's path and its stamp. The process's own table may have its build id, which tells
// a rebuilt file more surely.
const model::Module& module_of_frame(std::string_view file, std::uint32_t stamp,
                                     const std::vector<const model::Module*>& known, model::Paths& paths) {
    const auto namesake = std::ranges::find_if(
        known, [&](const model::Module* module) { return model::base_name(module->path) == model::base_name(file); });
    if (namesake == known.end()) return *paths.module(file, stamp, {});
    return *paths.module(file, (*namesake)->stamp, (*namesake)->build_id);
}

// Innermost first.
std::vector<model::PlaceId> places_in_stack(std::string_view text, const std::vector<const model::Module*>& modules,
                                            model::Paths& paths) {
    std::vector<model::PlaceId> places;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        const std::size_t first_tab = line.find('\t');
        if (first_tab == std::string_view::npos) continue;
        std::uint64_t number = 0;
        const char* after = std::from_chars(line.data() + first_tab + 1, line.end(), number).ptr;
        const std::string_view file = line.substr(0, first_tab);
        if (after != line.end() && *after != ':') {
            places.push_back(paths.python(file, {after + 1, line.end()}, static_cast<int>(number), {}));
            continue;
        }
        std::uint32_t stamp = 0;
        if (after != line.end()) std::from_chars(after + 1, line.end(), stamp);
        places.push_back(paths.native(module_of_frame(file, stamp, modules, paths), number));
    }
    return places;
}

}  // namespace

std::string_view string_at(const Sections& summary, format::StringOffset offset) {
    const std::string_view strings = summary.text(format::strings);
    const std::string_view rest = strings.substr(std::min(static_cast<std::size_t>(offset), strings.size()), 4096);
    return rest.substr(0, rest.find('\0'));
}

std::vector<model::PathId> read_paths(const format::Header& header, const Sections& summary, model::Paths& paths) {
    const auto string = [&](format::StringOffset offset) { return string_at(summary, offset); };
    paths.name_libraries(string(header.libraries));

    const std::vector<const model::Module*> modules = read_modules(summary, paths);
    std::vector<model::PlaceId> places;
    for (const format::Place& place : summary.rows<format::Place>(format::places)) {
        const model::Module* module = entry_at(modules, place.module);
        if (place.module != format::ModuleIndex::none && module != nullptr) {
            places.push_back(paths.native(*module, place.offset));
        } else if (place.file != format::StringOffset::none) {
            places.push_back(paths.python(string(place.file), string(place.function), static_cast<int>(place.line),
                                          {place.first_column, place.end_column}));
        } else {
            places.push_back(model::PlaceId::gap);
        }
    }
    std::vector<model::PathId> by_index;
    for (const format::Path& path : summary.rows<format::Path>(format::paths)) {
        by_index.push_back(by_index.empty()
                               ? model::PathId::unknown
                               : paths.extend(entry_at(by_index, path.caller), entry_at(places, path.place)));
    }
    return by_index;
}

std::vector<model::PathId> read_stack(const Sections& summary, model::Paths& paths) {
    std::vector<model::PathId> frames;
    for (const model::PlaceId place : places_in_stack(summary.text(format::stack), read_modules(summary, paths), paths))
        frames.push_back(paths.extend(model::PathId::unknown, place));
    return frames;
}

std::vector<model::PathId> read_late_stacks(const Sections& summary, model::Paths& paths) {
    std::vector<model::PathId> stacks;
    std::string_view rest = summary.text(format::late_stacks);
    if (rest.empty()) return stacks;
    const std::vector<const model::Module*> modules = read_modules(summary, paths);
    for (std::size_t end = 0; (end = rest.find("\n\n")) != std::string_view::npos; rest.remove_prefix(end + 2)) {
        const std::vector<model::PlaceId> places = places_in_stack(rest.substr(0, end), modules, paths);
        model::PathId& path = stacks.emplace_back(model::PathId::unknown);
        for (const model::PlaceId place : places | std::views::reverse) path = paths.extend(path, place);
    }
    return stacks;
}

}  // namespace rollcall::load
