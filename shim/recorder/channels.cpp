// Adds and drops channels.
#include "recorder/channels.h"

namespace rollcall {

format::Channel& Channels::add(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag) {
    if (pools(tag)) tag = format::other_tags;
    format::Channel* channel = pool_.take();
    if (channel == nullptr || by_key_.insert(key(scope.number, peer, tag), channel) == nullptr) {
        scope.flags |= format::Scope::uncounted;
        header_.flags |= format::Header::channels_left;
        return discarded_;
    }
    *channel = {.scope = scope.number, .peer = peer, .tag = tag};
    crowded_ = pool_.room() < pool_.capacity() / 2;
    next_[pool_.index(*channel)] = list.first;
    list.first = channel;
    return *channel;
}

void Channels::drop(format::Scope& scope, List& list) {
    if (list.first != nullptr) scope.flags |= format::Scope::uncounted;
    for (; list.first != nullptr; list.first = next_[pool_.index(*list.first)]) {
        format::Channel& channel = *list.first;
        by_key_.erase(by_key_.find(key(channel.scope, channel.peer, channel.tag)));
        channel.scope = format::ScopeNumber::none;
        pool_.give_back(channel);
    }
    crowded_ = pool_.room() < pool_.capacity() / 2;
}

}  // namespace rollcall
