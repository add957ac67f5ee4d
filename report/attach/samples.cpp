// Samples cross between hosts as JSON. Both ends are the same program.
#include "attach/samples.h"

#include <nlohmann/json.hpp>

namespace rollcall::attach {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenPlace, binary, build_id, stamp, replaced, offset, function, file, line,
                                   first_column, end_column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, path, whole, calls, doing, stopped, in_other_thread, script_ended)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenRank, job, rank, ranks, pid, program, slurm_job, slurm_step, has_mpi, run_folder,
                                   refusal, unknown_python, sightings, progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostSamples, host, ranks, places, milliseconds)

std::string encode(const HostSamples& samples) {
    return nlohmann::json(samples).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::optional<HostSamples> decode(const std::string& text) {
    const auto json = nlohmann::json::parse(text, nullptr, false);
    return json.is_object() ? std::optional(json.get<HostSamples>()) : std::nullopt;
}

}  // namespace rollcall::attach
