// Ranks that write real logs with no MPI behind them, and the run that the reader makes of their snapshots.
#pragma once

#include <cstring>
#include <map>
#include <vector>

#include "format/settings.h"
#include "load/load.h"
#include "load/snapshot.h"
#include "load/source_lines.h"
#include "recorder/call_guard.h"

namespace rollcall::simulated {

// What varies between the collectives of a test.
struct Collective {
    Call call = Call::Allreduce;
    int line = 1;
    std::int64_t bytes = 8;

    bool operator==(const Collective&) const = default;
};

class Rank {
  public:
    Rank(std::int32_t rank, std::int32_t size) : memory_(log_size(format::least_memory) / sizeof(format::Record) + 1) {
        std::memset(static_cast<void*>(memory_.data()), 0, memory_.size() * sizeof(format::Record));
        recorder = std::make_unique<Recorder>(std::as_writable_bytes(std::span(memory_)), format::least_memory);
        header().ranks = size;
        header().stage = format::Stage::running;
        header().flags = format::Header::sees_mpi;
        header().observed.timeout_ms = 60'000;
        const Held held = recorder->hold();
        thread = held->threads.add(1);
        const format::MemberRun everyone{0, 1, size};
        world = held->scopes.open(format::ScopeKind::world, 1, held->scopes.members({&everyone, 1}, 0), {});
        become(rank);
        recorder->open();
    }

    void become(std::int32_t rank) const { header().rank = header().pid = world->members.self = rank; }
    [[nodiscard]] format::Header& header() const { return recorder->header(); }
    [[nodiscard]] format::PathIndex path(int line) {
        format::PathIndex& known = paths_[line];
        if (known == format::PathIndex::unknown) known = add_path(line);
        return known;
    }

    CallGuard& begin(Call call, int line) {
        static constexpr std::array<std::uintptr_t, 2> frame{};
        inside = std::make_unique<CallGuard>(*recorder, *thread, Caller{frame.data()}, call, path(line), 0);
        return *inside;
    }
    void enter(const Collective& collective) {
        begin(collective.call, collective.line).record.bytes = collective.bytes;
        inside->enter(recorder->hold(), *world);
    }
    void leave() {
        inside->leave(true);
        inside.reset();
    }
    void make(const Collective& collective) {
        enter(collective);
        leave();
    }
    void finalize() const { header().stage = format::Stage::finalized; }

    // As the watchdog marks a call that has not returned for some seconds.
    void stall() const {
        thread->seen_progress = thread->progress;
        thread->stalled_ms = 5000;
    }

    [[nodiscard]] std::string snapshot(load::Detail detail = {}) const {
        return load::snapshot(std::as_bytes(std::span(memory_)), detail);
    }

  private:
    std::vector<format::Record> memory_;

  public:
    std::unique_ptr<Recorder> recorder;
    format::Thread* thread = nullptr;
    format::Scope* world = nullptr;
    std::unique_ptr<CallGuard> inside;

  private:
    [[nodiscard]] format::PathIndex add_path(int line) const {
        const Held held = recorder->hold();
        PathTable& table = held->paths;
        const std::array places{table.add(format::Place{
            .file = table.add("model.py"), .function = table.add("step"), .line = static_cast<std::uint32_t>(line)})};
        return table.add(places);
    }

    std::map<int, format::PathIndex> paths_;
};

inline std::string host_file(const std::vector<std::string>& snapshots) {
    const format::SnapshotPrefix prefix{.final = 1, .processes = snapshots.size()};
    std::string bytes(reinterpret_cast<const char*>(&prefix), sizeof(prefix));
    for (const std::string& snapshot : snapshots) bytes += snapshot;
    return bytes;
}

inline model::Run read_run(std::string file) {
    const auto paths = std::make_shared<model::Paths>(load::source_line_resolver());
    load::HostLog log = load::read_host_log(load::Source::in_memory(std::move(file)), *paths);
    model::Run run;
    if (!log.damage.empty()) run.damage.push_back(log.damage);
    load::add_jobs(run, std::move(log.processes), paths);
    return run;
}

// Gives damaged snapshots valid checksums, so that the damage reaches the code behind them.
inline void reseal(std::string& file) {
    for (std::size_t at = sizeof(format::SnapshotPrefix); at + sizeof(format::Header) <= file.size();) {
        format::Header header;
        std::memcpy(&header, &file[at], sizeof(header));
        const std::size_t size = std::clamp<std::size_t>(header.size, sizeof(header), file.size() - at);
        load::seal(std::span(file).subspan(at, size));
        at += size;
    }
}

}  // namespace rollcall::simulated
