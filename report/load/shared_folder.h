// Safe access to the files of a folder that other hosts read at the same time, and that other users may have reached.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rollcall::load {

namespace fs = std::filesystem;

// Whatever writes throws std::system_error on failure.
class SharedFolder {
  public:
    explicit SharedFolder(fs::path path) : path_(std::move(path)) {}

    [[nodiscard]] const fs::path& path() const { return path_; }
    // For its owner only. It may be there already.
    void make() const;
    // Neither a link nor someone else's.
    [[nodiscard]] bool is_own() const;
    // In order of name.
    [[nodiscard]] std::vector<fs::path> entries() const;

    // Whole or not at all, as other hosts may be reading.
    void write(const fs::path& name, std::string_view contents) const;
    void append(const fs::path& name, std::string_view contents) const;
    // False if it is there already.
    bool create_once(const fs::path& name, std::string_view contents = {}) const;
    [[nodiscard]] std::string read(const fs::path& name) const;
    [[nodiscard]] bool has(const fs::path& name) const;
    bool remove(const fs::path& name) const;

  private:
    fs::path path_;
};

}  // namespace rollcall::load
