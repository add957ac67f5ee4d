// Keeps each module open once it has been read, and adds what the source says of each line.
#include "load/source_lines.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <ranges>
#include <span>

#include "load/binary_lines.h"
#include "model/conditions.h"

namespace rollcall::load {
namespace {

// "vec.norm" for "vec.norm(PETSc.NormType.NORM_2)". Empty unless the expression is a call of a plain name.
std::string python_callee(const model::CodePlace& place, const std::string& line) {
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
    const auto in_name = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    std::size_t start = bracket;
    while (start > 0 && in_name(expression[start - 1])) --start;
    if (start > 0 && expression[start] != '.') return {};
    return expression.substr(start, bracket - start).erase(0, start > 0 ? 1 : 0);
}

bool is_in_branch(std::span<const std::string> lines_so_far) {
    const std::size_t indent = lines_so_far.back().find_first_not_of(" \t");
    for (const std::string& line : lines_so_far | std::views::reverse) {
        const std::size_t start = line.find_first_not_of(" \t");
        if (start < indent && std::string_view("#!/{").find(line[start]) == std::string_view::npos) {
            return model::has_word(line.substr(start, 12), {"if", "else", "elif", "elseif", "case", "except"});
        }
    }
    return false;
}

class Resolver {
  public:
    std::vector<model::Site> frames(const model::CodePlace& place, const model::CodePlace* called) {
        std::vector<model::Site> found;
        if (place.module == nullptr) {
            found = {{.file = place.file, .line = place.line, .function = place.function}};
        } else if (!place.module->path.empty()) {
            const bool calls_native = called != nullptr && called->module != nullptr;
            found = binary(*place.module)
                        .frames(place.return_address,
                                calls_native ? binary(*called->module).symbol(called->return_address) : "");
        }
        for (model::Site& frame : found) {
            const std::vector<std::string>& lines = source(frame.file);
            if (frame.line < 1 || frame.line > std::ssize(lines)) continue;
            frame.source = lines[frame.line - 1];
            frame.in_branch = is_in_branch(std::span(lines).first(frame.line));
            if (frame.is_python()) frame.called = python_callee(place, frame.source);
        }
        return found;
    }

  private:
    BinaryLines& binary(const model::Module& module) { return binaries_.try_emplace(&module, module).first->second; }

    const std::vector<std::string>& source(const std::string& file) {
        constexpr std::uintmax_t largest = 16 << 20;
        const auto [found, added] = sources_.try_emplace(file);
        std::error_code ignored;
        if (added && std::filesystem::file_size(file, ignored) <= largest) {
            std::ifstream text(file);
            for (std::string line; std::getline(text, line);) found->second.push_back(line);
        }
        return found->second;
    }

    std::map<const model::Module*, BinaryLines> binaries_;
    std::map<std::string, std::vector<std::string>> sources_;
};

}  // namespace

model::Paths::Resolver source_line_resolver() {
    return std::bind_front(&Resolver::frames, std::make_shared<Resolver>());
}

}  // namespace rollcall::load
