// Knows the words for a condition in C, C++, Fortran and Python.
#include "model/conditions.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/parting.h"

namespace rollcall::model {
namespace {

bool is_conditional(const Site& frame) {
    const std::string_view line = frame.source;
    const std::string_view callee = std::string_view(frame.called).substr(frame.called.find_last_of(":.") + 1);
    // A condition among the arguments does not decide whether the call is made.
    const std::string_view before = line.substr(0, callee.empty() ? line.find("MPI_") : line.find(callee));
    const auto has = [before](std::string_view sign) { return before.find(sign) != std::string_view::npos; };
    return frame.in_branch || has_word(line, {"if"}) || has_word(before, {"else", "case", "and", "or"}) || has("&&") ||
           has("||") || has("?");
}

}  // namespace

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

std::vector<Site> deciding_lines(const Paths& paths, const Site& site, std::span<const Site> others) {
    std::optional<std::size_t> parted;
    for (const Site& other : others) {
        const std::optional<std::size_t> depth = parting_depth(paths, other.path, site.path);
        if (depth) parted = std::min(*depth, parted.value_or(*depth));
    }
    const std::vector<Site>& frames = paths.frames(site.path);
    // A wrapper that the others went through as well did not turn them away.
    const auto decides = [&](std::size_t depth) {
        const auto has_it = [&](const Site& other) {
            return std::ranges::find(paths.frames(other.path), frames[depth]) != paths.frames(other.path).end();
        };
        return frames[depth].owner == Owner::user && is_conditional(frames[depth]) &&
               !(parted && std::ranges::any_of(others, has_it));
    };
    std::vector<Site> inner;
    for (std::size_t depth = site.depth; depth < paths.stages(site.path).size(); ++depth) {
        if (decides(depth)) inner.push_back(paths.site_at(site.path, depth));
    }
    std::vector<Site> outer;
    for (std::size_t depth = site.depth; depth-- > parted.value_or(0);) {
        if (decides(depth)) outer.push_back(paths.site_at(site.path, depth));
    }
    // Where the paths part is evidence for the site. Without that, the nearest condition is the best guess.
    if (inner.empty() && !parted && !outer.empty()) return {outer.front()};
    if (inner.empty() || inner.front() != site) inner.insert(inner.begin() + (inner.empty() ? 0 : 1), site);
    inner.insert(inner.end(), outer.begin(), parted ? outer.end() : outer.begin());
    return inner;
}

}  // namespace rollcall::model
