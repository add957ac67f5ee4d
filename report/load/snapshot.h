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

// Empty if the log is not open yet, has been withdrawn, or has been overwritten.
std::string snapshot(std::span<const std::byte> live, Detail detail = {});

// Sets a snapshot's checksums.
void seal(std::span<char> snapshot);
std::uint64_t summary_checksum(std::string_view summary);

}  // namespace rollcall::load
