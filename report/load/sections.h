// The sections in one part of a snapshot.
#pragma once

#include "format/log.h"
#include "load/bytes.h"

namespace rollcall::load {

struct Sections {
    std::span<const format::Extent, format::most_sections> extents;
    std::string_view bytes;
    std::size_t base = 0;  // where `bytes` begin in the snapshot

    // A section outside the bytes is empty.
    template <class Row>
    [[nodiscard]] std::vector<Row> rows(format::Section section) const {
        const format::Extent& extent = extents[section];
        if (extent.offset < base) return {};
        return read_rows<Row>(bytes, extent.offset - base, extent.capacity, extent.element_size);
    }

    template <class Row, class Unused>
    [[nodiscard]] std::vector<Row> rows_in_use(format::Section section, Unused unused) const {
        std::vector<Row> table = rows<Row>(section);
        std::erase_if(table, unused);
        return table;
    }

    [[nodiscard]] std::string_view text(format::Section section) const {
        const format::Extent& extent = extents[section];
        return bytes.substr(std::min<std::size_t>(extent.offset - base, bytes.size()), extent.capacity);
    }
};

}  // namespace rollcall::load
