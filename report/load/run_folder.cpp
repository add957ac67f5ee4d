// The files of a run's folder. Each is opened afresh to be read, which is when NFS checks its cache.
#include "load/run_folder.h"

#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/small_file.h"

namespace rollcall::load {
namespace {

constexpr const char* call_name = "call";
constexpr const char* started_name = "started";
constexpr std::string_view clean_mark = "clean\n";
constexpr std::size_t clean_runs_kept = 5;
constexpr auto longest_wait = std::chrono::milliseconds(2000);

// Never through a link, which someone else may have left in a shared folder.
Descriptor open_to_write(const fs::path& path, int flags) {
    return Descriptor(
        open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | flags, S_IRUSR | S_IWUSR));
}

bool write_all(const Descriptor& file, std::string_view contents) {
    while (file && !contents.empty()) {
        const ssize_t written = ::write(file.get(), contents.data(), contents.size());
        if (written <= 0) return false;
        contents.remove_prefix(written);
    }
    return static_cast<bool>(file);
}

[[noreturn]] void fail(const fs::path& path, int error = errno) {
    throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

// Rewritten in place at one length, so that a reader never finds it empty.
std::string call_text(const RollCall& call) {
    return fmt::format("{}{:20}\n", static_cast<char>(call.order), call.number);
}

bool is_own_folder(const fs::path& path) {
    struct stat status{};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code ignored;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, ignored); entry != fs::directory_iterator(); entry.increment(ignored))
        paths.push_back(entry->path());
    std::ranges::sort(paths);
    return paths;
}

// The latest first.
std::vector<RunFolder> runs_in(const fs::path& folder) {
    std::vector<std::pair<fs::file_time_type, fs::path>> found;
    for (const fs::path& path : entries_of(folder)) {
        std::error_code missing;
        const auto started = fs::last_write_time(path / started_name, missing);
        if (!missing) found.emplace_back(started, path);
    }
    std::ranges::sort(found, std::greater());
    std::vector<RunFolder> runs;
    runs.reserve(found.size());
    for (const auto& [started, path] : found) runs.emplace_back(path);
    return runs;
}

}  // namespace

RunFolder RunFolder::find(const fs::path& path) {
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

bool RunFolder::exists() const { return has(started_name); }

void RunFolder::create() const {
    std::error_code error;
    fs::create_directories(path_.parent_path(), error);
    if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail(path_, error ? error.value() : errno);
    if (!is_own_folder(path_)) fail(path_, EACCES);
    // The call is there from the start: NFS remembers for a while that a file is missing, and a disk may fill up.
    if (const Descriptor call = open_to_write(path_ / call_name, O_EXCL); call && !write_all(call, call_text({}))) {
        const int full = errno;
        remove(call_name);
        rmdir(path_.c_str());
        fail(path_, full);
    }
    if (!open_to_write(path_ / started_name, 0)) fail(path_);
}

RollCall RunFolder::current_call() const {
    const std::string text = read(call_name);
    if (text.size() < 2) return {.order = Order::missing};
    return {std::strtoull(&text[1], nullptr, 10), static_cast<Order>(text[0])};
}

RollCall RunFolder::post(Order order) const {
    const RollCall before = current_call();
    if (before.ends_job()) return before;
    const RollCall call{before.number + (order == Order::abort ? 0 : 1), order};
    return write_all(open_to_write(path_ / call_name, 0), call_text(call)) ? call : before;
}

void RunFolder::announce(const Node& node) const {
    write(node.name + ".node", node.host + "\n" + node.local_folder.string());
}

bool RunFolder::knows(const Node& node) const { return has(node.name + ".node"); }

void RunFolder::withdraw(const Node& node) const { remove(node.name + ".node"); }

std::vector<Node> RunFolder::nodes() const {
    std::vector<Node> nodes;
    for (const fs::path& path : entries_of(path_)) {
        const std::string text = path.extension() == ".node" ? read(path.filename()) : "";
        const std::size_t line = text.find('\n');
        if (line != std::string::npos) nodes.push_back({path.stem(), text.substr(0, line), text.substr(line + 1)});
    }
    return nodes;
}

bool RunFolder::has_answered(const Node& node, const RollCall& call) const {
    const Descriptor file(open(log_of(node.name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    format::SnapshotPrefix prefix;
    return ::read(file.get(), &prefix, sizeof(prefix)) == sizeof(prefix) &&
           (prefix.final != 0 || prefix.answers >= call.number);
}

std::vector<Node> RunFolder::await(std::vector<Node> nodes, const RollCall& call,
                                   const std::function<void()>& pause) const {
    // The wait starts again with each answer: a busy file system is slow, but a frozen host is silent.
    for (auto deadline = std::chrono::steady_clock::now() + longest_wait;; pause()) {
        // Listing the folder makes NFS notice files that were renamed into it.
        entries_of(path_);
        const auto now = std::chrono::steady_clock::now();
        if (std::erase_if(nodes, [&](const Node& node) { return has_answered(node, call); }) > 0)
            deadline = std::max(deadline, now + longest_wait / 2);
        if (nodes.empty() || now > deadline) return nodes;
    }
}

void RunFolder::write(const fs::path& name, std::string_view contents) const {
    const fs::path partial = path_ / fmt::format("{}.{}.part", name.string(), getpid());
    if (write_all(open_to_write(partial, O_TRUNC), contents) && rename(partial.c_str(), (path_ / name).c_str()) == 0)
        return;
    const int error = errno;
    unlink(partial.c_str());
    fail(path_, error);
}

void RunFolder::append(const fs::path& name, std::string_view contents) const {
    if (!write_all(open_to_write(path_ / name, O_APPEND), contents)) fail(path_);
}

bool RunFolder::create_once(const fs::path& name, std::string_view contents) const {
    const Descriptor file = open_to_write(path_ / name, O_EXCL);
    if (!file && errno != EEXIST) fail(path_);
    write_all(file, contents);
    return static_cast<bool>(file);
}

std::string RunFolder::read(const fs::path& name) const { return read_small_file(path_ / name); }

bool RunFolder::has(const fs::path& name) const { return access((path_ / name).c_str(), F_OK) == 0; }

bool RunFolder::remove(const fs::path& name) const { return unlink((path_ / name).c_str()) == 0; }

void RunFolder::copy_finished_logs(const RunFolder& from) const {
    for (const fs::path& path : entries_of(from.path())) {
        std::error_code ignored;
        if (path.extension() == ".log" && from.has_answered({.name = path.stem()}, {.number = UINT64_MAX}))
            fs::copy_file(path, path_ / path.filename(), ignored);
    }
}

void RunFolder::close(bool clean) const {
    write(ended, clean ? clean_mark : "findings\n");
    std::size_t seen = 0;
    for (const RunFolder& run : runs_in(path_.parent_path())) {
        std::error_code ignored;
        if (is_own_folder(run.path()) && run.read(ended) == clean_mark && ++seen > clean_runs_kept)
            fs::remove_all(run.path(), ignored);
    }
}

}  // namespace rollcall::load
