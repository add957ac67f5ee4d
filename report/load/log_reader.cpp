// Checks every size against the file before anything is allocated for it.
#include "load/log_reader.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "load/bytes.h"
#include "load/format1.h"
#include "load/process_reader.h"
#include "load/snapshot.h"
#include "model/job.h"

namespace rollcall::load {
namespace {

using format::Header;

constexpr std::size_t shortest_header = offsetof(Header, observed) + sizeof(format::Observation);

std::string fault_in_start(std::uint64_t magic, std::uint32_t version) {
    if (magic != format::magic) return "it is not a rollcall log, or its start is damaged";
    if (version == format::version) return {};
    return fmt::format("it has format {}, and this rollcall reads formats 1 to {}; {}", version, format::version,
                       version > format::version ? "use a newer rollcall" : "it is damaged");
}

bool ranks_are_sane(const Header& header) {
    const auto within = [](std::int32_t value) { return value >= -1 && value <= model::most_ranks; };
    return within(header.rank) && within(header.ranks) && within(header.launcher_rank) && within(header.launcher_size);
}

}  // namespace

Source Source::in_memory(std::string bytes) {
    const auto shared = std::make_shared<const std::string>(std::move(bytes));
    const Read read = [shared](std::uint64_t offset, std::size_t size) {
        return offset < shared->size() ? shared->substr(offset, size) : "";
    };
    return {shared->size(), read, read};
}

HostLog read_host_log(const Source& source, model::Paths& paths) {
    const std::string start = source.read(0, sizeof(format::SnapshotPrefix));
    HostLog log{.prefix = read_struct<format::SnapshotPrefix>(start)};
    if (start.size() == sizeof(log.prefix) && log.prefix.magic == format::magic && log.prefix.version == 1) {
        Upgraded upgraded = upgrade_format1(source.read(0, source.size));
        log = read_host_log(Source::in_memory(std::move(upgraded.file)), paths);
        if (!upgraded.damage.empty()) log.damage = upgraded.damage;
        return log;
    }
    log.damage =
        start.size() < sizeof(log.prefix) ? "it is cut short" : fault_in_start(log.prefix.magic, log.prefix.version);
    if (!log.damage.empty()) return log;
    const auto later = std::make_shared<const Source::Read>(source.read_later);
    std::uint64_t offset = sizeof(log.prefix);
    for (std::uint64_t index = 0; index < log.prefix.processes; ++index) {
        const std::string own = source.read(offset, sizeof(Header));
        // An earlier release's header may be shorter than ours.
        const auto header = read_struct<Header>(std::string_view(own).substr(
            0, std::max<std::size_t>(read_struct<Header>(own).header_size, shortest_header)));
        const std::uint64_t history = header.history_offset;
        if (offset + std::max<std::uint64_t>(history, shortest_header) > source.size) {
            log.damage = "it is cut short";
            break;
        }
        if (!fault_in_start(header.magic, header.version).empty() || !sections_fit(header, header.size) ||
            history < shortest_header || history > header.size) {
            log.damage = "it is damaged";
            break;
        }
        const std::uint64_t end = std::min(offset + header.size, source.size);
        const std::string summary = source.read(offset, history);
        if (summary.size() == history && summary_checksum(summary) == header.summary_checksum &&
            ranks_are_sane(header)) {
            const auto read_rest = [later, from = offset + history, end] { return (*later)(from, end - from); };
            log.processes.push_back(read_process(header, summary, read_rest, paths));
        } else {
            log.damage = "the log of a process in it is damaged";
        }
        if (end < offset + header.size) log.damage = "it is cut short";
        offset = end;
    }
    return log;
}

}  // namespace rollcall::load
