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

}  // namespace rollcall::model
