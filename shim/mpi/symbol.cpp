// Sends each call to the function that it would reach without us.
#include "mpi/symbol.h"

#include "mpi/stubs.h"

namespace rollcall::mpi {
namespace {

int choose_by_caller(Symbol& symbol, Word* words, Caller caller) {
    if (stub_function(symbol.real.name(), caller) != nullptr) return pass(symbol, words, caller);
    return (symbol.real.address() != nullptr ? symbol.wrapper : call_missing)(symbol, words, caller);
}

}  // namespace

bool is_for_stub(Symbol& symbol, Caller caller) noexcept {
    if (stub_function(symbol.real.name(), caller) == nullptr) return false;
    symbol.handler = choose_by_caller;
    return true;
}

int resolve(Symbol& symbol, Word* words, Caller caller) {
    if (is_for_stub(symbol, caller)) return pass(symbol, words, caller);
    if (symbol.real.address() == nullptr) return call_missing(symbol, words, caller);
    Handler unresolved = resolve;
    symbol.handler.compare_exchange_strong(unresolved, symbol.wrapper);
    return symbol.wrapper(symbol, words, caller);
}

int pass(Symbol& symbol, Word* words, Caller caller) {
    void* stub = symbol.handler == choose_by_caller ? stub_function(symbol.real.name(), caller) : nullptr;
    return AnyArguments(symbol.call, words).pass_to<int>(stub != nullptr ? stub : symbol.real.found());
}

}  // namespace rollcall::mpi
