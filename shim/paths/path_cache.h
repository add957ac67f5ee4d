// One thread's memory of the stacks that it has called from. Confirming one costs a load and a comparison a frame.
//
// A stack is looked up by its innermost return address and where that lies. Several stacks can share those. At the
// first word that differs from the remembered stack, the search goes on under a key that includes the word found.
// Programs loop, so before any search the stack that came next the last time is tried.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "common/usually.h"
#include "format/path.h"
#include "paths/origin.h"
#include "paths/stack_walk.h"
#include "recorder/word_map.h"

namespace rollcall {

// Room for whatever a wrapper wants to remember of the last call from one stack. It starts as zeros.
struct alignas(16) Memo {
    std::array<std::byte, 464> bytes{};
};

// What a stack says about a call.
struct Stack {
    // What lies between this call and the next wrapper up the stack.
    enum class Nesting : std::uint8_t {
        outermost,  // there is no such wrapper
        direct,     // not MPI: another tool, or HDF5
        callback,   // MPI, which has called the program back
        unknown,    // the stack could not be read so far
    };

    format::PathIndex path = format::PathIndex::unknown;
    Origin caller = Origin::program;
    Nesting nesting = Nesting::unknown;
    bool has_python = false;  // its path depends on the interpreter's frames too
    bool is_new = false;      // it has Python's frames, and has only just been learnt
    Memo* memo = nullptr;     // only for the program's own calls
};

class PathCache {
  public:
    struct Entry {
        Memo memo;  // unused if the stack has Python's frames, since the entries for those have their own
        std::uint64_t first_key = 1;
        Entry* follower = this;  // that was found next, the last time, among those with a first key like its own
        Stack stack;
        std::uint64_t key = 0;
        const StackWord* words_end = nullptr;

        // They lie straight after the entry, which saves a load. One that always matches fills the last group up.
        [[nodiscard, gnu::always_inline]] StackWord* words() { return reinterpret_cast<StackWord*>(this + 1); }
        [[nodiscard, gnu::always_inline]] bool is_on_stack() {
            const StackWord* group = words();
            do {
#pragma GCC unroll 4
                for (std::size_t at = 0; at < group_size; ++at) {
                    if (!usually(*group[at].at == group[at].value)) return false;
                }
                group += group_size;
            } while (group != words_end);
            return true;
        }
    };

    PathCache() { forget_order(); }
    PathCache(const PathCache&) = delete;
    PathCache& operator=(const PathCache&) = delete;

    // Null if the stack is new.
    [[nodiscard, gnu::always_inline]] Entry* find(Caller caller) {
        Entry* guessed = guess(caller);
        return guessed != nullptr ? guessed : search(caller);
    }
    // The same in two parts. The first ends most searches, and needs few registers.
    [[nodiscard, gnu::always_inline]] Entry* guess(Caller caller) {
        const std::uint64_t key = first_key(caller);
        Entry* next = next_[turn_of(key)];
        if (!usually(next->first_key == key) || !next->is_on_stack()) return nullptr;
        // Most stacks follow themselves, and a store may have to queue behind MPI's to shared memory.
        if (!usually(next->follower == next)) take_turn(*next);
        return next;
    }
    [[nodiscard]] Entry* search(Caller caller);
    // `words` are those of a walk from `caller`, for which `find` has just failed.
    Entry& add(Caller caller, std::span<const StackWord> words, const Stack& stack);

    // The same native stack runs many lines of Python. `frames` is a hash of the interpreter's.
    [[nodiscard]] Entry* find_python(std::uint64_t native_key, std::uint64_t frames) const {
        Entry** found = entries_.find(python_key(native_key, frames));
        return found != nullptr ? *found : nullptr;
    }
    Stack add_python(std::uint64_t native_key, std::uint64_t frames, const Stack& stack);

    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    // A call that is in progress still needs its memo.
    void clear(bool inside_call);

  private:
    static constexpr std::size_t group_size = 4;

    // Where a search has ended: at the stack's entry, or at the key that it would have.
    struct Search {
        Entry* found = nullptr;
        std::uint64_t key = 0;
        std::size_t confirmed = 0;  // words
    };

    [[gnu::always_inline]] static std::uint64_t first_key(Caller caller) {
        return caller.return_address() + caller.address() * 0x61c88647U;
    }
    // The table's keys are even, as it cannot hold one of all ones.
    static std::uint64_t python_key(std::uint64_t native_key, std::uint64_t frames) {
        return 2 * mix(native_key, frames);
    }

    // Stacks whose first keys end in the same byte take turns.
    [[gnu::always_inline]] static std::uint8_t turn_of(std::uint64_t first_key) { return first_key & UINT8_MAX; }
    [[gnu::always_inline]] void take_turn(Entry& entry) {
        latest_[turn_of(entry.first_key)] = &entry;
        next_[turn_of(entry.first_key)] = entry.follower;
    }
    void forget_order() {
        next_.fill(&none_);
        latest_.fill(&none_);
    }

    [[nodiscard]] Search walk_keys(Caller caller) const;
    Entry& store(std::uint64_t key, std::span<const StackWord> words, const Stack& stack);

    std::array<Entry*, UINT8_MAX + 1> next_{};  // the followers of the latest, which saves a guess a load
    std::array<Entry*, UINT8_MAX + 1> latest_{};
    Entry none_;
    WordMap<Entry*> entries_{SIZE_MAX};
    std::vector<std::unique_ptr<std::byte[]>> stored_;
    std::size_t bytes_ = 0;
};

}  // namespace rollcall
