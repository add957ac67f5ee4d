// What data consists of, and what each channel's messages have held.
#pragma once

#include "format/fields.h"
#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

struct ElementRun {
    std::uint64_t count : 48 = 0;
    std::uint64_t size : 8 = 0;  // of one element
    Element element : 8 = Element::integer;
};

// The elements that a datatype's signature repeats. It does not say how often, so all vectors of one type share one.
struct Pattern {
    std::uint64_t signature = any_signature;
    std::int64_t bytes = 0;  // of one repeat
    Text<30> name;           // of the predefined type, if there is only one
    std::uint8_t run_count = 0;
    std::uint8_t is_cut = 0;  // there were more runs than these
    std::array<ElementRun, 12> runs{};
};
static_assert(sizeof(Pattern) == 144);

// The table of patterns starts at `first`.
enum class PatternIndex : std::uint16_t { unknown, untyped, first };

// A message, or the room that a receive has: so many bytes of a pattern, in one word.
class Portion {
  public:
    static constexpr std::int64_t most_bytes = (std::int64_t{1} << 47U) - 1;

    // Not known, not even its size.
    constexpr Portion() = default;
    constexpr explicit Portion(std::uint64_t word) : word_(word) {}
    constexpr Portion(std::int64_t bytes, PatternIndex pattern)
        : word_(bytes < 0 || bytes > most_bytes
                    ? 0
                    : bytes << 16U | static_cast<std::uint16_t>(bytes == 0 ? PatternIndex::untyped : pattern)) {}

    [[nodiscard]] constexpr std::uint64_t word() const { return word_; }
    [[nodiscard]] constexpr bool is_known() const { return word_ != 0; }
    [[nodiscard]] constexpr std::int64_t bytes() const { return static_cast<std::int64_t>(word_ >> 16U); }
    [[nodiscard]] constexpr PatternIndex pattern() const { return static_cast<PatternIndex>(word_ & 0xffffU); }

    [[nodiscard]] constexpr Portion times(std::int64_t count) const {
        std::int64_t total = 0;
        if (count != 0 && (!is_known() || __builtin_mul_overflow(bytes(), count, &total))) return {};
        return {total, pattern()};
    }

  private:
    std::uint64_t word_ = 0;
};

// All the sends, or all the receives, of one pattern on one channel. It outlives the ring.
struct Form {
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = 0;
    std::int32_t tag = 0;
    PathIndex path = PathIndex::unknown;  // of the largest send, or of the first receive
    std::uint64_t smallest : 48 = 0;
    PatternIndex pattern : 16 = PatternIndex::unknown;
    std::uint64_t largest : 48 = 0;
    std::uint64_t next : 16 = 0;   // 1 + the place of the channel's next form in this direction
    std::uint64_t first : 48 = 0;  // how many the channel had sent, or received, before
    Call call : 16 = Call::none;
    std::uint64_t serial : 61 = 0;  // of the first call
    std::uint64_t is_send : 1 = 0;
    std::uint64_t is_persistent : 1 = 0;
    std::uint64_t has_other_paths : 1 = 0;
};
static_assert(sizeof(Form) == 48);

}  // namespace rollcall::format
