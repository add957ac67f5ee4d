// One exported name of an MPI function, and where its calls go.
#pragma once

#include <atomic>

#include "common/caller.h"
#include "mpi/real_function.h"
#include "process/arguments.h"

namespace rollcall::mpi {

struct Symbol;
using Handler = int (*)(Symbol& symbol, Word* words, Caller caller);

// Every symbol's first handler. It installs another once the MPI library is loaded.
int resolve(Symbol& symbol, Word* words, Caller caller);
// Makes the call without recording it.
int pass(Symbol& symbol, Word* words, Caller caller);
// Serves a function that this MPI lacks. mpi4py calls any name that it finds, and it finds ours.
int call_missing(Symbol& symbol, Word* words, Caller caller);
// Serves a large-count form by its narrow one.
int call_narrowed(Symbol& symbol, Word* words, Caller caller);

struct Symbol {
    int operator()(Word* words, Caller caller) { return handler.load(std::memory_order_acquire)(*this, words, caller); }

    RealFunction real;
    Call call;
    Handler wrapper;           // records the call
    Symbol* narrow = nullptr;  // set in a large-count form
    std::atomic<Handler> handler = resolve;
};

// Whether the call is meant for a serial stand-in for MPI. If so, every later call of the symbol is checked too.
bool is_for_stub(Symbol& symbol, Caller caller) noexcept;

}  // namespace rollcall::mpi
