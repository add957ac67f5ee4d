// The rules of each kind of synchronisation.
#include "mpi/epochs.h"

namespace rollcall::mpi {

using format::LapseKind;

CallAt OpenEpochs::any_lock() const {
    CallAt found = lock_all_;
    if (locks_held_ > 0) locks_.each([&](const Lock& lock) { found = lock.at; });
    return found;
}

CallAt OpenEpochs::any_but_fence() const { return start_ ? start_ : post_ ? post_ : any_lock(); }

std::optional<OpenEpochs::Breach> OpenEpochs::synchronise(const Synchronisation& call) {
    switch (info(call.at.call).shape) {
        case Shape::lock:
            return lock(call);
        case Shape::unlock:
            return unlock(call);
        case Shape::flush:
            return flush(call);
        case Shape::access:
            return start(call);
        case Shape::complete:
            if (!std::exchange(start_, {})) return Breach{LapseKind::epoch_not_open};
            last_close_ = call.at;
            return std::nullopt;
        case Shape::post:
            if (post_) return Breach{LapseKind::epochs_overlap, post_};
            // A window must not be locked and exposed at once.
            if (const Lock* own = locks_.find(self_)) return Breach{LapseKind::epochs_overlap, own->at};
            post_ = call.at;
            return std::nullopt;
        case Shape::window_wait:
            if (!post_) return Breach{LapseKind::epoch_not_open};
            return std::nullopt;
        case Shape::close:
            if (const CallAt open = any_but_fence()) return Breach{LapseKind::freed_in_epoch, open};
            if (unfenced_) return Breach{LapseKind::transfer_unfenced, unfenced_};
            return std::nullopt;
        default:
            return fence(call);
    }
}

std::optional<OpenEpochs::Breach> OpenEpochs::fence(const Synchronisation& call) {
    if (const CallAt open = any_but_fence()) return Breach{LapseKind::epochs_overlap, open};
    if (call.no_precede && unfenced_) return Breach{LapseKind::transfer_unfenced, unfenced_};
    unfenced_ = {};
    after_fence_ = !call.no_succeed;
    last_close_ = call.at;
    return std::nullopt;
}

std::optional<OpenEpochs::Breach> OpenEpochs::lock(const Synchronisation& call) {
    if (call.target == format::no_peer) {
        ++null_locks_;
        return std::nullopt;
    }
    const bool all = call.target == format::any_peer;
    if (unfenced_) return Breach{LapseKind::transfer_unfenced, unfenced_};
    if (start_) return Breach{LapseKind::epochs_overlap, start_};
    if (post_ && call.target == self_) return Breach{LapseKind::epochs_overlap, post_};
    if (lock_all_ || (all && locks_held_ > 0)) return Breach{LapseKind::epochs_overlap, any_lock()};
    if (all) {
        lock_all_ = call.at;
    } else if (const Lock* same = locks_.find(call.target)) {
        return Breach{LapseKind::epochs_overlap, same->at};
    } else if (locks_.insert(call.target, {call.at, call.exclusive}) != nullptr) {
        ++locks_held_;
        exclusive_locks_ += call.exclusive ? 1 : 0;
    }
    return std::nullopt;
}

std::optional<OpenEpochs::Breach> OpenEpochs::unlock(const Synchronisation& call) {
    if (call.target == format::no_peer) {
        null_locks_ -= null_locks_ > 0 ? 1 : 0;
        return std::nullopt;
    }
    if (call.target == format::any_peer) {
        if (!std::exchange(lock_all_, {})) return Breach{LapseKind::epoch_not_open, any_lock()};
    } else {
        Lock* own = locks_.find(call.target);
        if (own == nullptr) return Breach{LapseKind::epoch_not_open, any_lock()};
        --locks_held_;
        exclusive_locks_ -= own->exclusive ? 1 : 0;
        locks_.erase(own);
    }
    last_close_ = call.at;
    return std::nullopt;
}

// The standard asks only for a passive epoch, not for one on the flushed target.
std::optional<OpenEpochs::Breach> OpenEpochs::flush(const Synchronisation& call) const {
    if (lock_all_ || locks_held_ > 0 || null_locks_ > 0 || call.target == format::no_peer) return std::nullopt;
    return Breach{LapseKind::needs_lock, start_ ? start_ : last_close_};
}

std::optional<OpenEpochs::Breach> OpenEpochs::start(const Synchronisation& call) {
    if (unfenced_) return Breach{LapseKind::transfer_unfenced, unfenced_};
    if (const CallAt open = start_ ? start_ : any_lock()) return Breach{LapseKind::epochs_overlap, open};
    start_ = call.at;
    started_.assign(call.group.begin(), call.group.end());
    std::ranges::sort(started_);
    return std::nullopt;
}

std::optional<OpenEpochs::Breach> OpenEpochs::transfer_unlocked(CallAt at, std::int32_t target, bool has_request) {
    if (locks_held_ > 0) return Breach{LapseKind::target_outside_epoch, any_lock()};
    if (!start_ && !after_fence_) return Breach{LapseKind::no_epoch, last_close_};
    if (has_request) return Breach{LapseKind::needs_lock, start_ ? start_ : last_close_};
    if (!start_) {
        unfenced_ = at;
    } else if (!std::ranges::binary_search(started_, target)) {
        return Breach{LapseKind::target_outside_epoch, start_};
    }
    return std::nullopt;
}

OpenEpochs::Mode OpenEpochs::mode(std::int32_t target) const {
    if (const Lock* own = locks_.find(target)) return own->exclusive ? Mode::exclusive_lock : Mode::shared_lock;
    return lock_all_ ? Mode::shared_lock : start_ ? Mode::start : Mode::fence;
}

}  // namespace rollcall::mpi
