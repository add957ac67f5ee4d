// Follows each handle, and counts those that are alive by the line that made them.
#include "mpi/objects.h"

namespace rollcall::mpi {

const Objects::Object* Objects::find(const Held& /*held*/, ObjectKind kind, Word handle) const {
    const auto found = known_.find(handle);
    return found != known_.end() && found->second.kind == kind ? &found->second : nullptr;
}

// Emptied of what the handle stood for before. Null if the table is full.
Objects::Object* Objects::entry_for(Word handle) {
    if (const auto found = known_.find(handle); found != known_.end()) {
        Object& old = found->second;
        for (const Object::Share& share : old.shares) share.tally->alive -= share.references;
        old.shares.clear();
        if (std::exchange(old.life, Life::usable) == Life::freed) --freed_;
        return &old;
    }
    if (freed_ >= format::Tally::most_alive) {
        std::erase_if(known_, [](const auto& entry) { return entry.second.life == Life::freed; });
        freed_ = 0;
    }
    return known_.size() - freed_ < format::Tally::most_alive ? &known_[handle] : nullptr;
}

format::Tally& Objects::tally_of(CallSite site) {
    format::Tally* idle = nullptr;
    for (format::Tally& tally : tallies_.used()) {
        if (tally.call == site.call && tally.path == site.path) return tally;
        if (tally.alive == 0) idle = &tally;
    }
    if (tallies_.room() > 1) idle = tallies_.take();
    if (idle != nullptr && tallies_.index(*idle) + 1 < tallies_.capacity()) {
        return *idle = {.call = site.call, .path = site.path};
    }
    tallies_.take();
    return tallies_.used().back();
}

void Objects::made(const Held& held, ObjectKind kind, Word handle, CallSite site, Life life) {
    const Object* same = kind == ObjectKind::group ? find(held, kind, handle) : nullptr;
    Object* object = same != nullptr && same->life != Life::freed ? &known_.at(handle) : entry_for(handle);
    if (object == nullptr) return;
    object->kind = kind;
    object->life = life;
    object->seen_made = site.call != Call::Type_commit;
    object->site = site;

    format::Tally& tally = tally_of(site);
    const auto share = std::ranges::find(object->shares, &tally, &Object::Share::tally);
    if (share == object->shares.end()) {
        object->shares.push_back({&tally, 1});
    } else {
        ++share->references;
        std::rotate(share, share + 1, object->shares.end());
    }
    if (++tally.alive <= tally.peak) return;
    tally.peak = tally.alive;
    if (std::exchange(tally.last_rise, held->header.calls) != held->header.calls) ++tally.rises;
}

void Objects::freed(const Held& held, ObjectKind kind, Word handle, CallSite site) {
    const bool is_scope = kind == ObjectKind::communicator || kind == ObjectKind::window;
    if (!is_scope) {
        const Object* known = find(held, kind, handle);
        if (known == nullptr || known->life == Life::freed) return;
        // Other references to it may have been handed out unseen.
        if (!known->seen_made) return forget(held, handle);
        // Which of a group's references this is cannot be told. The latest is the likeliest.
        std::vector<Object::Share>& shares = known_.at(handle).shares;
        --shares.back().tally->alive;
        if (--shares.back().references == 0) shares.pop_back();
        if (!shares.empty()) return;
    }
    Object* object = entry_for(handle);
    if (object == nullptr) return;
    object->kind = kind;
    object->life = Life::freed;
    object->site = site;
    ++freed_;
}

bool Objects::committed(const Held& held, Word type) {
    const Object* known = find(held, ObjectKind::type, type);
    if (known == nullptr || known->life == Life::freed) return false;
    known_.at(type).life = Life::usable;
    return true;
}

void Objects::forget(const Held& /*held*/, Word handle) {
    if (!known_.contains(handle)) return;
    entry_for(handle);
    known_.erase(handle);
}

}  // namespace rollcall::mpi
