// The paths by which a run's calls were reached. Each is stored once, however many ranks name it.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/sites.h"

namespace rollcall::model {

// The build id, or else the stamp, tells whether the file is still the one that ran. Both may be unknown.
struct Module {
    std::string path;
    std::uint32_t stamp = 0;
    std::string build_id;
};

// Of the expression that Python is evaluating, in bytes of its line. `end` is 0 if it goes on to another line.
struct Columns {
    std::uint16_t first = 0;
    std::uint16_t end = 0;
};

// A return address in a module, or without a module a line of Python.
struct CodePlace {
    const Module* module = nullptr;
    std::uint64_t return_address = 0;
    std::string file;
    std::string function;
    int line = 0;
    Columns columns;
};
enum class PlaceId : std::uint32_t { gap };

// Of frames that are outermost first: the innermost of the user's own, or else the innermost that may be theirs.
std::optional<Site> site_among(const std::vector<Site>& frames);

class Paths {
  public:
    // The frames at a place, outermost first. Inlining makes several, and a tail call hides some that the place called
    // next, if there is one, may show.
    using Resolver = std::function<std::vector<Site>(const CodePlace& place, const CodePlace* called)>;

    explicit Paths(Resolver resolver) : resolver_(std::move(resolver)), places_(1), nodes_(1) {}

    const Module* module(std::string_view path, std::uint32_t stamp, const std::string& build_id);
    PlaceId native(const Module& module, std::uint64_t return_address);
    PlaceId python(std::string_view file, std::string_view function, int line, Columns columns);
    PathId extend(PathId caller, PlaceId place);
    // The value of ROLLCALL_LIBRARIES in a job.
    void name_libraries(std::string_view setting);

    // Outermost first, without those of the language's runtime and of MPI's bindings. Debug information is read only
    // for the paths that are asked for.
    [[nodiscard]] const std::vector<Site>& frames(PathId path) const { return *resolved(path).frames; }
    // The line to show for a path.
    [[nodiscard]] const std::optional<Site>& site(PathId path) const { return resolved(path).site; }
    [[nodiscard]] Site site_at(PathId path, std::size_t depth) const;
    // Two paths can end in one line.
    [[nodiscard]] bool same_line(PathId a, PathId b) const { return a == b || site(a) == site(b); }
    // False if frames are missing from it.
    [[nodiscard]] bool is_whole(PathId path) const { return resolved(path).whole; }

    // A hash of the path's lines from the outermost to each frame, as far as its site. What a library does beneath the
    // user's line is its own affair.
    [[nodiscard]] const std::vector<std::uint64_t>& stages(PathId path) const { return resolved(path).stages; }
    [[nodiscard]] bool passes(PathId path, std::uint64_t stage) const {
        return std::ranges::find(stages(path), stage) != stages(path).end();
    }
    // Whether some frame is in a binary whose name starts so.
    [[nodiscard]] bool passes_module(PathId path, std::string_view start) const;
    // The last of them, or 0.
    [[nodiscard]] std::uint64_t route(PathId path) const { return stages(path).empty() ? 0 : stages(path).back(); }
    // Whether the two came by the same lines, for all that is known.
    [[nodiscard]] bool same_route(PathId a, PathId b) const;

    // Asks the resolver about every place in every path, for as long as `go_on` holds.
    void resolve_places(const std::function<bool()>& go_on) const;
    // Each question that the resolver has been asked, with the frames that were kept of its answer.
    void each_resolved(const std::function<void(const CodePlace& place, const CodePlace* called,
                                                const std::vector<Site>&)>& visit) const;

  private:
    struct Node {
        PathId caller = PathId::unknown;
        PlaceId place = PlaceId::gap;
    };
    struct Resolved {
        std::shared_ptr<std::vector<Site>> frames = std::make_shared<std::vector<Site>>();
        std::vector<std::uint64_t> stages;
        std::optional<Site> site;
        bool whole = false;
    };

    const Resolved& resolved(PathId path) const;
    const std::vector<Site>& frames_at(PlaceId place, PlaceId called) const;

    Resolver resolver_;
    std::string libraries_;
    std::unordered_map<std::uint64_t, Module> modules_;
    std::deque<CodePlace> places_;
    std::unordered_map<std::uint64_t, PlaceId> places_by_hash_;
    std::vector<Node> nodes_;
    std::unordered_map<std::uint64_t, PathId> paths_by_node_;
    mutable std::map<std::pair<PlaceId, PlaceId>, std::vector<Site>> frames_at_;
    mutable std::unordered_map<PathId, Resolved> resolved_;
};

}  // namespace rollcall::model
