// Interns paths and resolves them on demand.
#include "model/paths.h"

#include "format/hash.h"

namespace rollcall::model {

PathId Paths::native(std::string_view module, std::uint32_t stamp, std::uint64_t return_address) {
    const auto [found, added] =
        by_hash_.try_emplace(hash_text(module, mix(stamp, return_address)), static_cast<PathId>(frames_.size()));
    if (added) frames_.push_back({CodeAddress{std::string(module), stamp, return_address}, std::nullopt});
    return found->second;
}

PathId Paths::python(std::string_view file, std::string_view function, int line) {
    const auto [found, added] = by_hash_.try_emplace(hash_text(file, line), static_cast<PathId>(frames_.size()));
    if (added)
        frames_.push_back({std::nullopt, Site{std::string(file), line, std::string(function), {}, found->second}});
    return found->second;
}

const std::optional<Site>& Paths::site(PathId path) const {
    Frame& frame = frames_[static_cast<std::size_t>(path)];
    if (frame.unresolved) {
        frame.site = resolver_(*frame.unresolved);
        if (frame.site) frame.site->path = path;
        frame.unresolved.reset();
    }
    return frame.site;
}

}  // namespace rollcall::model
