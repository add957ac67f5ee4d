// Gives each thread its place in the recorder, and says where its calls come from.
#pragma once

#include "process/process.h"

namespace rollcall {

// Starts the recorder if need be. False if calls are to pass through.
bool join_recorder() noexcept;

[[gnu::always_inline]] inline bool has_joined(const Local& local) {
    return local.epoch == current_epoch.load(std::memory_order_relaxed);
}

// Whether the calling thread can record a call now.
[[gnu::always_inline]] inline bool recording() {
    return (has_joined(this_thread) || join_recorder()) && this_thread.thread->depth < format::Thread::deepest;
}

// `known` is what the thread's cache has for the caller. It also ends the thread's calls that a longjmp has left.
Stack examine_stack(Caller caller, const PathCache::Entry* known) noexcept;

// What the thread's cache has for the caller's whole stack, Python's frames included. `guessed` is the native stack's
// entry, if that is known already. Null if the stack is new.
PathCache::Entry* known_stack(Caller caller, PathCache::Entry* guessed) noexcept;

// The stack that came next the last time, if this is it.
[[gnu::always_inline]] inline PathCache::Entry* guess_stack(Caller caller) {
    ThreadPaths* paths = this_thread.paths;
    return usually(paths != nullptr) ? paths->cache.guess(caller) : nullptr;
}

// The thread must be recording.
[[gnu::always_inline]] inline format::PathIndex path_of(Caller caller) {
    const Local& local = this_thread;
    const PathCache::Entry* known = local.paths->cache.find(caller);
    if (known != nullptr && !known->stack.has_python && local.thread->depth == 0) [[likely]] {
        return known->stack.path;
    }
    return examine_stack(caller, known).path;
}

}  // namespace rollcall
