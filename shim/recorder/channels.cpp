// Adds and drops channels and their forms.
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
    largest_tag_ = std::max(largest_tag_, tag);
    crowded_ = pool_.room() < pool_.capacity() / 2;
    next_[pool_.index(*channel)] = list.first;
    list.first = channel;
    return *channel;
}

void Channels::note_other_form(format::Channel& channel, const format::Record& call, bool is_send) {
    if (&channel == &discarded_) return;
    const format::Portion portion = is_send ? call.sent() : call.room();
    const auto bytes = static_cast<std::uint64_t>(portion.bytes());
    std::uint16_t& first = channel.forms[is_send ? 1 : 0];
    for (std::size_t place = first; place != 0; place = forms_.used()[place - 1].next) {
        format::Form& form = forms_.used()[place - 1];
        if (!is_form_of(form, call, portion)) continue;
        if (form.path != call.path) form.has_other_paths = 1;
        if (is_send && bytes > form.largest) {
            form.path = call.path;
            form.call = call.call;
        }
        if (bytes < form.smallest) form.smallest = bytes;
        if (bytes > form.largest) form.largest = bytes;
        return;
    }
    format::Form* form = forms_.take();
    if (form == nullptr) {
        channel.forms_left = 1;
        header_.flags |= format::Header::forms_left;
        return;
    }
    *form = {.peer = channel.peer,
             .tag = channel.tag,
             .path = call.path,
             .smallest = bytes,
             .pattern = portion.pattern(),
             .largest = bytes,
             .next = first,
             .first = is_send ? channel.sent : channel.received,
             .call = call.call,
             .serial = header_.calls + 1,
             .is_send = is_send,
             .is_persistent = info(call.call).has(Arg::new_persistent_request)};
    format::publish(form->scope, channel.scope);
    first = static_cast<std::uint16_t>(forms_.index(*form) + 1);
}

void Channels::drop_forms(const format::Channel& channel) {
    for (const std::uint16_t first : channel.forms) {
        for (std::size_t place = first; place != 0;) {
            format::Form& form = forms_.used()[place - 1];
            place = form.next;
            form.scope = format::ScopeNumber::none;
            forms_.give_back(form);
        }
    }
}

void Channels::drop(format::Scope& scope, List& list) {
    if (list.first != nullptr) scope.flags |= format::Scope::uncounted;
    for (; list.first != nullptr; list.first = next_[pool_.index(*list.first)]) {
        format::Channel& channel = *list.first;
        by_key_.erase(by_key_.find(key(channel.scope, channel.peer, channel.tag)));
        channel.scope = format::ScopeNumber::none;
        drop_forms(channel);
        pool_.give_back(channel);
    }
    crowded_ = pool_.room() < pool_.capacity() / 2;
}

}  // namespace rollcall
