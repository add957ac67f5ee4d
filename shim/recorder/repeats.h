// Remembers how recent calls were recorded. Programs loop, so the next call from a line is nearly always the same.
#pragma once

#include <array>
#include <atomic>

#include "format/log.h"

namespace rollcall {

// Needs the recorder's lock. It is only used while one thread makes all the calls. A table is all zeros at first,
// `Details` included, so that it costs no memory until it is used.
template <class Details>
class Repeats {
  public:
    // The call and where it is made, then every argument that the record depends on.
    using Key = std::array<std::uintptr_t, 5>;

    struct alignas(256) Entry {
        format::Record record{.kind = format::SlotKind::empty, .result = 0, .peer = 0};
        Key key{};
        std::uint64_t generation = 0;
        const format::Thread* thread = nullptr;
        void* function = nullptr;
        Details details;
    };

    void remember(const Key& key, const format::Thread& thread, const format::Record& record, void* function,
                  const Details& details) {
        place_of(key) = {record, key, generation(), &thread, function, details};
    }

    // Null unless the thread has made this call before, and is now in no other. The key's words past `used` are zero.
    template <std::size_t used>
    [[gnu::always_inline]] const Entry* find(const Key& key, const format::Thread* thread) {
        const Entry& entry = place_of(key);
        std::uintptr_t difference = entry.generation ^ generation_.load(std::memory_order_relaxed);
#pragma GCC unroll 5
        for (std::size_t at = 0; at < used; ++at) difference |= entry.key[at] ^ key[at];
        return difference == 0 && entry.thread == thread && thread->depth == 0 ? &entry : nullptr;
    }

    // These need no lock. Call the first when a handle in some key is about to stand for something else.
    void forget_all() { ++generation_; }
    [[nodiscard]] std::uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

  private:
    static constexpr unsigned index_bits = 8;

    Entry& place_of(const Key& key) {
        const std::uintptr_t spread = key[0] + key[1] + key[2] * 3 + key[3] + key[4];
        return entries_[spread * 0x9e3779b97f4a7c15U >> (64 - index_bits)];
    }

    std::array<Entry, 1U << index_bits> entries_;
    std::atomic<std::uint64_t> generation_ = 0;
};

}  // namespace rollcall
