// A name counts only if a library on the stack bears it out, since programs have routines named mpi_this and H5That.
#include "attach/calls.h"

#include <algorithm>
#include <cctype>

namespace rollcall::attach {
namespace {

using Frames = std::span<const watch::NativeFrame>;

bool is_defined_on(Frames frames, const std::string& symbol) {
    return std::ranges::any_of(frames, [&](const auto& frame) { return frame.code->file->defines(symbol); });
}

// "MPI_Barrier" for PMPI_Barrier, mpi_barrier_, mpi_barrier_f08_, and for the routines that a call jumps on to, such
// as MPICH's internal_Barrier and Open MPI's ompi_mpi_finalize.
std::string as_mpi_call(std::string_view symbol) {
    std::string name(symbol.substr(0, symbol.find('.')));
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    constexpr std::array<std::string_view, 5> starts{"mpi_", "pmpi_", "internal_", "mpii_", "ompi_mpi_"};
    const auto* start = std::ranges::find_if(starts, [&](std::string_view one) { return name.starts_with(one); });
    if (start == starts.end()) return {};
    name.erase(0, start->size());
    name = name.substr(0, std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
    if (name.ends_with("_c")) name.resize(name.size() - 2);
    if (name.empty()) return {};
    name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
    return "MPI_" + name;
}

// "H5Dcreate" for H5Dcreate2. HDF5's own routines have an underscore after the capitals: H5D__create.
std::string as_hdf5_call(std::string_view symbol) {
    if (!symbol.starts_with("H5")) return {};
    const std::size_t word = symbol.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 2);
    if (word == std::string_view::npos || std::islower(static_cast<unsigned char>(symbol[word])) == 0) return {};
    symbol = symbol.substr(0, symbol.find('.'));
    return std::string(symbol.ends_with("hdf5") ? symbol : symbol.substr(0, symbol.find_last_not_of("123") + 1));
}

// The call that the frame at `caller` is making, if it is one of MPI's or HDF5's.
std::string call_made_by(Frames frames, std::size_t caller) {
    const watch::NativeFrame& outer = frames[caller];
    const watch::NativeFrame& inner = frames[caller - 1];
    const bool leaves_its_file = outer.code->file != inner.code->file;
    // The routine may have jumped on and left no frame, but the instruction that called it still names it.
    std::vector<std::string_view> symbols;
    if (leaves_its_file) symbols.push_back(outer.code->file->import_called_before(outer.return_address));
    for (const auto& symbol : inner.code->file->function_at(inner.return_address - 1)) symbols.push_back(symbol.name);
    for (const std::string_view symbol : symbols) {
        if (std::string name = as_mpi_call(symbol); !name.empty() && is_defined_on(frames.first(caller), "P" + name))
            return name;
        if (std::string name = as_hdf5_call(symbol); !name.empty() && is_defined_on(frames.first(caller), "H5open"))
            return name;
    }
    const bool enters_mpi = leaves_its_file && !inner.code->is_program && inner.code->file->defines("PMPI_Init");
    return enters_mpi ? std::string(unnamed_call) : "";
}

// The program's own code beneath a call is a callback, and that is where the thread is.
std::size_t innermost_of_program(Frames frames) {
    const auto is_own = [](const watch::NativeFrame& frame) {
        watch::ElfFile& file = *frame.code->file;
        return frame.code->is_program && !file.defines("PMPI_Init") && !file.defines("H5open");
    };
    return std::ranges::find_if(frames, is_own) - frames.begin();
}

}  // namespace

std::vector<CallOnStack> calls_on(Frames frames, std::size_t inner) {
    std::vector<CallOnStack> calls;
    if (frames.empty()) return calls;
    for (std::size_t caller = std::min({inner, innermost_of_program(frames), frames.size() - 1}); caller > 0;
         --caller) {
        std::string name = call_made_by(frames, caller);
        // A loop that watches the clock is at no call worth naming.
        if (name == "MPI_Wtime" && calls.empty()) break;
        if (name.empty()) continue;
        if (calls.empty() || calls.back().name.starts_with("H5") != name.starts_with("H5")) {
            calls.push_back({std::move(name), caller});
        }
    }
    return calls;
}

bool is_polling_call(std::string_view name) {
    return name.starts_with("MPI_Test") || name == "MPI_Iprobe" || name == "MPI_Improbe" || name == "MPI_Win_test" ||
           name == "MPI_Parrived" || name.starts_with("MPI_Request_get_status");
}

}  // namespace rollcall::attach
