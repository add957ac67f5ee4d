// Makes a wrapper from each row of the MPI table, and exports it under the row's names.
//
// The PMPI names are there because Fortran bindings call them directly. Each name forwards to the next definition
// of that same name, so another profiling tool still sees its calls.
#include "process/exports.h"

#include "mpi/collectives.h"
#include "mpi/creation.h"
#include "mpi/lifecycle.h"
#include "mpi/messages.h"
#include "mpi/waits.h"
#include "mpi/windows.h"

namespace rollcall::mpi {
namespace {

template <Call which, int (*body)(Recorded<which>&)>
int wrap(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) [[unlikely]] {
        return pass(symbol, words, caller);
    }
    Recorded<which> call(symbol, words, caller, admission);
    return body(call);
}

template <Call which, Shape... shapes>
constexpr bool has_shape = ((info(which).shape == shapes) || ...);

// A call that programs make in their inner loops has a wrapper compiled for its row alone.
template <Call which>
consteval Handler wrapper_of() {
    using enum Shape;
    if constexpr (has_shape<which, duplicate, derive, bridge, file_open, window_create>) {
        return wrap_creation;
    } else if constexpr (has_shape<which, from_group>) {
        return wrap_creation_from_group;
    } else if constexpr (has_shape<which, release, close>) {
        return wrap_close;
    } else if constexpr (has_shape<which, type_free>) {
        return wrap_type_free;
    } else if constexpr (has_shape<which, lock, unlock, flush, post, access, complete, window_wait>) {
        return wrap_window_sync;
    } else if constexpr (has_shape<which, init, session_init>) {
        return wrap_init;
    } else if constexpr (has_shape<which, finalize, session_finalize>) {
        return wrap_finalize;
    } else if constexpr (has_shape<which, abort>) {
        return wrap_abort;
    } else if constexpr (has_shape<which, local>) {
        return wrap<which, record_local<which>>;
    } else if constexpr (has_shape<which, message, buffered, probe>) {
        return wrap<which, record_message<which>>;
    } else if constexpr (has_shape<which, wait_all, wait_any, test_some, inspect>) {
        return wrap<which, record_wait<which>>;
    } else if constexpr (has_shape<which, start, request_free, cancel>) {
        return wrap<which, record_request_change<which>>;
    } else {
        static_assert(info(which).has(Trait::collective));
        return wrap<which, record_collective<which>>;
    }
}

}  // namespace

// The array keeps the export's frame on the stack while the call lasts, and `Caller` points into that frame.
#define ROLLCALL_SYMBOL(symbol, name, narrow, ...)                                                            \
    static constinit Symbol of_##symbol{RealFunction(#symbol), Call::name, wrapper_of<Call::name>(), narrow}; \
    ROLLCALL_EXPORT int symbol(ROLLCALL_WORDS(Word, __VA_ARGS__)) {                                           \
        std::array<Word, std::max<std::size_t>(info(Call::name).parameters.size(), 1)> words{                 \
            ROLLCALL_WORDS(, __VA_ARGS__)};                                                                   \
        return of_##symbol(words.data(), ROLLCALL_CALLER);                                                    \
    }
#define ROLLCALL_ROW(name, shape, traits, ...)              \
    ROLLCALL_SYMBOL(MPI_##name, name, nullptr, __VA_ARGS__) \
    ROLLCALL_SYMBOL(PMPI_##name, name, nullptr, __VA_ARGS__)
#define ROLLCALL_LARGE_ROW(name, shape, traits, ...)                   \
    ROLLCALL_ROW(name, shape, traits, __VA_ARGS__)                     \
    ROLLCALL_SYMBOL(MPI_##name##_c, name, &of_MPI_##name, __VA_ARGS__) \
    ROLLCALL_SYMBOL(PMPI_##name##_c, name, &of_PMPI_##name, __VA_ARGS__)
#define ROLLCALL_FAMILY(number, rows) rows(ROLLCALL_ROW, ROLLCALL_LARGE_ROW)

ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY)

}  // namespace rollcall::mpi
