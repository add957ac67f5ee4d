// Logs the region of a read or write, with samples of the values written.
#pragma once

#include <span>
#include <vector>

#include "process/process.h"

namespace rollcall {

// The values that a call wrote. They are asked for only when a series begins, and ever more rarely after that.
class WrittenValues {
  public:
    // A hash of each of these, counted in the order of the call's elements or, for an MPI file, bytes. Empty if the
    // values cannot be had.
    virtual std::vector<std::uint64_t> hashes(std::span<const std::uint64_t> ordinals) = 0;

  protected:
    ~WrittenValues() = default;
};

// One regular part of what a call accessed.
struct Accessed {
    format::Access access;
    bool reads = false;
    std::uint32_t part = 0;           // which of the call's parts it is, where each call has several
    WrittenValues* values = nullptr;  // null if they are not known
    std::uint64_t first_value = 0;    // the ordinal of its first
    std::uint8_t element_size = 1;
};

// False if there is no room for it.
bool note_access(format::Store& store, const format::Record& call, const Accessed& accessed);

// `size` bytes from each address. The kernel copies them, since a buffer may be a GPU's. Empty if it cannot.
std::vector<char> copy_from(std::span<const std::uintptr_t> addresses, std::size_t size);

}  // namespace rollcall
