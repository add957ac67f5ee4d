// Counts the messages sent and received, by scope, peer and tag.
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
        : pool_(header, format::channels), by_key_(pool_.capacity()), next_(pool_.capacity()), header_(header) {}

    // Null if there is none yet.
    [[gnu::always_inline]] format::Channel* find(const format::Scope& scope, std::int32_t peer,
                                                 std::int32_t tag) const {
        format::Channel* const* found = by_key_.find(key(scope.number, peer, tag));
        if (found == nullptr && pools(tag)) found = by_key_.find(key(scope.number, peer, format::other_tags));
        return found != nullptr ? *found : nullptr;
    }
    format::Channel& add(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag);

    void drop(format::Scope& scope, List& list);

  private:
    static std::uint64_t key(format::ScopeNumber scope, std::int32_t peer, std::int32_t tag) {
        return (static_cast<std::uint64_t>(scope) << 32U | static_cast<std::uint32_t>(peer)) +
               0xd1b54a32d192ed03U * static_cast<std::uint32_t>(tag);
    }
    // Programs that use the step as the tag would take any table. Half is left for one channel a peer.
    [[nodiscard]] bool pools(std::int32_t tag) const { return tag >= 0 && crowded_; }

    Pool<format::Channel> pool_;
    WordMap<format::Channel*> by_key_;
    std::vector<format::Channel*> next_;
    bool crowded_ = false;
    format::Channel discarded_;
    format::Header& header_;
};

}  // namespace rollcall
