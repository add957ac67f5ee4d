// Compare-and-swap by rename.
#include "load/shared_value.h"

#include <cstdio>
#include <cstdlib>

namespace rollcall::load {

void SharedValue::create(const std::string& first) const {
    if (read()) return;
    // It is filled aside, and a folder cannot be renamed over one that holds a file. So there are never two values.
    std::string aside = folder_.path().string() + ".XXXXXX";
    int error = mkdtemp(aside.data()) != nullptr ? 0 : errno;
    if (error == 0) {
        SharedFolder(aside).create_once(first);
        if (std::rename(aside.c_str(), folder_.path().c_str()) == 0) return;
        error = errno;
        std::error_code ignored;
        fs::remove_all(aside, ignored);
    }
    if (error != ENOTEMPTY && error != EEXIST)
        throw std::system_error(error, std::generic_category(),
                                "cannot write " + folder_.path().parent_path().string());
}

std::optional<std::string> SharedValue::read() const {
    // A listing that meets a rename may show both names, or neither.
    constexpr int most_attempts = 16;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        const std::vector<fs::path> names = folder_.entries();
        if (names.size() == 1) return names.front().filename();
        if (!folder_.has(".")) break;
    }
    return std::nullopt;
}

bool SharedValue::replace(const std::string& from, const std::string& to) const {
    return std::rename((folder_.path() / from).c_str(), (folder_.path() / to).c_str()) == 0;
}

}  // namespace rollcall::load
