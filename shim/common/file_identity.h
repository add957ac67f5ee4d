// Lets ranks that spell one file's name differently still agree.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <string>

#include "common/saved_errno.h"
#include "format/hash.h"

namespace rollcall {

inline std::uint64_t inode_of(const std::string& path) {
    const SavedErrno saved;
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

// Two names are one file if any of the three is equal.
struct FileIdentity {
    explicit FileIdentity(std::string_view name) {
        // ROMIO lets a name start with its file system, as in "lustre:/scratch/out".
        if (const std::size_t colon = name.find(':'); colon < name.find('/') && inode_of(std::string(name)) == 0) {
            name.remove_prefix(colon + 1);
        }
        while (name.starts_with("./")) name.remove_prefix(2);
        const SavedErrno saved;
        std::array<char, PATH_MAX> directory{};
        if (!name.starts_with('/') && getcwd(directory.data(), directory.size()) != nullptr) {
            path = std::string(directory.data()) + "/";
        }
        path += name;
        const std::size_t leaf = path.rfind('/') + 1;
        place = hash_text(std::string_view(path).substr(leaf), inode_of(path.substr(0, leaf)));
        inode = inode_of(path);
    }

    std::string path;
    std::uint64_t place = 0;  // its folder and its name there, which exist before the file does
    std::uint64_t inode = 0;
};

}  // namespace rollcall
