// Escapes and widths.
#include "render/terminal.h"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <cuchar>
#include <locale>

namespace rollcall::render {

std::string printable(std::string_view text) {
    using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
    const auto& decoder = std::use_facet<Decoder>(std::locale::classic());
    std::string out;
    while (!text.empty()) {
        const auto* start = reinterpret_cast<const char8_t*>(text.data());
        const char8_t* next = start;
        char32_t c = 0;
        char32_t* filled = nullptr;
        std::mbstate_t state{};
        decoder.in(state, start, start + text.size(), next, &c, &c + 1, filled);
        const auto size = static_cast<std::size_t>(next - start);
        const bool control = c < ' ' || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
                             (c >= 0x2066 && c <= 0x2069) || (c >= 0xd800 && c < 0xe000) || c == 0xfffe || c == 0xffff;
        if (size == 0) {
            out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        } else if (control) {
            out += c == '\n'   ? "\\n"
                   : c == '\t' ? " "
                   : c < 0x80  ? fmt::format("\\x{:02x}", unsigned{c})
                               : fmt::format("\\u{:04x}", unsigned{c});
        } else {
            out += text.substr(0, size);
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return out;
}

std::size_t width(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) != 0x80; });
}

std::vector<std::string> wrapped(std::string_view text, std::size_t columns) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        // A word that is too long gets a line to itself.
        const std::size_t first_word = std::min(text.find(' '), text.size());
        const std::size_t end = text.size() <= columns ? text.size()
                                : first_word > columns ? first_word
                                                       : text.rfind(' ', columns);
        lines.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(text.size(), end + 1));
    }
    return lines;
}

std::string markup(std::string_view text) {
    std::string out;
    for (const char c : printable(text)) {
        if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
            out += c;
        } else {
            out += fmt::format("&#{};", static_cast<int>(c));
        }
    }
    return out;
}

std::string shell_word(const std::string& word) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+.,/:=@%").find(static_cast<char>(c)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain)) return word;
    // Bash's $'...' keeps control characters off the terminal.
    const bool escaped = printable(word) != word;
    std::string out = escaped ? "$'" : "'";
    for (const unsigned char c : word) {
        out += escaped && !plain(c) ? fmt::format("\\x{:02x}", c)
               : c == '\''          ? "'\\''"
                                    : std::string(1, static_cast<char>(c));
    }
    return out + "'";
}

std::string styled(bool colour, std::string_view code, const std::string& text) {
    return colour ? fmt::format("\033[{}m{}\033[0m", code, text) : text;
}

bool is_terminal(int descriptor) {
    const char* terminal = std::getenv("TERM");
    return isatty(descriptor) != 0 && (terminal == nullptr || terminal != std::string_view("dumb"));
}

bool wants_colour(int descriptor) {
    const char* no_colour = std::getenv("NO_COLOR");
    return is_terminal(descriptor) && (no_colour == nullptr || *no_colour == '\0');
}

}  // namespace rollcall::render
