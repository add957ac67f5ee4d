// Finds the whole path of a call: the program's native frames and Python's, in the order in which they were entered.
#pragma once

#include "paths/code_map.h"
#include "paths/path_cache.h"
#include "paths/python_frames.h"

namespace rollcall {

// What one thread keeps for finding its paths.
struct ThreadPaths {
    PathCache cache;
    StackBounds bounds = StackBounds::of_this_thread();
};

class PathFinder {
  public:
    // All threads' caches together stay near `cache_bytes`.
    PathFinder(Recorder& recorder, std::size_t cache_bytes)
        : recorder_(recorder), cache_bytes_(cache_bytes), code_(recorder), python_(recorder) {}

    // `known` is what the thread's cache has for the caller. It allocates if the stack is new.
    Stack find(Caller caller, const PathCache::Entry* known, ThreadPaths& own, format::Thread& thread);

    // Of the calling thread's Python frames.
    [[nodiscard]] std::uint64_t hash_python(format::Thread& thread) const;

    [[nodiscard]] const PythonFrames& python() const { return python_; }

  private:
    struct Unwound {
        Stack stack;
        std::vector<PlacedFrame> frames;  // innermost first
        std::vector<InterpreterCall> interpreter_calls;
        std::size_t words = 0;  // how many of the walk's tell this stack from any other
    };

    const PathCache::Entry& learn(Caller caller, ThreadPaths& own);
    Stack learn_python(Caller caller, ThreadPaths& own, python::Address thread_state);
    Unwound unwind(StackWalk& walk);
    format::PathIndex add(std::span<const PlacedFrame> frames);
    void make_room(PathCache& cache, const format::Thread& thread);

    Recorder& recorder_;
    std::size_t cache_bytes_;
    CodeMap code_;
    PythonFrames python_;
};

}  // namespace rollcall
