// Writes call paths into the log, with their places, modules and strings, each once.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "format/log.h"
#include "recorder/word_map.h"

namespace rollcall {

// Each gives its table's entry 0 when there is no room.
class PathTable {
  public:
    explicit PathTable(format::Header& header);

    format::StringOffset add(std::string_view text);
    format::ModuleIndex add(const format::Module& module);
    format::PlaceIndex add(const format::Place& place);
    // Innermost first. Once the table runs short, a new path keeps only its inner frames, under a gap.
    format::PathIndex add(std::span<const format::PlaceIndex> places);

  private:
    // The tree's links downwards, which the log does not need.
    struct Links {
        format::PathIndex first_callee;
        format::PathIndex next_sibling;
    };

    template <class Index, class T>
    Index add_once(format::Section section, std::span<const T> elements, std::size_t padding);
    Links& links(format::PathIndex path) { return links_[static_cast<std::size_t>(path)]; }
    format::PathIndex follow(std::span<const format::PlaceIndex> places, std::size_t limit);

    format::Header& header_;
    std::span<format::Path> paths_;
    std::unique_ptr<Links[]> links_;
    WordMap<std::uint32_t> by_contents_;
};

}  // namespace rollcall
