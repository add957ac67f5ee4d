// Hands each finding to the function that describes its facts.
#include "wording/findings.h"

#include "wording/describe.h"
#include "wording/names.h"

namespace rollcall::wording {
namespace {

Text describe(const Context&, std::monostate) { return {}; }

}  // namespace

void put_in_words(const Job& job, Finding& finding) {
    if (!finding.summary.empty()) return;
    // An OpenMP region is a call of the runtime's, which the program did not write.
    const std::string called = finding.culprit ? finding.culprit->called : "";
    const bool is_region = called.starts_with("GOMP_") || called.starts_with("__kmpc_");
    const Context context{job, finding.culprit && finding.culprit->is_python(), is_region ? "" : called,
                          finding.culprit && is_fortran_file(finding.culprit->file)};
    Text text = std::visit([&](const auto& found) { return describe(context, found); }, finding.facts);
    finding.summary = std::move(text.summary);
    finding.advice = std::move(text.advice);
}

Finding as_consequence(const Finding& finding) {
    return {.kind = finding.kind, .severity = Severity::note, .summary = "as a result, " + finding.summary};
}

void suggest_thorough(Finding& finding, Suspect suspect) {
    finding.advice += fmt::format(
        "{}The program {}: run it again with --thorough (ROLLCALL_THOROUGH=1), which checks {}.",
        finding.advice.empty() ? "" : " ",
        suspect == Suspect::buffers ? "makes nonblocking or one-sided calls, so its data may have been wrong"
                                    : "receives from MPI_ANY_SOURCE, so a receive may have taken the wrong message",
        suspect == Suspect::buffers ? "their buffers" : "for that");
}

Finding unreadable_logs(const std::vector<std::string>& damage) {
    const std::string more = damage.size() > 1 ? fmt::format(" (and {} more)", damage.size() - 1) : "";
    return {.kind = Kind::incomplete_log,
            .severity = Severity::warning,
            .summary = "part of the logs could not be read: " + damage.front() + more,
            .advice = "This report covers the rest."};
}

Finding nothing_recorded() {
    return {
        .kind = Kind::nothing_recorded,
        .severity = Severity::warning,
        .summary = "no MPI or HDF5 call was recorded, so nothing was checked",
        .advice =
            "Either the command made none, or LD_PRELOAD did not reach them: MPI or HDF5 is linked statically (relink "
            "with the shared libraries; for h5pcc, -shlib), or a script or container cleared the environment. "
            "`rollcall doctor -- COMMAND` shows which. If a message above says `not recording`, that is the reason."};
}

}  // namespace rollcall::wording
