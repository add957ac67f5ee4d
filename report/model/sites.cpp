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

std::string Site::words() const {
    if (line != 0 || is_python()) return std::string(base_name(file)) + ":" + std::to_string(line);
    return (function.empty() ? "" : plain_name(function) + " in ") + std::string(base_name(module));
}

}  // namespace rollcall::model
