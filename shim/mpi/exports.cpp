// Exports each row of the MPI table under its names.
//
// The PMPI names are there because Fortran bindings call them directly. Each name forwards to the next definition
// of that same name, so another profiling tool still sees its calls.
#include "recorder/exports.h"

#include "mpi/quick.h"

namespace rollcall::mpi {

#define ROLLCALL_AND(...) __VA_OPT__(, ) __VA_ARGS__
#define ROLLCALL_SYMBOL(symbol, call, count, narrow)                                                         \
    static constinit Symbol of_##symbol{RealFunction(#symbol), signature_of<Call::call>, narrow};            \
    ROLLCALL_EXPORT [[gnu::flatten]] int symbol(ROLLCALL_WORDS_##count(Word)) {                              \
        constexpr bool large = !std::is_null_pointer_v<decltype(narrow)>;                                    \
        return wrap<Call::call, large>(of_##symbol, ROLLCALL_CALLER ROLLCALL_AND(ROLLCALL_WORDS_##count())); \
    }
#define ROLLCALL_ROW(name, count, ...)                \
    ROLLCALL_SYMBOL(MPI_##name, name, count, nullptr) \
    ROLLCALL_SYMBOL(PMPI_##name, name, count, nullptr)
#define ROLLCALL_LARGE_ROW(name, count, ...)                     \
    ROLLCALL_ROW(name, count, _)                                 \
    ROLLCALL_SYMBOL(MPI_##name##_c, name, count, &of_MPI_##name) \
    ROLLCALL_SYMBOL(PMPI_##name##_c, name, count, &of_PMPI_##name)
#define ROLLCALL_FAMILY(number, rows) rows(ROLLCALL_ROW, ROLLCALL_LARGE_ROW)

ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY)

}  // namespace rollcall::mpi
