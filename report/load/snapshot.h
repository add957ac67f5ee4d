// Copies a live log, which its process may be writing to, into a compact and checksummed snapshot.
#pragma once

#include <span>
#include <string>

#include "format/log.h"

namespace rollcall::load {

struct Detail {
    std::size_t ring_slots = SIZE_MAX;
    bool archive = true;
};

// Whether every section lies inside `size` bytes.
bool sections_fit(const format::Header& header, std::uint64_t size);
// Whether a live log is laid out as this release lays it out.
bool is_own_layout(const format::Header& header, std::uint64_t size);

// Empty if the log is not open yet, has been withdrawn, or has been overwritten.
std::string snapshot(std::span<const std::byte> live, Detail detail = {});

// Lays a snapshot out. The sections of the history must be added last.
class SnapshotWriter {
  public:
    void add(std::size_t section, std::string_view rows, std::uint32_t element_size, bool is_history);
    template <class Rows>
    void add(format::Section section, const Rows& rows, bool is_history = false) {
        const std::span all(rows);
        add(section, {reinterpret_cast<const char*>(all.data()), all.size_bytes()}, sizeof(all[0]), is_history);
    }
    std::string finish(format::Header header);

  private:
    std::string bytes_ = std::string(sizeof(format::Header), '\0');
    std::array<format::Extent, format::most_sections> sections_{};
    std::size_t history_offset_ = sizeof(format::Header);
};

// Sets a snapshot's checksums.
void seal(std::span<char> snapshot);
std::uint64_t summary_checksum(std::string_view summary);

}  // namespace rollcall::load
