// A hash table keyed by a machine word. It grows up to a stated size, and never throws once it is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include "common/usually.h"

namespace rollcall {

// A key may be present more than once, as when two threads are given one request in turn. A key of all ones is not
// allowed. Entries move when another is inserted or erased.
template <class Value>
class WordMap {
  public:
    // `first_slots` is a power of two. With many, a few keys are all but sure to be at home.
    explicit WordMap(std::size_t most, std::size_t first_slots = 32)
        : mask_(first_slots - 1), slots_(std::make_unique<Slot[]>(first_slots)), most_(most) {}

    // The oldest with this key, or null.
    [[gnu::always_inline]] Value* find(std::uint64_t key) const {
        for (std::size_t at = home(key); slots_[at].key != no_key; at = (at + 1) & mask_) {
            if (slots_[at].key == key) [[likely]] {
                return &slots_[at].value;
            }
        }
        return nullptr;
    }
    // Where a key was last found. It stays within the table, which never shrinks.
    using Hint = std::uint32_t;
    // A first look, which finds most. A hint that holds saves the wait for the hash.
    [[gnu::always_inline]] Value* find_at_home(std::uint64_t key, Hint& hint) const {
        if (Slot& slot = slots_[hint]; usually(slot.key == key)) return &slot.value;
        hint = home(key);
        return find_at_home(key);
    }
    // The key must not be all ones.
    [[gnu::always_inline]] Value* find_at_home(std::uint64_t key) const {
        Slot& slot = slots_[home(key)];
        return slot.key == key ? &slot.value : nullptr;
    }

    // Null if the table is full.
    [[gnu::always_inline]] Value* insert(std::uint64_t key, const Value& value) {
        if (key == no_key || (size_ >= room_ && !grow())) [[unlikely]] {
            return nullptr;
        }
        ++size_;
        Slot& slot = free_slot(key);
        slot = {value, key};
        return &slot.value;
    }

    // Takes what `find` returned, which may be null.
    [[gnu::always_inline]] void erase(Value* found) {
        if (found == nullptr) return;
        auto hole = static_cast<std::size_t>(reinterpret_cast<Slot*>(found) - slots_.get());
        for (std::size_t at = (hole + 1) & mask_; slots_[at].key != no_key; at = (at + 1) & mask_) {
            if (((at - home(slots_[at].key)) & mask_) >= ((at - hole) & mask_)) {
                slots_[hole] = slots_[at];
                hole = at;
            }
        }
        slots_[hole].key = no_key;
        --size_;
    }

    // Erases each entry for which `unwanted(value)` holds. It asks about some that stay more than once.
    template <class Unwanted>
    void erase_if(Unwanted unwanted) {
        for (std::size_t at = 0; at <= mask_; ++at) {
            while (slots_[at].key != no_key && unwanted(slots_[at].value)) erase(&slots_[at].value);
        }
    }

    void clear() {
        for (std::size_t at = 0; at <= mask_; ++at) slots_[at].key = no_key;
        size_ = 0;
    }

    // Calls `visit(value)` for each entry.
    template <class Visit>
    void each(Visit visit) const {
        for (std::size_t at = 0; at <= mask_; ++at) {
            if (slots_[at].key != no_key) visit(slots_[at].value);
        }
    }

    [[nodiscard]] bool full() const { return size_ >= most_; }

  private:
    static constexpr std::uint64_t no_key = ~std::uint64_t{0};

    struct Slot {
        Value value{};
        std::uint64_t key = no_key;
    };

    [[nodiscard]] std::size_t home(std::uint64_t key) const { return (key * 0x9e3779b97f4a7c15U >> 40U) & mask_; }

    Slot& free_slot(std::uint64_t key) {
        std::size_t at = home(key);
        while (slots_[at].key != no_key) at = (at + 1) & mask_;
        return slots_[at];
    }

    // Half the slots stay free, so that most keys are at home.
    [[gnu::noinline]] bool grow() noexcept {
        if (full()) return false;
        if (const std::size_t count = mask_ + 1; size_ >= count / 2) {
            std::unique_ptr<Slot[]> old(new (std::nothrow) Slot[2 * count]);
            if (!old) return false;
            std::swap(old, slots_);
            mask_ = 2 * count - 1;
            // Starting after a free slot keeps equal keys in their order.
            std::size_t start = 0;
            while (old[start].key != no_key) ++start;
            for (std::size_t step = 1; step < count; ++step) {
                if (const Slot& slot = old[(start + step) % count]; slot.key != no_key) free_slot(slot.key) = slot;
            }
        }
        room_ = most_ < (mask_ + 1) / 2 ? most_ : (mask_ + 1) / 2;
        return true;
    }

    std::size_t mask_;
    std::unique_ptr<Slot[]> slots_;
    std::size_t size_ = 0;
    std::size_t room_ = 0;  // until it has to grow
    std::size_t most_;
};

}  // namespace rollcall
