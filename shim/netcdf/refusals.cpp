// Tells the failures that lose work from those that programs provoke on purpose.
#include "netcdf/refusals.h"

namespace rollcall::netcdf {
namespace {

using format::IncidentKind;

bool is_wrong_mode(NetcdfStatus status) {
    using enum NetcdfStatus;
    return status == in_define_mode || status == not_in_define_mode || status == in_collective_mode ||
           status == in_independent_mode;
}

std::uint64_t attempt_of(const format::Record& call, const Description& description) {
    return mix(mix(description.subject, static_cast<std::uint64_t>(info(call.call).shape)),
               static_cast<std::uint64_t>(call.scope));
}

}  // namespace

void note_failure(const Held& held, const format::Record& call, const Description& description, File* file,
                  NetcdfStatus status, std::string_view message) {
    const Shape shape = info(call.call).shape;
    // Programs enter a mode that the file may be in already. Values that are out of range do not keep the rest from
    // being transferred.
    const bool makes_sure = (shape == Shape::nc_mode || shape == Shape::nc_sync) && is_wrong_mode(status);
    if (shape == Shape::nc_access || makes_sure || status == NetcdfStatus::out_of_range) return;
    const bool commits =
        file != nullptr && file->writable &&
        (shape == Shape::nc_mode || shape == Shape::nc_wait || shape == Shape::nc_sync || shape == Shape::nc_close);
    const bool refused =
        shape == Shape::nc_write || commits || is_wrong_mode(status) || status == NetcdfStatus::requests_pending;
    if (!refused || file == nullptr) return held->incidents.add(IncidentKind::failed, call, message);
    file->has_refusals = true;
    const std::string subject = description.text.substr(0, description.text.find(format::field_separator));
    held->incidents.add(IncidentKind::netcdf_refused, call,
                        std::string(message).append(1, format::field_separator).append(subject),
                        format::PathIndex::unknown, static_cast<int>(status), attempt_of(call, description));
}

// The next pass of a loop is no second attempt, unless the program has changed the mode meanwhile.
void note_success(const Held& held, const format::Record& call, const Description& description, const File& file) {
    if (!file.has_refusals) return;
    const std::uint64_t attempt = attempt_of(call, description);
    for (format::Incident& incident : format::table<format::Incident>(held->header, format::incidents)) {
        if (incident.kind != IncidentKind::netcdf_refused || incident.subject != attempt) continue;
        if (incident.path != call.path || incident.serial < file.mode_changed) incident.recovered = 1;
    }
}

}  // namespace rollcall::netcdf
