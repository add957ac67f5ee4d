// Call paths as the log holds them: a tree of places in the code, which grows from the outermost frames inwards.
#pragma once

#include <array>
#include <cstdint>

#include "format/hash.h"

namespace rollcall::format {

// Each indexes one of this process's tables, whose entry 0 stands for nothing.
enum class PathIndex : std::uint32_t { unknown };
enum class PlaceIndex : std::uint32_t { gap };  // frames that could not be read, or were left out
enum class ModuleIndex : std::uint32_t { none };
enum class StringOffset : std::uint32_t { none };

// A path is its innermost frame, and the path that called it. That always comes earlier in the table.
struct Path {
    PathIndex caller = PathIndex::unknown;
    PlaceIndex place = PlaceIndex::gap;
};

// A return address in a module, or without a module a line of Python. Both are the same on every rank of a program.
struct Place {
    std::uint64_t offset = 0;
    ModuleIndex module = ModuleIndex::none;
    StringOffset file = StringOffset::none;
    StringOffset function = StringOffset::none;
    std::uint32_t line = 0;
    // The expression that is being evaluated, in bytes of the line. It ends at 0 if it goes on to another.
    std::uint16_t first_column = 0;
    std::uint16_t end_column = 0;
    std::uint32_t unused = 0;
};
static_assert(sizeof(Place) == 32);

// The build id, or else the stamp, tells whether the file has been rebuilt since.
struct Module {
    StringOffset path = StringOffset::none;
    std::uint32_t stamp = 0;
    std::uint8_t build_id_size = 0;
    std::array<std::uint8_t, 39> build_id{};
};
static_assert(sizeof(Module) == 48);

constexpr std::uint32_t module_stamp(std::int64_t size, std::int64_t modified) {
    return static_cast<std::uint32_t>(mix(size, modified));
}

}  // namespace rollcall::format
