// A library that marks the bytes which rollcall takes a count and a datatype to cover.
#include <cstdlib>
#include <vector>

#include "format/settings.h"
#include "mpi/layout.h"
#include "process/process.h"

void rollcall::stop_recording(std::string_view /*why*/) noexcept { std::abort(); }

// Returns 0 if the layout is not exact, and marks its bounds then. Otherwise 1, or 2 if it overlaps itself.
extern "C" int mark_layout(char* buffer, int count, rollcall::Word type) {
    using namespace rollcall;
    static const mpi::Abi abi = mpi::detect_abi().value();
    static std::vector<std::byte> log(log_size(format::default_memory));
    static Recorder recorder(log, format::default_memory);
    Held held = recorder.hold();
    const mpi::Layout layout = mpi::Layouts(abi).of(held, count, abi.handle(type));
    for (const mpi::ByteRun& run : layout.exact ? layout.runs() : std::span(&layout.bounds, 1)) {
        std::fill_n(buffer + run.offset, run.bytes, 1);
    }
    return !layout.exact ? 0 : layout.overlaps_itself ? 2 : 1;
}
