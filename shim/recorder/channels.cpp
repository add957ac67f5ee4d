// Adds and drops channels.
#include "recorder/channels.h"

namespace rollcall {

format::Channel& Channels::add(format::Scope& scope, List& list, std::int32_t peer, std::int32_t tag) {
    // Programs that use the step as the tag would take any table. Half is left for one channel a peer.
    if (tag >= 0 && pool_.room() < pool_.capacity() / 2) return find(scope, list, peer, format::other_tags);
    format::Channel* channel = pool_.take();
    if (channel == nullptr) {
        scope.flags |= format::Scope::uncounted;
        return discarded_;
    }
    *channel = {.scope = scope.number, .peer = peer, .tag = tag};
    by_key_.insert(key(scope.number, peer, tag), channel);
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
}

}  // namespace rollcall
