// Exports each form of each row of the netCDF table. There are a thousand, so all share one body.
#include "process/exports.h"

#include "netcdf/dispatch.h"

namespace rollcall::netcdf {

// The array keeps the export's frame on the stack while the call lasts, and `Caller` points into that frame.
#define ROLLCALL_SYMBOL(symbol, row, suffix, ...)                          \
    ROLLCALL_EXPORT int symbol(ROLLCALL_WORDS(Word, __VA_ARGS__)) {        \
        constexpr Call call = netcdf_call(NetcdfRow::row, Suffix::suffix); \
        Word words[]{ROLLCALL_WORDS(, __VA_ARGS__)};                       \
        return dispatch(call, #symbol, words, ROLLCALL_CALLER);            \
    }
#define ROLLCALL_FORM(type, name, tail, ...) ROLLCALL_SYMBOL(name##_##type##tail, name##tail, of_##type, __VA_ARGS__)
#define ROLLCALL_ROW(forms, name, tail, shape, traits, ...)    \
    ROLLCALL_SYMBOL(name##tail, name##tail, none, __VA_ARGS__) \
    ROLLCALL_##forms(ROLLCALL_FORM, name, tail, __VA_ARGS__)
ROLLCALL_NETCDF_CALLS(ROLLCALL_ROW)

}  // namespace rollcall::netcdf
