// One call of an MPI function, with its arguments reached by their letters in the table.
#pragma once

#include <array>
#include <tuple>

#include "mpi/state.h"
#include "sites/real_function.h"

namespace rollcall::mpi {

// Every argument of every wrapped call is an integer or a pointer, and a callee ignores any beyond its own.
using Words = std::array<Word, 12>;

struct Signature {
    constexpr explicit Signature(Call of)
        : call(of), shape(info(of).shape), poll(is_poll(of)), deferred(makes_request(of)) {
        place.fill(-1);
        for (const char letter : info(of).arguments) place[letter] = static_cast<std::int8_t>(info(of).at(letter));
    }

    Call call;
    Shape shape;
    bool poll;
    bool deferred;  // it leaves a request
    std::array<std::int8_t, 128> place{};
};

template <Call call>
inline constexpr Signature signature_of{call};

// One exported name.
struct Symbol {
    RealFunction real;
    const Signature& signature;
    Symbol* narrow = nullptr;           // set in a large-count form
    std::atomic<bool> lacking = false;  // the loaded MPI has only that narrow form
};

class Invocation {
  public:
    Invocation(Symbol& symbol, Words& words) : signature(symbol.signature), symbol_(symbol), words_(words) {}

    [[nodiscard]] bool has(char letter) const { return signature.place[letter] >= 0; }
    [[nodiscard]] Word& word(char letter) const { return words_[signature.place[letter]]; }
    [[nodiscard]] Word word_at(std::size_t place) const { return words_[place]; }
    [[nodiscard]] int integer(char letter) const { return static_cast<int>(word(letter)); }
    template <class T>
    [[nodiscard]] T* pointer(char letter) const {
        return reinterpret_cast<T*>(word(letter));
    }
    [[nodiscard]] std::int64_t count(char letter) const {
        return symbol_.narrow != nullptr ? static_cast<std::int64_t>(word(letter)) : integer(letter);
    }
    [[nodiscard]] std::int64_t count(char letter, int index) const {
        return symbol_.narrow != nullptr ? pointer<std::int64_t>(letter)[index] : pointer<int>(letter)[index];
    }

    [[nodiscard]] int forward() const {
        using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
        return std::apply(reinterpret_cast<Function>(symbol_.real.address()), words_);
    }

    const Signature& signature;

  private:
    Symbol& symbol_;
    Words& words_;
};

// Keeps MPI's own words for an error.
void note_failure(Recorder& recorder, const format::Record& record, int result);

// An invocation that is being recorded.
class Recorded : public Invocation {
  public:
    Recorded(const Invocation& invocation, State& known, Local& caller, format::SiteIndex site)
        : Invocation(invocation),
          state(known),
          abi(known.abi),
          local(caller),
          recorder(known.process.recorder),
          guard(recorder, *caller.thread, signature.call, site),
          record(guard.record) {}

    [[nodiscard]] Word handle(char letter) const { return abi.handle(word(letter)); }

    // Needs the lock. Looks up the communicator, file or window that the call is made on.
    format::Scope* find_scope() {
        format::Scope* scope = has('c')   ? state.scope_of(handle('c'))
                               : has('w') ? state.scope_of(handle('w'))
                               : has('f') ? state.scope_of(word('f'))
                                          : nullptr;
        if (scope != nullptr) record.scope = scope->number;
        return scope;
    }

    // Needs the lock. Tracks the request that the call made, and returns its entry if there is room.
    format::Handle* add_request(format::Scope* scope);

    // Takes the lock.
    int leave(int result) {
        if (result != 0) [[unlikely]] {
            note_failure(result);
        }
        const auto held = recorder.hold();
        guard.leave(result);
        return result;
    }
    void note_failure(int result) { mpi::note_failure(recorder, record, result); }

    State& state;
    const Abi& abi;
    Local& local;
    Recorder& recorder;
    CallGuard guard;
    format::Record& record;
};

int dispatch(Symbol& symbol, Words& words, Caller caller);

// The bodies, each for the shapes of one family.
int record_collective(Recorded& call);
int record_local(Recorded& call);
int record_creation(Recorded& call);
int record_creation_from_group(Recorded& call);
int record_close(Recorded& call);
int record_message(Recorded& call);
int record_wait(Recorded& call);
int record_request_change(Recorded& call);
int record_window_sync(Recorded& call);
int record_init(Invocation& call, Caller caller);
int record_finalize(Recorded& call);
int record_abort(Recorded& call);

// Describes the arguments that must agree, and enters the call as its scope's next collective.
format::Scope* enter_collective(Recorded& call, std::string_view text = {});
inline void count_send(format::Channel& channel, Call call, format::SiteIndex site) {
    ++channel.sent;
    channel.last_send = call;
    channel.last_send_site = site;
}
// Needs the lock. Counts what a request sends when it starts.
void count_send(Recorder& recorder, format::Scope* scope, const format::Handle& request);
// Needs the lock. Forgets a window's locks and epochs.
void drop_epochs(State& state, const format::Scope& window);

// Serves a function that this MPI lacks. mpi4py calls any name that it finds, and it finds ours.
int call_missing(Symbol& symbol, Words words, Caller caller);

}  // namespace rollcall::mpi
