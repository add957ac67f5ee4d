// Which findings the rules give, and in what order, for jobs that are written out as plain values.
#include <csignal>
#include CATCH_HEADER

#include "load/source_lines.h"
#include "rules/analyse.h"
#include "rules/order.h"

namespace rollcall::rules {
namespace {

struct PlainJob {
    explicit PlainJob(Rank size) : processes(size) {
        for (Rank rank = 0; rank < size; ++rank) {
            Process& process = processes[rank];
            process.pid = process.mpi_rank = rank;
            process.mpi_size = size;
            process.sees_mpi = true;
            process.stage = Stage::finalized;
            process.read_history = [] { return History{.intact = true}; };
        }
    }

    void leak_lists(Rank rank, std::size_t count, PathId path) {
        std::vector<Handle>& handles = processes[rank].handles;
        handles.insert(handles.end(), count,
                       {.kind = HandleKind::access_list, .call = Call::H5Pset_fapl_mpio, .path = path});
    }

    void crash(Rank rank) {
        processes[rank].stage = Stage::running;
        processes[rank].observed = {.dead = true, .signal = SIGSEGV};
    }

    [[nodiscard]] Findings findings() const {
        Run run;
        run.jobs.emplace_back(processes, paths);
        return analyse(run, {}).findings;
    }

    [[nodiscard]] PathId line(std::string_view function, int number) const {
        return paths->extend(PathId::unknown, paths->python("io.py", function, number, {}));
    }

    std::deque<Process> processes;
    std::shared_ptr<Paths> paths = std::make_shared<Paths>(load::source_line_resolver());
};

TEST_CASE("leaks from one line add up, by whatever path it was reached") {
    PlainJob job(1);
    job.leak_lists(0, 5, job.line("save", 7));
    job.leak_lists(0, 5, job.line("<lambda>", 7));
    const Findings findings = job.findings();
    REQUIRE(findings.size() == 1);
    CHECK(std::get<facts::Leak>(findings[0].facts).count == 10);
    CHECK(findings[0].groups.size() == 1);
}

TEST_CASE("a few left from each of two lines are no leak") {
    PlainJob job(1);
    job.leak_lists(0, 5, job.line("save", 7));
    job.leak_lists(0, 5, job.line("save", 8));
    CHECK(job.findings().empty());
}

TEST_CASE("a crash explains what the other ranks left undone") {
    PlainJob job(2);
    job.leak_lists(0, 10, job.line("save", 7));
    job.crash(1);
    const Findings findings = job.findings();
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].kind == Kind::rank_died);
}

TEST_CASE("running out of communicators explains the crash that followed") {
    PlainJob job(2);
    job.leak_lists(1, 2040, job.line("save", 7));
    job.crash(1);
    const Findings findings = job.findings();
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].kind == Kind::communicator_leak);
}

TEST_CASE("a symptom outside any sequence comes before only the later calls of its ranks") {
    const PlainJob plain(2);
    const Job job(plain.processes, plain.paths);
    Symptoms symptoms(job);
    symptoms.all.push_back({{.began = {{1, 40}}}, Role::symptom, nullptr});
    CHECK(symptoms.began_before(*job.rank(1), 41));
    CHECK_FALSE(symptoms.began_before(*job.rank(1), 39));
    CHECK_FALSE(symptoms.began_before(*job.rank(0), 41));
}

}  // namespace
}  // namespace rollcall::rules
