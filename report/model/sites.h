// A place in the user's code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rollcall::model {

// Names the way by which a call was reached, in `Paths`. It means the same on every rank.
enum class PathId : std::uint32_t { unknown };

// Without debug information there is no file or line, only a function and a module.
struct Site {
    std::string file;
    int line = 0;
    std::string function;
    std::string module;
    PathId path = PathId::unknown;  // that it was taken from; it goes wherever the site is copied to

    [[nodiscard]] bool is_python() const { return module.empty(); }
    // "solver.c:18", or "solver::step in libsolver.so".
    [[nodiscard]] std::string words() const;
    // The same line, by whatever path.
    bool operator==(const Site& other) const {
        return file == other.file && line == other.line && (line != 0 || function == other.function);
    }
};

std::string_view base_name(std::string_view path);

}  // namespace rollcall::model
