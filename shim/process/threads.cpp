// Follows threads from their first call to their end.
#include "process/threads.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/saved_errno.h"
#include "process/python_events.h"
#include "recorder/call_frame.h"

namespace rollcall {
namespace {

struct OwnThread {
    ThreadPaths paths;
    std::uint64_t epoch = 0;  // of the cached paths
    // Stands in while the log's table is full. The thread's calls are logged and counted, but nobody sees it wait.
    format::Thread unlisted;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local OwnThread* own_thread = nullptr;

void on_thread_end(void* /*unused*/) {
    const Local local = std::exchange(this_thread, {});
    const std::unique_ptr<OwnThread> own(std::exchange(own_thread, nullptr));
    if (local.process == nullptr || local.process != current_process) return;
    const Held held = local.recorder().hold();
    if (local.thread == &own->unlisted) {
        --held->header.unlisted_threads;
    } else {
        held->threads.remove(*local.thread);
    }
}

void make_own_thread() {
    static const pthread_key_t key = [] {
        pthread_key_t made = 0;
        pthread_key_create(&made, on_thread_end);
        return made;
    }();
    own_thread = new OwnThread;
    pthread_setspecific(key, own_thread);
}

void take_place(Local& local, OwnThread& own) {
    static thread_local constinit std::int32_t id [[gnu::tls_model("initial-exec")]] = 0;
    if (local.thread == nullptr) id = static_cast<std::int32_t>(syscall(SYS_gettid));
    const std::uint64_t python_state = local.process->paths.python().host().thread_state();
    const Held held = local.recorder().hold();
    if (local.thread == &own.unlisted) --held->header.unlisted_threads;
    local.thread = held->threads.add(id);
    if (local.thread == nullptr) {
        local.thread = &own.unlisted;
        ++held->header.unlisted_threads;
        held->header.flags |= format::Header::threads_left;
    }
    local.thread->python_state = python_state;
}

// A wrapper that is still running has its frame further up the stack, with its return address in it.
bool was_left(const format::Frame& frame, Caller caller, const Stack& stack, StackBounds bounds) {
    if (stack.nesting == Stack::Nesting::outermost) return true;
    if (!bounds.contains(frame.stack) || !bounds.contains(caller.address())) return false;
    return frame.stack <= caller.address() ||
           Caller{reinterpret_cast<const std::uintptr_t*>(frame.stack)}.return_address() != frame.return_address;
}

void end_left_calls(Local& local, Caller caller, const Stack& stack) {
    format::Thread& thread = *local.thread;
    std::uint8_t depth = 0;
    while (depth < thread.depth && !was_left(thread.frames[depth], caller, stack, local.paths->bounds)) ++depth;
    if (depth == thread.depth) return;
    CallFrame::abandon(local.recorder(), thread, depth);
    local.undecided = nullptr;
    local.inside_hdf5 = local.inside_hdf5 && depth > 0;
}

}  // namespace

bool join_recorder() noexcept {
    const SavedErrno saved;
    const std::uint64_t epoch = current_epoch;
    Process* process = started_process();
    if (process != nullptr && own_thread == nullptr) guarded(make_own_thread);
    if (process == nullptr || own_thread == nullptr) return false;

    Local& local = this_thread;
    OwnThread& own = *own_thread;
    // A forked child cannot tell whether it is inside one of its parent's calls.
    const bool inside_call = local.thread != nullptr && (local.process != process || local.thread->depth > 0);
    if (std::exchange(own.epoch, epoch) != epoch) own.paths.cache.clear(inside_call);
    if (std::exchange(local.process, process) != process) local.thread = nullptr;
    local.paths = &own.paths;
    if (local.thread == nullptr || (local.thread == &own.unlisted && own.unlisted.depth == 0)) take_place(local, own);
    // An unlisted thread comes back here with each call, until there is room.
    local.epoch = local.thread == &own.unlisted ? 0 : epoch;
    return true;
}

PathCache::Entry* known_stack(Caller caller, PathCache::Entry* guessed) noexcept {
    const Local& local = this_thread;
    if (local.paths == nullptr) return nullptr;
    PathCache::Entry* native = guessed != nullptr ? guessed : local.paths->cache.find(caller);
    if (native == nullptr || !native->stack.has_python) return native;
    if (!has_joined(local)) return nullptr;
    return local.paths->cache.find_python(native->key, local.process->paths.hash_python(*local.thread));
}

Stack examine_stack(Caller caller, const PathCache::Entry* known) noexcept {
    Local& local = this_thread;
    Stack stack;
    guarded([&] { stack = local.process->paths.find(caller, known, *local.paths, *local.thread); });
    if (local.thread->depth > 0) end_left_calls(local, caller, stack);
    if (stack.is_new && local.thread->depth == 0) note_python_handler(stack.path);
    return stack;
}

}  // namespace rollcall
