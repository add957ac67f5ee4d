// Knows the words for a condition in C, C++, Fortran and Python.
#include "model/conditions.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/parting.h"

namespace rollcall::model {
bool is_conditional(const Site& frame) {
    const std::string_view line = frame.source;
    const std::string_view callee = std::string_view(frame.called).substr(frame.called.find_last_of(":.") + 1);
    // A condition among the arguments does not decide whether the call is made.
    const std::string_view before = line.substr(0, callee.empty() ? line.find("MPI_") : line.find(callee));
    const auto has = [before](std::string_view sign) { return before.find(sign) != std::string_view::npos; };
    return frame.in_branch || has_word(line, {"if"}) || has_word(before, {"else", "case", "and", "or"}) || has("&&") ||
           has("||") || has("?");
}

bool has_word(std::string_view text, std::initializer_list<std::string_view> words) {
    std::string word;
    for (const unsigned char letter : std::string(text) + ' ') {
        if (std::isalnum(letter) != 0 || letter == '_') {
            word += static_cast<char>(std::tolower(letter));
        } else if (const std::string ended = std::exchange(word, {}); std::ranges::find(words, ended) != words.end()) {
            return true;
        }
    }
    return false;
}

std::vector<Site> conditional_frames(const Paths& paths, const Site& site, std::span<const Site> others) {
    const std::vector<Site>& frames = paths.frames(site.path);
    const auto has_own_route = [&](const Site& other) {
        return parting_depth(paths, other.path, site.path).has_value();
    };
    const bool parted = std::ranges::any_of(others, has_own_route);
    std::vector<Site> found;
    for (std::size_t depth = parted ? site.depth : 0; depth < paths.stages(site.path).size(); ++depth) {
        // A wrapper that the others went through as well did not turn them away.
        const bool shared =
            parted && std::ranges::any_of(others, [&](const Site& other) {
                return std::ranges::find(paths.frames(other.path), frames[depth]) != paths.frames(other.path).end();
            });
        if (!shared && frames[depth].owner == Owner::user && is_conditional(frames[depth])) {
            found.push_back(paths.site_at(site.path, depth));
        }
    }
    // Where the paths part is evidence. Without it, the nearest condition is the best guess.
    if (!parted) std::ranges::reverse(found);
    return found;
}

}  // namespace rollcall::model
