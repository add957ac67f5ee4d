// Counts the messages sent and received, by scope, peer and tag, and keeps the forms that they had.
#pragma once

#include <vector>

#include "format/log.h"
#include "recorder/pool.h"
#include "recorder/word_map.h"

namespace rollcall {

class Channels {
  public:
    // The channels of one scope.
    struct List {
        format::Channel* first = nullptr;
    };

    explicit Channels(format::Header& header)
        : pool_(header, format::channels),
          forms_(header, format::forms),
          by_key_(pool_.capacity()),
          next_(pool_.capacity()),
          header_(header) {}

    // Null if there is none yet.
    [[gnu::always_inline]] format::Channel* find(const format::Scope& scope, std::int32_t peer,
                                                 std::int32_t tag) const {
        format::Channel* const* found = tag <= largest_tag_ ? by_key_.find(key(scope.number, peer, tag)) : nullptr;
        if (found == nullptr && pools(tag)) found = by_key_.find(key(scope.number, peer, format::other_tags));
        return found != nullptr ? *found : nullptr;
    }
    format::Channel& add(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag);

    // For the send or the receive of a call that is about to be made.
    [[gnu::always_inline]] void note_form(format::Channel& channel, const format::Record& call, bool is_send) {
        if (const std::uint16_t first = channel.forms[is_send ? 1 : 0]; first != 0) [[likely]] {
            const format::Form& form = forms_.used()[first - 1];
            const format::Portion portion = is_send ? call.sent() : call.room();
            const auto bytes = static_cast<std::uint64_t>(portion.bytes());
            const bool knows_path = form.path == call.path || form.has_other_paths != 0;
            if (is_form_of(form, call, portion) && knows_path && form.smallest <= bytes && bytes <= form.largest)
                return;
        }
        note_other_form(channel, call, is_send);
    }

    void drop(format::Scope& scope, List& list);

  private:
    static bool is_form_of(const format::Form& form, const format::Record& call, format::Portion portion) {
        return form.pattern == portion.pattern() &&
               (form.is_persistent != 0) == info(call.call).has(Arg::new_persistent_request);
    }
    void note_other_form(format::Channel& channel, const format::Record& call, bool is_send);
    void drop_forms(const format::Channel& channel);

    static std::uint64_t key(format::ScopeNumber scope, std::int32_t peer, std::int32_t tag) {
        return (static_cast<std::uint64_t>(scope) << 32U | static_cast<std::uint32_t>(peer)) +
               0xd1b54a32d192ed03U * static_cast<std::uint32_t>(tag);
    }
    // Programs that use the step as the tag would take any table. Half is left for one channel a peer.
    [[nodiscard]] bool pools(std::int32_t tag) const { return tag >= 0 && crowded_; }

    Pool<format::Channel> pool_;
    Pool<format::Form> forms_;
    WordMap<format::Channel*> by_key_;
    std::vector<format::Channel*> next_;
    bool crowded_ = false;
    std::int32_t largest_tag_ = 0;  // that has had a channel
    format::Channel discarded_;
    format::Header& header_;
};

}  // namespace rollcall
