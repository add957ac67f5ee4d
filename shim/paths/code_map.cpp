// Learns return addresses and their modules.
#include "paths/code_map.h"

#include <sys/stat.h>

#include <algorithm>

#include "paths/unseen.h"

namespace rollcall {

CodeMap::CodeMap(Recorder& recorder)
    : recorder_(recorder), points_(recorder.header().sections[format::places].capacity) {}

void CodeMap::check_unloads() {
    const std::uint64_t unloads = library_unloads();
    const Held held = recorder_.hold();
    if (std::exchange(unloads_, unloads) == unloads) return;
    points_.clear();
    modules_.clear();
}

std::optional<CodePoint> CodeMap::at(std::uintptr_t return_address) {
    if (const Held held = recorder_.hold(); const CodePoint* known = points_.find(return_address)) return *known;
    const std::optional<std::uintptr_t> bias = bias_of_code(return_address - 1);
    if (!bias) return std::nullopt;
    const KnownModule module = module_of(*bias, return_address - 1);
    CodePoint point{.rule = frame_rule(return_address), .origin = module.origin};

    const Held held = recorder_.hold();
    point.place = held->paths.add(format::Place{.offset = return_address - *bias, .module = module.index});
    if (points_.full()) points_.clear();
    points_.insert(return_address, point);
    return point;
}

CodeMap::KnownModule CodeMap::module_of(std::uintptr_t bias, std::uintptr_t address) {
    if (const Held held = recorder_.hold(); modules_.contains(bias)) return modules_[bias];
    const Module module = module_at(address).value_or(Module{});
    KnownModule known{.origin = origin_of(module)};
    // It may have been loaded since the recorder started.
    if (known.origin == Origin::program && !module.loaded_name.empty()) note_static_libraries(recorder_, module);
    const std::string path = module.path();
    struct stat status{};
    stat(path.c_str(), &status);
    format::Module logged{.stamp = format::module_stamp(status.st_size, status.st_mtime)};
    logged.build_id_size = static_cast<std::uint8_t>(std::min(module.build_id.size(), logged.build_id.size()));
    std::copy_n(module.build_id.begin(), logged.build_id_size, logged.build_id.begin());

    const Held held = recorder_.hold();
    if (known.origin == Origin::program) {
        logged.path = held->paths.add(path);
        known.index = held->paths.add(logged);
    }
    return modules_[bias] = known;
}

}  // namespace rollcall
