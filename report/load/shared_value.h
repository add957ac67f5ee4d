// A short text that several hosts change at once, with no lock for a stopped or dead one to keep.
#pragma once

#include <optional>

#include "load/shared_folder.h"

namespace rollcall::load {

// The value is the name of the only file in a folder. Renaming a file succeeds for one caller only, on NFS too.
class SharedValue {
  public:
    explicit SharedValue(fs::path path) : folder_(std::move(path)) {}

    // Leaves a value that is there already. Throws on failure.
    void create(const std::string& first) const;
    [[nodiscard]] std::optional<std::string> read() const;
    // False if the value is no longer `from`, or cannot be written.
    bool replace(const std::string& from, const std::string& to) const;

  private:
    SharedFolder folder_;
};

}  // namespace rollcall::load
