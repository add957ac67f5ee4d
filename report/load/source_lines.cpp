// Keeps each module open once it has been read, and finds what a line of Python calls.
#include "load/source_lines.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>

#include "load/binary_lines.h"

namespace rollcall::load {
namespace {

// "vec.norm" for "vec.norm(PETSc.NormType.NORM_2)". Empty unless the expression is a call of a plain name.
std::string python_callee(const model::CodePlace& place) {
    std::error_code ignored;
    if (place.columns.first == place.columns.end || !std::filesystem::is_regular_file(place.file, ignored)) return {};
    std::ifstream source(place.file);
    std::string line;
    for (int number = 0; number < place.line; ++number) {
        if (!std::getline(source, line)) return {};
    }
    const std::size_t end = place.columns.end != 0 ? place.columns.end : line.size();
    if (end > line.size() || place.columns.first >= end) return {};
    const std::string expression = line.substr(place.columns.first, end - place.columns.first);
    // The call's own bracket is the last that opens outside any other.
    std::size_t bracket = 0;
    int depth = 0;
    for (std::size_t at = 0; at < expression.size(); ++at) {
        if (expression[at] == '(' && depth++ == 0) bracket = at;
        if (expression[at] == ')') --depth;
    }
    if (place.columns.end != 0 ? !expression.ends_with(')') : depth == 0) return {};
    const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; };
    std::size_t start = bracket;
    while (start > 0 && in_name(expression[start - 1])) --start;
    if (start > 0 && expression[start] != '.') return {};
    return expression.substr(start, bracket - start).erase(0, start > 0 ? 1 : 0);
}

}  // namespace

model::Paths::Resolver source_line_resolver() {
    return [binaries = std::make_shared<std::map<const model::Module*, BinaryLines>>()](
               const model::CodePlace& place, const model::CodePlace* called) -> std::vector<model::Site> {
        if (place.module == nullptr) {
            return {{.file = place.file, .line = place.line, .function = place.function, .called = python_callee(place)}};
        }
        if (place.module->path.empty()) return {};
        const auto lines_of = [&](const model::CodePlace& at) -> BinaryLines& {
            return binaries->try_emplace(at.module, *at.module).first->second;
        };
        const bool calls_native = called != nullptr && called->module != nullptr;
        return lines_of(place).frames(place.return_address,
                                      calls_native ? lines_of(*called).symbol(called->return_address) : "");
    };
}

}  // namespace rollcall::load
