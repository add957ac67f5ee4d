// One thread's memory of the stacks that it has called from. Confirming one costs a load and a comparison a frame.
//
// A stack is looked up by its innermost return address and where that lies. Several stacks can share those. At the
// first word that differs from the remembered stack, the search goes on under a key that includes the word found.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "format/path.h"
#include "paths/origin.h"
#include "paths/stack_walk.h"
#include "recorder/word_map.h"

namespace rollcall {

// Room for whatever a wrapper wants to remember of the last call from one stack. It starts as zeros.
struct alignas(16) Memo {
    std::array<std::byte, 416> bytes{};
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
    Memo* memo = nullptr;     // only for the program's own calls
};

class PathCache {
  public:
    struct Entry {
        Memo memo;  // unused if the stack has Python's frames, since the entries for those have their own
        std::vector<StackWord> words;  // ends in one that never matches
        Stack stack;
        std::uint64_t key = 0;
    };

    // How far a search has come.
    struct Search {
        Entry* entry = nullptr;
        const StackWord* differs = nullptr;  // the first of the entry's words that the stack does not have

        [[nodiscard, gnu::always_inline]] bool is_over() const { return differs->at == &never_matches; }
    };

    // Null if the stack is new.
    [[nodiscard, gnu::always_inline]] Entry* find(Caller caller) const { return find(caller, {}); }
    // The same in two parts. The first ends most searches, and needs few registers.
    [[nodiscard, gnu::always_inline]] Search first_look(Caller caller) const {
        return compare(entries_.find_at_home(first_key(caller)));
    }
    [[nodiscard, gnu::always_inline]] Entry* find(Caller caller, Search search) const {
        if (search.entry == nullptr) search = compare(entries_.find(first_key(caller)));
        while (search.entry != nullptr && !search.is_over()) search = compare(entries_.find(next_key(search)));
        return search.entry;
    }
    // `words` are those of a walk from `caller`, for which `find` has just failed.
    Entry& add(Caller caller, std::span<const StackWord> words, const Stack& stack);

    // The same native stack runs many lines of Python. `frames` is a hash of the interpreter's.
    [[nodiscard]] const Entry* find_python(std::uint64_t native_key, std::uint64_t frames) const {
        Entry** found = entries_.find(python_key(native_key, frames));
        return found != nullptr ? *found : nullptr;
    }
    Stack add_python(std::uint64_t native_key, std::uint64_t frames, const Stack& stack);

    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    // A call that is in progress still needs its memo.
    void clear(bool inside_call);

  private:
    static constexpr std::uintptr_t never_matches = 0;

    // Every key is even.
    [[gnu::always_inline]] static std::uint64_t first_key(Caller caller) {
        return 2 * caller.return_address() + caller.address() * 0x61c88647U;
    }
    [[gnu::always_inline]] static std::uint64_t next_key(Search search) {
        return 2 * mix(search.entry->key + reinterpret_cast<std::uintptr_t>(search.differs->at), *search.differs->at);
    }
    static std::uint64_t python_key(std::uint64_t native_key, std::uint64_t frames) {
        return 2 * mix(native_key, frames);
    }

    [[gnu::always_inline]] static Search compare(Entry* const* found) {
        if (found == nullptr) [[unlikely]] {
            return {};
        }
        // Four at a time, with no count to keep: the last word never matches.
        for (const StackWord* word = (*found)->words.data();; word += 4) {
#pragma GCC unroll 4
            for (std::size_t at = 0; at < 4; ++at) {
                if (*word[at].at != word[at].value) return {*found, word + at};
            }
        }
    }
    Entry& store(std::uint64_t key, std::span<const StackWord> words, const Stack& stack);

    WordMap<Entry*> entries_{SIZE_MAX, 256};
    std::vector<std::unique_ptr<Entry>> stored_;
    std::size_t bytes_ = 0;
};

}  // namespace rollcall
