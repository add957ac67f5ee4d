// Keeps each module open once it has been read, and adds what the source says of each line.
#include "load/source_lines.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>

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

// The line that this one is indented under, or 0. Lines count from 1.
int enclosing_line(const std::vector<std::string>& lines, int line) {
    const std::size_t indent = lines[line - 1].find_first_not_of(" \t");
    while (--line > 0) {
        const std::string& text = lines[line - 1];
        const std::size_t start = text.find_first_not_of(" \t");
        if (start < indent && std::string_view("#!/{").find(text[start]) == std::string_view::npos) break;
    }
    return line;
}

// Among its first few words, which may follow a brace or a label.
bool opens_with(std::string_view line, std::initializer_list<std::string_view> words) {
    constexpr std::size_t first_letters = 12;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    return model::has_word(line.substr(0, std::min(line.find(' ', first_letters), line.find_first_of("(=\"'"))), words);
}

bool is_in_branch(const std::vector<std::string>& lines, int line) {
    const int above = enclosing_line(lines, line);
    return above != 0 && opens_with(lines[above - 1], {"if", "else", "elif", "elseif", "case", "except"});
}

// A short loop may stand on the line itself.
int loop_around(const std::vector<std::string>& lines, int line) {
    while (line != 0 && !opens_with(lines[line - 1], {"for", "while", "do"})) line = enclosing_line(lines, line);
    return line;
}

std::shared_ptr<const std::vector<std::string>> excerpt_around(const std::vector<std::string>& lines, int line) {
    constexpr std::size_t longest_line = 200;
    const auto excerpt = std::make_shared<std::vector<std::string>>();
    const int last = std::min(line + model::excerpt_context, static_cast<int>(lines.size()));
    for (int at = std::max(line - model::excerpt_context, 1); at <= last; ++at)
        excerpt->push_back(lines[at - 1].substr(0, longest_line));
    return excerpt;
}

class Resolver {
  public:
    Resolver(KeptLines kept, fs::file_time_type began) : kept_(std::move(kept)), began_(began) {}

    std::vector<model::Site> frames(const model::CodePlace& place, const model::CodePlace* called) {
        const auto known = kept_.find(key_of(place, called));
        if (known == kept_.end()) return look_up(place, called);
        // The host that kept them may have lacked the sources, or the debug information.
        const auto has_text = [](const model::Site& frame) { return frame.excerpt != nullptr; };
        if (std::ranges::any_of(known->second, has_text)) return known->second;
        std::vector<model::Site> now = look_up(place, called);
        return std::ranges::any_of(now, has_text) ? now : known->second;
    }

  private:
    std::vector<model::Site> look_up(const model::CodePlace& place, const model::CodePlace* called) {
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
            if (frame.line < 1 || was_edited(frame)) continue;
            const std::vector<std::string>& lines = source(frame.file);
            if (frame.line > std::ssize(lines)) continue;
            frame.source = lines[frame.line - 1];
            frame.excerpt = excerpt_around(lines, frame.line);
            frame.in_branch = is_in_branch(lines, frame.line);
            frame.loop = loop_around(lines, frame.line);
            if (frame.is_python()) frame.called = python_callee(place, frame.source);
        }
        return found;
    }

    // Since it was compiled, or since the job began. Its lines may have moved.
    [[nodiscard]] bool was_edited(const model::Site& frame) const {
        constexpr std::chrono::seconds clock_skew(2);
        std::error_code missing;
        const fs::file_time_type used = frame.is_python() ? began_ : fs::last_write_time(frame.module, missing);
        const fs::file_time_type written = fs::last_write_time(frame.file, missing);
        return missing || written - clock_skew > used;
    }

    BinaryLines& binary(const model::Module& module) { return binaries_.try_emplace(&module, module).first->second; }

    const std::vector<std::string>& source(const std::string& file) {
        constexpr std::uintmax_t largest = 16 << 20;
        const auto [found, added] = sources_.try_emplace(file);
        std::error_code ignored;
        if (added && std::filesystem::file_size(file, ignored) <= largest) {
            std::ifstream text(file);
            for (std::string line; std::getline(text, line);)
                found->second.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
        }
        return found->second;
    }

    KeptLines kept_;
    fs::file_time_type began_;
    std::map<const model::Module*, BinaryLines> binaries_;
    std::map<std::string, std::vector<std::string>> sources_;
};

}  // namespace

model::Paths::Resolver source_line_resolver(KeptLines kept, fs::file_time_type began) {
    return std::bind_front(&Resolver::frames, std::make_shared<Resolver>(std::move(kept), began));
}

}  // namespace rollcall::load
