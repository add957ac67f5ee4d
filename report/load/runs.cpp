// Orders runs by when they started. A run with findings is never removed.
#include "load/runs.h"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>

#include "format/settings.h"

namespace rollcall::load {
namespace {

constexpr std::string_view clean_mark = "clean\n";
constexpr std::size_t clean_runs_kept = 5;

// The latest first.
std::vector<RunFolder> runs_in(const fs::path& folder) {
    std::vector<std::pair<fs::file_time_type, fs::path>> found;
    for (const fs::path& path : SharedFolder(folder).entries()) {
        std::error_code missing;
        const auto started = fs::last_write_time(path / RunFolder::started, missing);
        if (!missing) found.emplace_back(started, path);
    }
    std::ranges::sort(found, std::greater());
    std::vector<RunFolder> runs;
    runs.reserve(found.size());
    for (const auto& [started, path] : found) runs.emplace_back(path);
    return runs;
}

}  // namespace

RunFolder find_run(const fs::path& path) {
    std::error_code error;
    const fs::directory_iterator readable(path, error);
    if (error) throw std::runtime_error(fmt::format("cannot read the folder {}: {}", path.string(), error.message()));
    if (RunFolder run(path); run.exists()) return run;
    const std::vector<RunFolder> runs = runs_in(path);
    if (runs.empty())
        throw std::runtime_error(
            fmt::format("there is no run in {}; give the folder that --dir or ROLLCALL_DIR named", path.string()));
    return runs.front();
}

void close_run(const RunFolder& run, bool clean) {
    run.write(RunFolder::ended, clean ? clean_mark : "findings\n");
    std::size_t seen = 0;
    for (const RunFolder& other : runs_in(run.path().parent_path())) {
        std::error_code ignored;
        if (other.is_own() && other.read(RunFolder::ended) == clean_mark && ++seen > clean_runs_kept)
            fs::remove_all(other.path(), ignored);
    }
}

void remove_run(const RunFolder& run) {
    std::error_code ignored;
    if (run.is_own()) fs::remove_all(run.path(), ignored);
}

}  // namespace rollcall::load
