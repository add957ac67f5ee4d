// Looks for a library's own texts in the few modules whose imports suggest it.
#include "paths/unseen.h"

#include <algorithm>
#include <cstdlib>

#include "common/static_libraries.h"
#include "loader/dynamic_section.h"

namespace rollcall {
namespace {

bool holds(const Module& module, const StaticLibrary& library) {
    const bool is_program = module.loaded_name.empty();
    const auto imports = [&](std::string_view name) { return !name.empty() && mentions(module, name); };
    if (!imports(library.rare_import) && !(is_program && imports(library.common_import))) return false;
    if ((!is_program && defines(module, library.landmark)) || !imports_of(module, library.prefix).empty()) return false;
    return std::ranges::all_of(library.texts, [&](std::string_view text) { return has_text(module, text); });
}

// The connector finds HDF5 in a program that exports it. An HDF5 that cannot load it does not start.
bool connector_serves(const Module& module) {
    const char* connector = std::getenv("HDF5_VOL_CONNECTOR");
    return connector != nullptr && std::string_view(connector).starts_with("rollcall") &&
           defines(module, "H5Dwrite_multi");
}

}  // namespace

void note_unseen(Recorder& recorder, format::Unseen library, const Module& module) {
    const std::string path = module.path();
    const Held held = recorder.hold();
    held->header.unseen.at(static_cast<std::size_t>(library)) = held->paths.add(path);
}

void note_static_libraries(Recorder& recorder, const Module& module) {
    // We hold every one of those texts.
    if (module.bias == bias_of_code(reinterpret_cast<std::uintptr_t>(&holds))) return;
    for (const StaticLibrary& library : static_libraries) {
        if (library.which == format::Unseen::hdf5 && connector_serves(module)) continue;
        if (holds(module, library)) note_unseen(recorder, library.which, module);
    }
}

}  // namespace rollcall
