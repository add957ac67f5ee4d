// Remembers how recent calls were recorded. Programs loop, so the next call from a line is nearly always the same.
#pragma once

#include <array>

#include "mpi/abi.h"
#include "recorder/scopes.h"

namespace rollcall::mpi {

// Needs the recorder's lock. It is only used while one thread makes all the calls.
class Repeats {
  public:
    // The call and where it is made, then every argument that the record depends on.
    using Key = std::array<Word, 5>;

    struct alignas(256) Entry {
        format::Record record{.kind = format::SlotKind::empty, .result = 0, .peer = 0};
        Key key{};
        std::uint64_t generation = 0;
        const format::Thread* thread = nullptr;
        void* function = nullptr;
        Scopes::Step step;
        format::Channel* out = nullptr;
        format::Channel* in = nullptr;
    };

    Entry& place_of(const Key& key) {
        const Word spread = key[0] + key[1] + key[2] * 3 + key[3] + key[4];
        return entries_[spread * 0x9e3779b97f4a7c15U >> (64 - index_bits)];
    }

    // The key's words past `used` are zero.
    template <std::size_t used>
    [[nodiscard]] bool holds(const Entry& entry, const Key& key) const {
        Word difference = entry.generation ^ generation_;
#pragma GCC unroll 5
        for (std::size_t at = 0; at < used; ++at) difference |= entry.key[at] ^ key[at];
        return difference == 0;
    }

    // A communicator's or datatype's handle is about to stand for another.
    void forget_all() { format::publish(generation_, generation_ + 1); }
    // Needs no lock.
    [[nodiscard]] std::uint64_t generation() const { return format::observe(generation_); }

  private:
    static constexpr unsigned index_bits = 8;

    std::array<Entry, 1U << index_bits> entries_;
    std::uint64_t generation_ = 0;
};

// At a fixed address and all zeros, so that it costs no pointer to follow and no memory until it is used.
inline constinit Repeats repeats;

}  // namespace rollcall::mpi
