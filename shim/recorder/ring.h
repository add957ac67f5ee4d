// The latest calls of every kind: their records, and the journal that puts those and their repeats in order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "common/usually.h"
#include "format/log.h"

namespace rollcall {

// Spreads text over the slots from `place` on, and returns the place after them.
template <class SlotAt>
std::uint64_t write_text(std::uint64_t place, std::string_view text, SlotAt slot_at) {
    for (text = text.substr(0, format::longest_text); !text.empty(); ++place) {
        auto& slot = *reinterpret_cast<format::TextSlot*>(&slot_at(place));
        slot.kind = format::SlotKind::text;
        slot.length = static_cast<std::uint8_t>(text.copy(slot.text.data(), slot.text.size()));
        text.remove_prefix(slot.length);
    }
    return place;
}

class Ring {
  public:
    // A journal entry is made and stored as one word. A load that spans several recent stores has to wait for them.
    using EntryWord = std::uint64_t;

    // A record that later calls may name in the journal, in place of writing their own.
    struct Model {
        EntryWord entry = 0;
        std::uint64_t last_serial = 0;  // that may do so; the record is then sure not to have been overwritten

        [[nodiscard, gnu::always_inline]] bool serves(std::uint64_t serial) const {
            return usually(serial <= last_serial);
        }
    };

    explicit Ring(format::Header& header)
        : slots_(format::table<format::Record>(header, format::ring).data()),
          journal_(format::table<format::JournalEntry>(header, format::journal).data()),
          mask_(header.sections[format::ring].capacity - 1),
          model_life_(std::min<std::uint64_t>(mask_ / (format::most_slots_of_call + 1), UINT16_MAX)),
          header_(header) {}

    [[nodiscard, gnu::always_inline]] std::uint64_t next_serial() const { return header_.calls + 1; }

    // Logs the next call. `write(record)` fills the record in, and it counts only afterwards.
    template <class Write>
    [[gnu::always_inline]] format::Record& add(Write write, std::string_view text = {}) {
        std::uint64_t& head = header_.sections[format::ring].used;
        const std::uint64_t place = head;
        format::Record& record = slot(place);
        __builtin_prefetch(&record + 4, 1);
        write(record);
        format::publish(head, text.empty() ? place + 1 : append_text(place + 1, text));
        constexpr auto blank = std::bit_cast<EntryWord>(format::JournalEntry());
        add_repeat({blank | static_cast<std::uint32_t>(place)}, next_serial(), 0);
        return record;
    }

    // Of the call that has just been added.
    [[nodiscard, gnu::always_inline]] Model latest() const {
        return {std::bit_cast<EntryWord>(journal_[header_.calls & mask_]), header_.calls + model_life_};
    }
    // Logs the next call as a repeat. Its thread must be seen to be inside it already.
    [[gnu::always_inline]] void add_repeat(const Model& model, std::uint64_t serial, std::uint64_t position) {
        constexpr unsigned position_shift = 8 * offsetof(format::JournalEntry, position);
        const EntryWord entry = model.entry | EntryWord{static_cast<std::uint16_t>(position)} << position_shift;
        std::uint64_t& calls = header_.calls;
        std::memcpy(static_cast<void*>(&journal_[serial & mask_]), &entry, sizeof(entry));
        format::publish(calls, serial);
    }

    // Does nothing unless it is among the latest calls.
    void mark_failed(std::uint64_t serial) {
        if (header_.calls - serial > mask_) return;
        format::JournalEntry& entry = journal_[serial & mask_];
        entry.repeat_result = format::Result::failed;
        format::Record& record = slot(entry.place);
        if (record.kind == format::SlotKind::record && record.serial == serial) record.result = format::Result::failed;
    }

    // The latest call after `after` that is wanted, or else that call. Nothing if the ring does not reach so far.
    // `wanted` may be shown the record of an earlier call that this one repeats.
    template <class Wanted>
    std::optional<format::Record> latest_where(std::uint64_t after, Wanted wanted) {
        const std::uint64_t head = header_.sections[format::ring].used;
        for (std::uint64_t serial = header_.calls; serial > 0 && header_.calls - serial <= mask_; --serial) {
            const format::JournalEntry& entry = journal_[serial & mask_];
            if (static_cast<std::uint32_t>(head - entry.place) > mask_) break;
            if (serial <= after || wanted(slot(entry.place)))
                return format::whole_record(slot(entry.place), serial, entry);
        }
        return std::nullopt;
    }

  private:
    format::Record& slot(std::uint64_t place) { return slots_[place & mask_]; }
    [[gnu::noinline]] std::uint64_t append_text(std::uint64_t place, std::string_view text) {
        return write_text(place, text, [this](std::uint64_t at) -> format::Record& { return slot(at); });
    }

    format::Record* slots_;
    format::JournalEntry* journal_;
    std::uint64_t mask_;
    std::uint64_t model_life_;
    format::Header& header_;
};

}  // namespace rollcall
