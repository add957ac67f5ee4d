// The paths by which a run's calls were reached. Each is stored once, however many ranks name it. A path is one frame.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "model/sites.h"

namespace rollcall::model {

struct CodeAddress {
    std::string module;
    std::uint32_t stamp = 0;  // 0 if not known
    std::uint64_t return_address = 0;
};

class Paths {
  public:
    using Resolver = std::function<std::optional<Site>(const CodeAddress&)>;

    explicit Paths(Resolver resolver) : resolver_(std::move(resolver)), frames_(1) {}

    PathId native(std::string_view module, std::uint32_t stamp, std::uint64_t return_address);
    PathId python(std::string_view file, std::string_view function, int line);

    // The line to show for a path. Debug information is read only for those that are asked for.
    [[nodiscard]] const std::optional<Site>& site(PathId path) const;
    // Two return addresses can be one line.
    [[nodiscard]] bool same_line(PathId a, PathId b) const { return a == b || site(a) == site(b); }

  private:
    struct Frame {
        std::optional<CodeAddress> unresolved;
        std::optional<Site> site;
    };

    Resolver resolver_;
    mutable std::deque<Frame> frames_;
    std::unordered_map<std::uint64_t, PathId> by_hash_;
};

}  // namespace rollcall::model
