// What was seen of one host's ranks. It holds addresses and no lines, so that only one host reads debug information.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rollcall::attach {

// A return address in a binary, or without a binary a line of Python.
struct SeenPlace {
    std::string binary;
    std::vector<std::uint8_t> build_id;
    std::uint32_t stamp = 0;
    bool replaced = false;  // the binary was rebuilt or deleted after the rank loaded it
    std::uint64_t offset = 0;
    std::string function;
    std::string file;
    int line = 0;
    std::uint16_t first_column = 0;
    std::uint16_t end_column = 0;
};

// One look at one rank.
struct Sighting {
    std::vector<std::size_t> path;   // indices of the host's places, outermost first, as far as the call
    bool whole = false;              // no outer frame is missing
    std::vector<std::string> calls;  // outermost first: H5Fclose, MPI_Barrier
    std::string doing;               // "computing", "sleeping", "blocked in the kernel, reading in.h5"
    bool stopped = false;            // by a signal or a debugger
    bool in_other_thread = false;
    bool script_ended = false;  // the process is Python's, and no Python code runs on its main thread
};

// What became of the call that a rank was first seen in.
enum class Progress : std::uint8_t {
    none_seen,  // its callers' variables did not change, which is all that could be watched
    none,       // it did not return
    returned,
};

struct SeenRank {
    std::string job;  // the same on every host
    std::int32_t rank = 0;
    std::int32_t ranks = 0;  // 0 if the launcher does not say
    std::int32_t pid = 0;
    std::int64_t started = 0;  // seconds since 1970
    std::string program;
    std::string slurm_job;
    std::string slurm_step;
    bool has_mpi = false;
    std::string run_folder;  // if it runs under rollcall

    std::string refusal;  // why it may not be looked at, and what to do
    bool unknown_python = false;
    std::vector<Sighting> sightings;
    Progress progress = Progress::none_seen;
};

struct HostSamples {
    std::string host;
    std::vector<SeenRank> ranks;
    std::vector<SeenPlace> places;
    std::uint64_t milliseconds = 0;  // from the first sample to the last
};

// As one word of letters.
std::string encode(const HostSamples& samples);
// Nothing if the text is not whole.
std::optional<HostSamples> decode(const std::string& text);

}  // namespace rollcall::attach
