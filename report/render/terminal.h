// Makes a program's own text (paths, names, messages) safe to show.
#pragma once

#include <string>
#include <vector>

namespace rollcall::render {

// Valid UTF-8 on one line, with control characters, direction marks and stray bytes written out as escapes.
std::string printable(std::string_view text);

// Roughly how many columns printable text takes.
std::size_t width(std::string_view text);

// Printable text, broken between words.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns);

// Printable text that stays text in HTML and XML, inside attributes too.
std::string markup(std::string_view text);

// As one word for a POSIX shell.
std::string shell_word(const std::string& word);

// `code` is an ANSI attribute, such as "1;31".
std::string styled(bool colour, std::string_view code, const std::string& text);

// Whether this descriptor is a terminal that can redraw a line.
bool is_terminal(int descriptor);
// Whether this descriptor is a terminal that wants colour.
bool wants_colour(int descriptor);

}  // namespace rollcall::render
