// The collectives since the start of the run.
//
// The archive stays small because programs loop. It takes a call only when that differs from the call one period
// earlier in the same scope, and the reader replays the rest. When it is half full it stops looking at arguments.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "common/usually.h"
#include "format/log.h"

namespace rollcall {

class Archive {
    struct Window {
        std::array<std::uint32_t, format::longest_period + 1> keys;
        std::array<std::uint16_t, 1024> last_seen;  // where it was last wrong, by a hash of the last eight calls
    };

  public:
    // The archive's memory of one scope.
    struct Predictor {
        Window* window = nullptr;
        std::uint32_t period = 0;  // 0 without a window

        [[nodiscard]] std::uint32_t& key_at(std::uint64_t position) const {
            return window->keys[position % window->keys.size()];
        }
        [[nodiscard]] bool expects(std::uint64_t position, std::uint32_t key) const {
            return usually(period != 0) && usually(key_at(position - period) == key);
        }
    };

    explicit Archive(format::Header& header);

    // What the predictor knows a call by. `agreement` is that of `record`.
    [[nodiscard, gnu::always_inline]] std::uint32_t key_of(const format::Record& record,
                                                           std::uint64_t agreement) const {
        const std::uint64_t detail = coarse_ ? static_cast<std::uint64_t>(record.call) : agreement + record.extra;
        return static_cast<std::uint32_t>(
                   (detail + (static_cast<std::uint64_t>(record.path) << 16U)) * 0x9e3779b97f4a7c15U >> 32U) |
               1U;
    }

    // The scope's digest already includes the record.
    void note(format::Scope& scope, Predictor& predictor, const format::Record& record, std::uint32_t key,
              std::string_view text);

    // Takes the place of `note` if the archive has nothing to add, and otherwise changes nothing.
    [[gnu::always_inline]] static bool pass_over(Predictor& predictor, std::uint64_t position, std::uint32_t key) {
        if (!usually(position % checkpoint_step != 0) || !predictor.expects(position, key)) return false;
        predictor.key_at(position) = key;
        return true;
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
