// A place in the user's code.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rollcall::model {

// Names the way by which a call was reached, in `Paths`. It means the same on every rank.
enum class PathId : std::uint32_t { unknown };

// Whose code a frame is. An installed package, or code without lines, is the user's only if nothing else on a path is.
enum class Owner : std::uint8_t { user, unknown, library };

inline constexpr int excerpt_context = 3;

// One frame of a path. Without debug information there is no file or line, only a function and a module.
struct Site {
    std::string file;
    int line = 0;
    std::string function;
    std::string module;
    std::uint64_t offset = 0;
    std::string called;      // what this line calls on the way to MPI or HDF5, where that is known
    std::string source;      // the text of the line, if its file can be read
    bool in_branch = false;  // the line is indented under an `if` or the like
    int loop = 0;            // the line of the innermost loop that it is indented under, if any
    bool installed = false;  // its module came from a package manager
    Owner owner = Owner::user;
    // Up to `excerpt_context` lines of source on either side of its own, and that one.
    std::shared_ptr<const std::vector<std::string>> excerpt;
    // The path that it was taken from, and its place there. They go wherever the site is copied to.
    PathId path = PathId::unknown;
    std::size_t depth = 0;
    std::shared_ptr<const std::vector<Site>> frames;  // of that path; null in those frames themselves

    [[nodiscard]] bool is_python() const { return module.empty(); }
    // "solver.c:18", or "solver::step in libsolver.so".
    [[nodiscard]] std::string words() const;
    // The same, and what it calls on the way to MPI or HDF5: "model.f90:21 > print_mass > par_sum (par.f90:9)".
    [[nodiscard]] std::string trail() const;
    // The user's lines that led here, innermost first.
    [[nodiscard]] std::vector<Site> callers() const;
    // The function as its source spells it, without types.
    [[nodiscard]] std::string name() const;
    // The same line, by whatever path.
    bool operator==(const Site& other) const {
        return file == other.file && line == other.line && (line != 0 || function == other.function);
    }
};

std::string_view base_name(std::string_view path);

}  // namespace rollcall::model
