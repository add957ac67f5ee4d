// A call's arguments, reached by the roles that its row gives them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "format/calls.h"

namespace rollcall {

// Every argument of every wrapped call is an integer or a pointer.
using Word = std::uintptr_t;

template <class Result, std::size_t... places>
[[gnu::always_inline]] inline Result call_with(void* function, [[maybe_unused]] const Word* words,
                                               std::index_sequence<places...> /*unused*/) {
    return reinterpret_cast<Result (*)(decltype(Word{places})...)>(function)(words[places]...);
}

// For a row that is known when the wrapper is compiled. A role that it lacks does not compile.
template <Call which>
class Arguments {
  public:
    struct Role {
        consteval Role(Arg role) : at(info(which).parameters.place_of(role)) {  // NOLINT(*-explicit-*)
            if (at == info(which).parameters.size()) the_row_has_no_such_role();
        }
        static void the_row_has_no_such_role();

        std::size_t at;
    };

    [[gnu::always_inline]] explicit Arguments(Word* words) : words_(words) {}

    // The real function is given what is written here.
    [[nodiscard, gnu::always_inline]] Word& word(Role role) const { return words_[role.at]; }
    [[nodiscard, gnu::always_inline]] int integer(Role role) const { return static_cast<int>(word(role)); }
    [[nodiscard, gnu::always_inline]] int* integers(Role role) const { return reinterpret_cast<int*>(word(role)); }
    [[nodiscard, gnu::always_inline]] const char* text(Role role) const {
        return reinterpret_cast<const char*>(word(role));
    }

    template <class Result>
    [[gnu::always_inline]] Result pass_to(void* function) const {
        return call_with<Result>(function, words_, std::make_index_sequence<info(which).parameters.size()>());
    }

  private:
    Word* words_;
};

// For code that serves many rows, and need not be quick. A role that the row lacks reads as 0.
class AnyArguments {
  public:
    AnyArguments(Call which, Word* words) : row(info(which)), words_(words) {}

    template <class T = Word>
    [[nodiscard]] T get(Arg role) const {
        const Word word = row.has(role) ? words_[row.parameters.place_of(role)] : 0;
        return (T)word;  // NOLINT(*-casting, *-cstyle-cast): an integer or a pointer
    }
    void set(Arg role, Word word) const { words_[row.parameters.place_of(role)] = word; }

    // A function ignores any arguments beyond its own.
    template <class Result>
    Result pass_to(void* function) const {
        std::array<Word, Parameters::most> all{};
        std::copy_n(words_, row.parameters.size(), all.begin());
        return call_with<Result>(function, all.data(), std::make_index_sequence<Parameters::most>());
    }

    const CallInfo& row;

  private:
    Word* words_;
};

}  // namespace rollcall
