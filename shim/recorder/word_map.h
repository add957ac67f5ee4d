// A hash table of fixed size, keyed by a machine word: nothing is allocated after construction.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace rollcall {

// A key may be present more than once, as when two threads are given one request in turn. Key 0 is not allowed.
template <class Value>
class WordMap {
  public:
    explicit WordMap(std::size_t most)
        : slots_(std::bit_ceil(most + most / 2)), shift_(64 - std::countr_zero(slots_.size())), room_(most) {}

    // The oldest with this key, or null.
    Value* find(std::uint64_t key) {
        for (std::size_t at = home(key); slots_[at].key != 0; at = next(at)) {
            if (slots_[at].key == key) return &slots_[at].value;
        }
        return nullptr;
    }

    // False if the table is full.
    bool insert(std::uint64_t key, const Value& value) {
        if (room_ == 0 || key == 0) return false;
        --room_;
        std::size_t at = home(key);
        while (slots_[at].key != 0) at = next(at);
        slots_[at] = {value, key};
        return true;
    }

    // Takes what `find` returned, which may be null. Other entries may move.
    void erase(Value* found) {
        if (found == nullptr) return;
        auto hole = static_cast<std::size_t>(reinterpret_cast<Slot*>(found) - slots_.data());
        for (std::size_t at = next(hole); slots_[at].key != 0; at = next(at)) {
            if (((at - home(slots_[at].key)) & mask()) >= ((at - hole) & mask())) {
                slots_[hole] = slots_[at];
                hole = at;
            }
        }
        slots_[hole].key = 0;
        ++room_;
    }

  private:
    struct Slot {
        Value value{};
        std::uint64_t key = 0;
    };

    [[nodiscard]] std::size_t mask() const { return ~std::size_t{0} >> shift_; }
    [[nodiscard]] std::size_t home(std::uint64_t key) const { return key * 0x9e3779b97f4a7c15U >> shift_; }
    [[nodiscard]] std::size_t next(std::size_t at) const { return (at + 1) & mask(); }

    std::vector<Slot> slots_;
    int shift_;
    std::size_t room_;
};

}  // namespace rollcall
