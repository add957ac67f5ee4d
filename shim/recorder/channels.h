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
        : pool_(header, format::channels), by_key_(pool_.capacity()), next_(pool_.capacity()) {}

    format::Channel& find(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag) {
        format::Channel** found = by_key_.find(key(scope.number, peer, tag));
        return found != nullptr ? **found : add(scope, list, peer, tag);
    }

    void drop(format::Scope& scope, List& list);

  private:
    static std::uint64_t key(format::ScopeNumber scope, std::int32_t peer, std::int32_t tag) {
        return mix(static_cast<std::uint64_t>(scope) << 32U | static_cast<std::uint32_t>(peer), tag) | 1U;
    }
    format::Channel& add(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag);

    Pool<format::Channel> pool_;
    WordMap<format::Channel*> by_key_;
    std::vector<format::Channel*> next_;
    format::Channel discarded_;
};

}  // namespace rollcall
