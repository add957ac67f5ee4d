// Escapes, widths and source lines.
#include "render/terminal.h"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <cuchar>
#include <filesystem>
#include <fstream>
#include <limits>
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

bool wants_colour(int descriptor) {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(descriptor) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
           (terminal == nullptr || terminal != std::string_view("dumb"));
}

std::string source_line(const std::string& file, int line) {
    constexpr std::uintmax_t largest_source = 64 << 20;
    std::error_code unreadable;
    if (line <= 0 || std::filesystem::file_size(file, unreadable) > largest_source) return {};
    std::ifstream source(file);
    for (int at = 1; at < line && source; ++at) source.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    std::string text;
    std::getline(source, text);
    if (text.ends_with('\r')) text.pop_back();
    return text;
}

}  // namespace rollcall::render
