// Samples travel as CBOR, two letters to a byte: JSON could not hold a path that is not UTF-8.
// Both ends are the same program.
#include "attach/samples.h"

#include <nlohmann/json.hpp>

namespace rollcall::attach {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenPlace, binary, build_id, stamp, replaced, offset, function, file, line,
                                   first_column, end_column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, path, whole, calls, doing, stopped, in_other_thread, script_ended)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenRank, job, rank, ranks, pid, started, program, slurm_job, slurm_step, has_mpi,
                                   run_folder, refusal, unknown_python, sightings, progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostSamples, host, ranks, places, milliseconds)

std::string encode(const HostSamples& samples) {
    std::string text;
    for (const std::uint8_t byte : nlohmann::json::to_cbor(samples)) {
        text += static_cast<char>('a' + byte / 16);
        text += static_cast<char>('a' + byte % 16);
    }
    return text;
}

std::optional<HostSamples> decode(const std::string& text) {
    std::vector<std::uint8_t> bytes;
    for (std::size_t at = 0; at + 1 < text.size(); at += 2) bytes.push_back((text[at] - 'a') * 16 + text[at + 1] - 'a');
    const auto json = nlohmann::json::from_cbor(bytes, true, false);
    return json.is_object() ? std::optional(json.get<HostSamples>()) : std::nullopt;
}

}  // namespace rollcall::attach
