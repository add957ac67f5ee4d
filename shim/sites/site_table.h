// Writes sites and their strings into the log, each once.
#pragma once

#include <string_view>
#include <unordered_map>

#include "recorder/recorder.h"

namespace rollcall {

// Both need the recorder's lock, and give "unknown" when the log is full.
class SiteTable {
  public:
    explicit SiteTable(format::Header& header) : header_(header) {}

    format::SiteIndex native(std::string_view module, std::uint32_t stamp, std::uint64_t offset) {
        return add({format::Site::Kind::native, add(module), 0, stamp, offset});
    }
    format::SiteIndex python(std::string_view file, std::string_view function, int line) {
        return add({format::Site::Kind::python, add(file), add(function), 0, static_cast<std::uint64_t>(line)});
    }

  private:
    format::SiteIndex add(const format::Site& site);
    std::uint32_t add(std::string_view text);

    format::Header& header_;
    std::unordered_map<std::uint64_t, format::SiteIndex> sites_;
    std::unordered_map<std::string_view, std::uint32_t> strings_;
};

}  // namespace rollcall
