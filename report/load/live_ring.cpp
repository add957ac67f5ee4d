// Goes back through the journal, until it comes to a call that the writer has overwritten.
#include "load/live_ring.h"

#include <algorithm>
#include <vector>

namespace rollcall::load {
namespace {

using format::Record;

class LiveRing {
  public:
    LiveRing(std::span<const std::byte> live, const format::Header& layout)
        : header_(*reinterpret_cast<const format::Header*>(live.data())),
          slots_(section<Record>(live, layout, format::ring)),
          journal_(section<format::JournalEntry>(live, layout, format::journal)),
          last_serial_(format::observe(header_.calls)) {
        // A repeat is in its thread's frame before it is counted, so one that is in no frame by now has returned.
        const std::span threads = section<format::Thread>(live, layout, format::threads);
        const std::uint64_t used = format::observe(header_.sections[format::threads].used);
        for (const format::Thread& thread : threads.first(std::min<std::uint64_t>(used, threads.size()))) {
            if (format::observe(thread.depth) > 0) unreturned_.push_back(thread.frames[0].record.serial);
        }
    }

    [[nodiscard]] std::uint64_t last_serial() const { return last_serial_; }
    [[nodiscard]] std::size_t capacity() const { return slots_.size(); }

    // A call's record and text. Nothing if it is lost.
    [[nodiscard]] std::vector<Record> slots_of(std::uint64_t serial) const {
        const format::JournalEntry entry = journal_[serial % journal_.size()];
        std::vector<Record> slots{slots_[entry.place % slots_.size()]};
        const std::size_t written = std::min<std::size_t>(written_since(entry.place), format::most_slots_of_call);
        for (std::size_t at = 1; at < written; ++at) {
            const Record& slot = slots_[(entry.place + at) % slots_.size()];
            if (slot.kind == format::SlotKind::record) break;
            slots.push_back(slot);
        }
        std::atomic_thread_fence(std::memory_order_acquire);
        // The writer may be at work on one call more than it has published.
        const bool overwritten = format::observe(header_.calls) + 1 - serial >= journal_.size() ||
                                 written_since(entry.place) + format::most_slots_of_call > slots_.size();
        if (overwritten || slots[0].kind != format::SlotKind::record || slots[0].serial > serial) return {};
        slots[0] = format::whole_record(slots[0], serial, entry);
        if (std::ranges::count(unreturned_, serial) > 0) slots[0].result = format::Result::not_returned;
        return slots;
    }

  private:
    template <class T>
    static std::span<const T> section(std::span<const std::byte> live, const format::Header& layout,
                                      format::Section which) {
        const format::Extent& extent = layout.sections[which];
        return {reinterpret_cast<const T*>(live.data() + extent.offset), extent.capacity};
    }

    [[nodiscard]] std::uint64_t written_since(std::uint32_t place) const {
        return static_cast<std::uint32_t>(format::observe(header_.sections[format::ring].used) - place);
    }

    const format::Header& header_;
    std::span<const Record> slots_;
    std::span<const format::JournalEntry> journal_;
    std::uint64_t last_serial_;
    std::vector<std::uint64_t> unreturned_;
};

}  // namespace

LatestCalls latest_calls(std::span<const std::byte> live, const format::Header& layout, std::size_t most_slots) {
    const LiveRing ring(live, layout);
    std::vector<Record> newest_first;
    std::uint64_t serial = ring.last_serial();
    for (; serial > 0; --serial) {
        const std::vector<Record> slots = ring.slots_of(serial);
        if (slots.empty() || newest_first.size() + slots.size() > std::min(most_slots, ring.capacity())) break;
        newest_first.insert(newest_first.end(), slots.rbegin(), slots.rend());
    }
    std::ranges::reverse(newest_first);
    return {{reinterpret_cast<const char*>(newest_first.data()), newest_first.size() * sizeof(Record)}, serial == 0};
}

}  // namespace rollcall::load
