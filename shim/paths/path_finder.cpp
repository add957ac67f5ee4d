// Unwinds the stacks that are not in the thread's cache.
#include "paths/path_finder.h"

#include <gnu/libc-version.h>

#include <algorithm>

#include "common/saved_errno.h"

namespace rollcall {
namespace {

// Beyond these a path has a gap. Each frame that is read costs time on every later call from that stack.
constexpr std::size_t most_frames_read = 256;
constexpr std::size_t most_native_frames = 96;

// The C library's frames above `main` or a thread's function are the same for as long as that function lasts.
bool is_in_libc(std::uintptr_t address) {
    return bias_of_code(address) == bias_of_code(reinterpret_cast<std::uintptr_t>(&gnu_get_libc_version));
}

}  // namespace

Stack PathFinder::find(Caller caller, const PathCache::Entry* known, ThreadPaths& own, format::Thread& thread) {
    if (known == nullptr) make_room(own.cache, thread);
    const PathCache::Entry& native = known != nullptr ? *known : learn(caller, own);
    if (!native.stack.has_python) return native.stack;

    const std::uint64_t frames = hash_python(thread);
    if (const PathCache::Entry* whole = own.cache.find_python(native.key, frames)) return whole->stack;
    const std::uint64_t native_key = native.key;
    make_room(own.cache, thread);
    Stack learnt = own.cache.add_python(native_key, frames, learn_python(caller, own, thread.python_state));
    learnt.is_new = true;
    return learnt;
}

std::uint64_t PathFinder::hash_python(format::Thread& thread) const {
    thread.python_state = python_.host().thread_state();
    return python_.hash(thread.python_state);
}

const PathCache::Entry& PathFinder::learn(Caller caller, ThreadPaths& own) {
    const SavedErrno saved;
    code_.check_unloads();
    StackWalk walk(caller, own.bounds);
    Unwound unwound = unwind(walk);
    if (!unwound.stack.has_python) unwound.stack.path = add(unwound.frames);
    return own.cache.add(caller, std::span(walk.words()).first(unwound.words), unwound.stack);
}

Stack PathFinder::learn_python(Caller caller, ThreadPaths& own, python::Address thread_state) {
    const SavedErrno saved;
    StackWalk walk(caller, own.bounds);
    Unwound unwound = unwind(walk);
    std::vector<PlacedFrame> frames;
    std::ranges::merge(unwound.frames, python_.frames(thread_state, unwound.interpreter_calls),
                       std::back_inserter(frames), {}, &PlacedFrame::stack, &PlacedFrame::stack);
    unwound.stack.path = add(frames);
    return unwound.stack;
}

// The interpreter's own frames are left out, since they change as it specialises a line. So are MPI's and HDF5's.
PathFinder::Unwound PathFinder::unwind(StackWalk& walk) {
    Unwound unwound;
    Stack& stack = unwound.stack;
    bool passed_mpi = false;
    for (std::size_t read = 0; read < most_frames_read && unwound.frames.size() < most_native_frames; ++read) {
        const std::optional<CodePoint> point = code_.at(walk.return_address());
        if (!point) break;
        if (read == 0) stack.caller = point->origin;
        const bool unreadable = point->origin == Origin::interpreter && !python_.known();
        if (point->origin == Origin::program || unreadable) {
            unwound.frames.push_back({point->place, walk.stack_pointer()});
        }
        if (point->origin == Origin::interpreter)
            unwound.interpreter_calls.push_back({walk.return_address(), walk.stack_pointer()});
        stack.has_python = stack.has_python || (point->origin == Origin::interpreter && python_.known());
        passed_mpi = passed_mpi || point->origin == Origin::mpi;
        if (point->origin == Origin::rollcall && stack.nesting == Stack::Nesting::unknown) {
            stack.nesting = passed_mpi ? Stack::Nesting::callback : Stack::Nesting::direct;
        }
        if (point->rule.top == FrameRule::Top::outermost) {
            if (stack.nesting == Stack::Nesting::unknown) stack.nesting = Stack::Nesting::outermost;
            return unwound;
        }
        const bool may_change = read == 0 || !is_in_libc(walk.return_address());
        if (!walk.step(point->rule)) break;
        if (may_change) unwound.words = walk.words().size();
    }
    unwound.words = walk.words().size();
    unwound.frames.push_back({format::PlaceIndex::gap, walk.stack_pointer()});
    stack.has_python = python_.known();
    if (passed_mpi && stack.nesting == Stack::Nesting::unknown) stack.nesting = Stack::Nesting::callback;
    return unwound;
}

format::PathIndex PathFinder::add(std::span<const PlacedFrame> frames) {
    std::vector<format::PlaceIndex> places;
    for (const PlacedFrame& frame : frames) {
        const bool repeats_gap =
            frame.place == format::PlaceIndex::gap && !places.empty() && places.back() == frame.place;
        if (!repeats_gap) places.push_back(frame.place);
    }
    return recorder_.hold()->paths.add(places);
}

// A recursion can have any number of stacks. Those that are still in use are soon learnt again.
void PathFinder::make_room(PathCache& cache, const format::Thread& thread) {
    constexpr std::size_t least_bytes = 16384;
    const std::size_t threads = std::max<std::size_t>(recorder_.hold()->threads.live(), 1);
    if (cache.bytes() > std::max(cache_bytes_ / threads, least_bytes)) cache.clear(thread.depth > 0);
}

}  // namespace rollcall
