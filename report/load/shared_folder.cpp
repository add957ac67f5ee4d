// Each file is opened afresh to be read, which is when NFS checks its cache.
#include "load/shared_folder.h"

#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/small_file.h"

namespace rollcall::load {
namespace {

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

bool is_own_folder(const struct stat& status) { return S_ISDIR(status.st_mode) && status.st_uid == geteuid(); }

[[noreturn]] void fail(const fs::path& path, int error = errno) {
    throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

void SharedFolder::make() const {
    std::error_code error;
    fs::create_directories(path_.parent_path(), error);
    if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail(path_, error ? error.value() : errno);
    // Another host may remove it at any moment, and make it again, so there is one look.
    struct stat status{};
    if (lstat(path_.c_str(), &status) != 0) fail(path_);
    if (!is_own_folder(status)) fail(path_, EACCES);
}

bool SharedFolder::is_own() const {
    struct stat status{};
    return lstat(path_.c_str(), &status) == 0 && is_own_folder(status);
}

std::vector<fs::path> SharedFolder::entries() const {
    std::error_code ignored;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(path_, ignored); entry != fs::directory_iterator(); entry.increment(ignored))
        paths.push_back(entry->path());
    std::ranges::sort(paths);
    return paths;
}

void SharedFolder::write(const fs::path& name, std::string_view contents) const {
    const fs::path partial = path_ / fmt::format("{}.{}.part", name.string(), getpid());
    if (write_all(open_to_write(partial, O_TRUNC), contents) && rename(partial.c_str(), (path_ / name).c_str()) == 0)
        return;
    const int error = errno;
    unlink(partial.c_str());
    fail(path_, error);
}

void SharedFolder::append(const fs::path& name, std::string_view contents) const {
    if (!write_all(open_to_write(path_ / name, O_APPEND), contents)) fail(path_);
}

bool SharedFolder::create_once(const fs::path& name, std::string_view contents) const {
    const Descriptor file = open_to_write(path_ / name, O_EXCL);
    if (!file && errno == EEXIST) return false;
    if (write_all(file, contents)) return true;
    const int error = errno;
    if (file) remove(name);
    fail(path_, error);
}

std::string SharedFolder::read(const fs::path& name) const { return read_small_file(path_ / name); }

bool SharedFolder::has(const fs::path& name) const { return access((path_ / name).c_str(), F_OK) == 0; }

bool SharedFolder::remove(const fs::path& name) const { return unlink((path_ / name).c_str()) == 0; }

}  // namespace rollcall::load
