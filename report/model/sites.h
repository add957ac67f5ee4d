// Places in the user's code. Each is stored once, however many ranks name it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

namespace rollcall::model {

// Without debug information there is no file or line, only a function and a module.
struct Site {
    std::string file;
    int line = 0;
    std::string function;
    std::string module;

    [[nodiscard]] bool is_python() const { return module.empty(); }
    // "solver.c:18", or "solver::step in libsolver.so".
    [[nodiscard]] std::string words() const;
    bool operator==(const Site& other) const {
        return file == other.file && line == other.line && (line != 0 || function == other.function);
    }
};

enum class SiteId : std::uint32_t { unknown };

struct CodeAddress {
    std::string module;
    std::uint32_t stamp = 0;  // 0 if not known
    std::uint64_t return_address = 0;
};

class Sites {
  public:
    using Resolver = std::function<std::optional<Site>(const CodeAddress&)>;

    explicit Sites(Resolver resolver) : resolver_(std::move(resolver)), entries_(1) {}

    SiteId native(std::string_view module, std::uint32_t stamp, std::uint64_t return_address);
    SiteId python(std::string_view file, std::string_view function, int line);

    // Debug information is read only for the sites that are asked for.
    const std::optional<Site>& operator[](SiteId id) const;
    // Two return addresses can be one line.
    [[nodiscard]] bool same_line(SiteId a, SiteId b) const { return a == b || (*this)[a] == (*this)[b]; }

  private:
    struct Entry {
        std::optional<CodeAddress> unresolved;
        std::optional<Site> site;
    };

    Resolver resolver_;
    mutable std::deque<Entry> entries_;
    std::unordered_map<std::uint64_t, SiteId> by_hash_;
};

std::string_view base_name(std::string_view path);

}  // namespace rollcall::model
