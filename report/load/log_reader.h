// Reads snapshots into the model. It trusts nothing in them.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "format/log.h"
#include "model/paths.h"
#include "model/process.h"

namespace rollcall::load {

// A host's snapshot file.
struct Source {
    using Read = std::function<std::string(std::uint64_t offset, std::size_t size)>;

    std::uint64_t size = 0;
    Read read;        // may return less than was asked for
    Read read_later;  // kept by each process, for its history

    static Source in_memory(std::string bytes);
};

struct HostLog {
    format::SnapshotPrefix prefix;
    std::deque<model::Process> processes;
    std::string damage;  // why not all of it could be read
};

HostLog read_host_log(const Source& source, model::Paths& paths);

}  // namespace rollcall::load
