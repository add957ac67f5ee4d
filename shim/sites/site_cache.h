// Remembers what each return address or Python instruction stands for. Reading takes no lock.
#pragma once

#include <atomic>
#include <bit>
#include <memory>

#include "format/libraries.h"
#include "format/record.h"

namespace rollcall {

class SiteCache {
  public:
    struct Entry {
        static constexpr std::uint32_t varies = UINT32_MAX;

        std::atomic<std::uint64_t> key = 0;
        // Library code: how far up the stack its caller's frame is, or 0 if the stack ends here.
        std::atomic<std::uint32_t> frame_size = 0;
        format::SiteIndex site = format::SiteIndex::unknown;
        Origin origin = Origin::user;
    };

    explicit SiteCache(std::size_t most)
        : mask_(std::bit_ceil(most + most / 3) - 1), entries_(std::make_unique<Entry[]>(mask_ + 1)), room_(most) {}

    [[nodiscard]] Entry* find(std::uint64_t key) const {
        for (std::size_t at = home(key);; at = (at + 1) & mask_) {
            const std::uint64_t found = entries_[at].key.load(std::memory_order_acquire);
            if (found == 0) [[unlikely]] {
                return nullptr;
            }
            if (found == key) [[likely]] {
                return &entries_[at];
            }
        }
    }

    // Needs the recorder's lock. Does nothing when full.
    void add(std::uint64_t key, Origin origin, format::SiteIndex site, std::uint32_t frame_size) {
        if (full() || find(key) != nullptr) return;
        --room_;
        std::size_t at = home(key);
        while (entries_[at].key != 0) at = (at + 1) & mask_;
        entries_[at].frame_size = frame_size;
        entries_[at].site = site;
        entries_[at].origin = origin;
        entries_[at].key.store(key, std::memory_order_release);
    }

    [[nodiscard]] bool full() const { return room_ == 0; }

  private:
    [[nodiscard]] std::size_t home(std::uint64_t key) const { return (key * 0x9e3779b97f4a7c15U >> 40U) & mask_; }

    std::size_t mask_;
    std::unique_ptr<Entry[]> entries_;
    std::atomic<std::size_t> room_;
};

}  // namespace rollcall
