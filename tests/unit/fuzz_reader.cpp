// libFuzzer's way into the log reader, the rules and the report.
#include "render/text.h"
#include "rules/analyse.h"
#include "simulated.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace rollcall;
    std::string file(data, data + size);
    simulated::reseal(file);
    const model::Run run = simulated::read_run(file);
    // A log may claim millions of ranks. The rules take a step for each, which under the sanitizers is half a minute.
    for (const model::Job& job : run.jobs) {
        if (job.size() > 1024) return -1;
    }
    model::Report report = rules::analyse(run);
    // The paths are the fuzzer's, and a report shows the culprit's line from the disk.
    for (model::Finding& finding : report.findings) finding.culprit.reset();
    render::text(report);
    return 0;
}
