// One thread's memory of the stacks that it has called from. Confirming one costs a load and a comparison a frame.
//
// A stack is looked up by its innermost return address and where that lies. Several stacks can share those. At the
// first word that differs from the remembered stack, the search goes on under a key that includes the word found.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "format/path.h"
#include "paths/origin.h"
#include "paths/stack_walk.h"
#include "recorder/word_map.h"

namespace rollcall {

// Room for whatever a wrapper wants to remember of the last call from one stack. It starts as zeros.
struct alignas(64) Memo {
    std::array<std::byte, 320> bytes{};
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
    Memo* memo = nullptr;  // only for the program's own calls, and not before Python's frames are known
};

class PathCache {
  public:
    struct Entry {
        std::uint32_t first_word = 0;
        std::uint32_t words = 0;
        Stack stack;
        std::uint64_t key = 0;
    };

    // Null if the stack is new.
    [[nodiscard, gnu::always_inline]] const Entry* find(Caller caller) const {
        std::uint64_t key = first_key(caller);
        return search(key).entry;
    }
    // `words` are those of a walk from `caller`, for which `find` has just failed.
    Entry add(Caller caller, std::span<const StackWord> words, const Stack& stack);

    // The same native stack runs many lines of Python. `frames` is a hash of the interpreter's.
    [[nodiscard]] const Entry* find_python(const Entry& native, std::uint64_t frames) const {
        return entries_.find(mix(native.key, frames));
    }
    Stack add_python(const Entry& native, std::uint64_t frames, const Stack& stack);

    [[nodiscard]] std::size_t bytes() const { return words_.size() * sizeof(StackWord) + count_ * 4 * sizeof(Entry) + memos_.size() * sizeof(Memo); }
    // A call that is in progress still needs its memo.
    void clear(bool inside_call);

  private:
    struct Outcome {
        const Entry* entry;
        std::size_t confirmed;  // words
    };

    [[gnu::always_inline]] static std::uint64_t first_key(Caller caller) {
        return caller.return_address() + caller.address() * 0xd1b54a32d192ed03U;
    }

    // Leaves `key` as that of the entry, or of the one that is lacking.
    [[gnu::always_inline]] Outcome search(std::uint64_t& key) const {
        for (std::size_t confirmed = 0;;) {
            const Entry* entry = entries_.find(key);
            if (entry == nullptr) [[unlikely]] {
                return {nullptr, confirmed};
            }
            const StackWord* const first = words_.data() + entry->first_word;
            const StackWord* const end = first + entry->words;
            const StackWord* word = first;
            while (word != end && *word->at == word->value) ++word;
            if (word == end) [[likely]] {
                return {entry, confirmed};
            }
            confirmed += static_cast<std::size_t>(word - first) + 1;
            key = mix(key + reinterpret_cast<std::uintptr_t>(word->at), *word->at);
        }
    }

    WordMap<Entry> entries_{SIZE_MAX};
    std::vector<StackWord> words_;
    std::deque<Memo> memos_;
    std::size_t count_ = 0;
};

}  // namespace rollcall
