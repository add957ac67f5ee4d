// The latest calls of every kind.
#pragma once

#include <string_view>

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
    explicit Ring(format::Header& header)
        : slots_(format::table<format::Record>(header, format::ring).data()),
          mask_(header.sections[format::ring].capacity - 1),
          head_(header.sections[format::ring].used) {}

    // `write(record)` fills the record in, and it counts only afterwards.
    template <class Write>
    [[gnu::always_inline]] format::Record& add(Write write, std::string_view text = {}) {
        std::uint64_t& head = head_;
        const std::uint64_t place = head;
        format::Record& record = slot(place);
        __builtin_prefetch(&record + 4, 1);
        write(record);
        format::publish(head, text.empty() ? place + 1 : append_text(place + 1, text));
        return record;
    }

    // The same for text that is laid out already.
    template <class Write>
    [[gnu::always_inline]] format::Record& add(Write write, const format::TextSlot& text) {
        std::uint64_t& head = head_;
        const std::uint64_t place = head;
        format::Record& record = slot(place);
        __builtin_prefetch(&record + 8, 1);
        __builtin_prefetch(&record + 9, 1);
        write(record);
        reinterpret_cast<format::TextSlot&>(slot(place + 1)) = text;
        format::publish(head, place + 2);
        return record;
    }

    // Null unless it is among the latest calls.
    format::Record* latest_with(std::uint64_t serial) {
        format::Record* found = latest_where([serial](const format::Record& each) { return each.serial <= serial; });
        return found != nullptr && found->serial == serial ? found : nullptr;
    }
    template <class Wanted>
    format::Record* latest_where(Wanted wanted) {
        for (std::uint64_t place = head_; place-- > 0 && head_ - place <= mask_;) {
            format::Record& record = slot(place);
            if (record.kind == format::SlotKind::record && wanted(record)) return &record;
        }
        return nullptr;
    }

  private:
    format::Record& slot(std::uint64_t place) { return slots_[place & mask_]; }
    [[gnu::noinline]] std::uint64_t append_text(std::uint64_t place, std::string_view text) {
        return write_text(place, text, [this](std::uint64_t at) -> format::Record& { return slot(at); });
    }

    format::Record* slots_;
    std::uint64_t mask_;
    std::uint64_t& head_;
};

}  // namespace rollcall
