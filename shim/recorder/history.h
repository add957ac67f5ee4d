// What is kept of past calls: a ring of the latest, and an archive of the collectives since the start.
//
// The archive stays small because programs loop. It takes a call only when that differs from the call one period
// earlier in the same scope, and the reader replays the rest. When it is half full it stops looking at arguments.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "format/log.h"

namespace rollcall {

class Ring {
  public:
    explicit Ring(format::Header& header)
        : slots_(format::table<format::Record>(header, format::ring)), head_(header.sections[format::ring].used) {}

    // Returns the record's place, for `set_result`.
    std::uint64_t append(const format::Record& record, std::string_view text) {
        const std::uint64_t place = head_;
        slot(place) = record;
        __builtin_prefetch(&slot(place + 4), 1);
        format::publish(head_, text.empty() ? place + 1 : append_text(place + 1, text));
        return place;
    }

    // Null once the ring has moved past it.
    format::Record* find(std::uint64_t place) { return head_ - place <= slots_.size() ? &slot(place) : nullptr; }

  private:
    format::Record& slot(std::uint64_t place) { return slots_[place & (slots_.size() - 1)]; }
    std::uint64_t append_text(std::uint64_t place, std::string_view text);

    std::span<format::Record> slots_;
    std::uint64_t& head_;
};

class Archive {
    struct Window {
        std::array<std::uint32_t, format::longest_period + 1> keys;
        std::array<std::uint16_t, 1024> last_seen;  // by a hash of the last eight calls
    };

  public:
    // The archive's memory of one scope.
    struct Predictor {
        Window* window = nullptr;
        std::uint64_t context = 0;
        std::uint32_t period = 0;
    };

    explicit Archive(format::Header& header);

    // `agreement` is that of `record`, which the scope's digest already includes.
    void note(format::Scope& scope, Predictor& predictor, const format::Record& record, std::uint64_t agreement,
              std::string_view text) {
        const std::uint64_t position = record.position;
        if (position % checkpoint_step == 0) [[unlikely]] {
            checkpoint(scope);
        }
        Window* window = predictor.window;
        if (window == nullptr) [[unlikely]] {
            return keep(scope, predictor, record, text);
        }
        const std::uint64_t detail = coarse_ ? static_cast<std::uint64_t>(record.call) : agreement + record.extra;
        const auto key = static_cast<std::uint32_t>(mix(detail, static_cast<std::uint64_t>(record.site))) | 1U;
        const auto key_back = [&](std::uint64_t distance) {
            return window->keys[(position - distance) % window->keys.size()];
        };
        predictor.context = (predictor.context << 8U) + key;
        std::uint16_t& last_seen = window->last_seen[predictor.context * 0x9e3779b97f4a7c15U >> 54U];
        if (predictor.period == 0 || key_back(predictor.period) != key) [[unlikely]] {
            const auto distance = static_cast<std::uint16_t>(position - last_seen);
            if (distance > 0 && distance <= format::longest_period && key_back(distance) == key) {
                predictor.period = distance;
            }
            keep(scope, predictor, record, text);
        }
        last_seen = static_cast<std::uint16_t>(position);
        window->keys[position % window->keys.size()] = key;
    }

    void release(Predictor& predictor);

  private:
    static constexpr std::uint64_t checkpoint_step = 256;

    void keep(format::Scope& scope, Predictor& predictor, const format::Record& record, std::string_view text);
    void checkpoint(const format::Scope& scope);

    format::Header& header_;
    std::vector<Window> windows_;
    std::vector<Window*> free_windows_;
    bool coarse_ = false;
};

}  // namespace rollcall
