// Names a site in a few words.
#include "model/sites.h"

namespace rollcall::model {

namespace {

// "mesh::refine" for "void mesh::refine<double>(mesh::Grid<double> const&) [clone .isra.0]", which can fill a screen.
std::string plain_name(const std::string& function) {
    std::string name;
    int depth = 0;
    for (const char letter : function) {
        const int opens = letter == '<' || letter == '(' || letter == '[' ? 1 : 0;
        if (depth + opens == 0) name += letter;
        depth += opens - (letter == '>' || letter == ')' || letter == ']' ? 1 : 0);
    }
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    if (name.ends_with(" const")) name.resize(name.rfind(' '));
    name.erase(0, name.rfind(' ') + 1);
    name.erase(0, name.find_first_not_of(':'));
    if (name.ends_with("::operator")) name += function.find("::operator[]") != std::string::npos ? "[]" : "()";
    // An operator's name may hold a bracket of its own.
    return depth == 0 && !name.empty() ? name : function;
}

}  // namespace

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string Site::name() const {
    if (is_python()) return function;
    std::string name = plain_name(function);
    name = name.substr(0, name.find('.', 1));
    // As gfortran spells a module's procedure, and any other.
    if (const std::size_t mark = name.find("_MOD_"); name.starts_with("__") && mark != std::string::npos) {
        return name.substr(mark + 5);
    }
    if (name.ends_with('_') && !name.ends_with("__")) name.pop_back();
    return name;
}

std::string Site::words() const {
    if (line != 0 || is_python()) return std::string(base_name(file)) + ":" + std::to_string(line);
    return (function.empty() ? "" : name() + " in ") + std::string(base_name(module));
}

std::string Site::trail() const {
    constexpr std::size_t most_names = 3;
    std::string text = words();
    if (!frames) return text;
    // The user's own functions, and the first of a library's.
    std::size_t last = depth;
    for (std::size_t at = depth; at < frames->size(); ++at) {
        if ((*frames)[at].owner == owner) last = at;
    }
    for (std::size_t at = depth + 1; at <= last; ++at) {
        const bool folded = last - depth > most_names && at > depth + 1 && at < last;
        if (!folded || at == depth + 2) text += " > " + (folded ? "..." : (*frames)[at].name());
    }
    const Site& innermost = (*frames)[last];
    if (last > depth && innermost.line != 0) text += " (" + innermost.words() + ")";
    return innermost.called.empty() ? text : text + " > " + innermost.called;
}

std::vector<Site> Site::callers() const {
    std::vector<Site> lines;
    for (std::size_t at = frames ? depth : 0; at-- > 0;) {
        if ((*frames)[at].owner == Owner::user) lines.push_back((*frames)[at]);
    }
    return lines;
}

}  // namespace rollcall::model
