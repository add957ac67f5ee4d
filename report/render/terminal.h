// Makes a program's own text (paths, names, messages) safe to show.
#pragma once

#include <string>

namespace rollcall::render {

// Valid UTF-8 on one line, with control characters, direction marks and stray bytes written out as escapes.
std::string printable(std::string_view text);

// Roughly how many columns printable text takes.
std::size_t width(std::string_view text);

// Whether this descriptor is a terminal that wants colour.
bool wants_colour(int descriptor);

// One line of a source file, or nothing if it cannot be read.
std::string source_line(const std::string& file, int line);

}  // namespace rollcall::render
