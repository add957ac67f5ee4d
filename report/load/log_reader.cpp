// Checks every size against the file before anything is allocated for it.
#include "load/log_reader.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "load/snapshot.h"
#include "model/job.h"

namespace rollcall::load {
namespace {

using format::Header;
using model::Process;

template <class T>
T read_struct(std::string_view bytes) {
    T value{};
    std::memcpy(static_cast<void*>(&value), bytes.data(), std::min(sizeof(T), bytes.size()));
    return value;
}

// `bytes` begin at `base` in the snapshot. A section outside them is empty.
template <class T>
std::vector<T> read_section(const Header& header, format::Section section, std::string_view bytes,
                            std::size_t base = 0) {
    const format::Extent& extent = header.sections[section];
    const std::uint64_t size = extent.capacity * sizeof(T);
    if (size == 0 || extent.offset < base || extent.offset - base + size > bytes.size()) return {};
    std::vector<T> table(extent.capacity);
    std::memcpy(static_cast<void*>(table.data()), bytes.data() + (extent.offset - base), size);
    return table;
}

std::vector<model::Entry> entries_of(const std::vector<format::Record>& slots) {
    std::vector<model::Entry> entries;
    for (const format::Record& slot : slots) {
        if (slot.kind == format::SlotKind::record) entries.push_back({slot, {}});
        if (slot.kind != format::SlotKind::text || entries.empty()) continue;
        const auto text = std::bit_cast<format::TextSlot>(slot);
        entries.back().text.append(text.text.data(), std::min<std::size_t>(text.length, text.text.size()));
    }
    return entries;
}

void read_sites(Process& process, std::string_view bytes, model::Sites& sites) {
    const std::vector<char> strings = read_section<char>(process.header, format::strings, bytes);
    const auto string = [&](std::uint32_t offset) {
        return offset < strings.size()
                   ? std::string_view(&strings[offset],
                                      strnlen(&strings[offset], std::min<std::size_t>(strings.size() - offset, 4096)))
                   : "";
    };
    for (const format::Site& site : read_section<format::Site>(process.header, format::sites, bytes)) {
        process.sites.push_back(
            site.kind == format::Site::Kind::native ? sites.native(string(site.file), site.stamp, site.place)
            : site.kind == format::Site::Kind::python
                ? sites.python(string(site.file), string(site.function), static_cast<int>(site.place))
                : model::SiteId::unknown);
    }
    if (process.progress != process.header.observed.stack_progress) return;
    const std::vector<char> stack = read_section<char>(process.header, format::stack, bytes);
    for (std::string_view rest(stack.data(), stack.size()); !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        const std::size_t first_tab = line.find('\t');
        if (first_tab == std::string_view::npos) continue;
        std::uint64_t place = 0;
        const char* after = std::from_chars(line.data() + first_tab + 1, line.end(), place).ptr;
        const std::string_view file = line.substr(0, first_tab);
        process.stack.push_back(after == line.end()
                                    ? sites.native(file, 0, place)
                                    : sites.python(file, {after + 1, line.end()}, static_cast<int>(place)));
    }
}

void read_threads(Process& process, std::string_view bytes) {
    const std::vector<format::Thread> threads = read_section<format::Thread>(process.header, format::threads, bytes);
    for (std::size_t index = 0; index < threads.size(); ++index) {
        const format::Thread& thread = threads[index];
        process.progress += thread.progress;
        const bool unmoved = thread.progress == thread.seen_progress;
        model::Activity activity{.thread = static_cast<std::uint16_t>(index),
                                 .progress = thread.progress,
                                 .stalled_ms = unmoved ? thread.stalled_ms : 0};
        const std::size_t depth = std::min<std::size_t>(
            std::max(thread.depth, activity.stalled_ms > 0 ? thread.polling : std::uint8_t{0}), thread.frames.size());
        if (thread.tid == 0 || depth == 0) continue;
        for (const format::Frame& frame : std::span(thread.frames).first(depth))
            activity.calls.push_back({frame.record, std::string(frame.subject.view())});
        activity.polling = thread.polling != 0 || is_poll(activity.innermost().call);
        if (activity.stalled_ms > 0) activity.doing = thread.activity.view();
        process.activities.push_back(std::move(activity));
    }
    std::ranges::stable_sort(process.activities, std::greater(), &model::Activity::stalled_ms);
}

template <class T, class Unused>
std::vector<T> read_in_use(const Header& header, format::Section section, std::string_view bytes, Unused unused) {
    std::vector<T> table = read_section<T>(header, section, bytes);
    std::erase_if(table, unused);
    table.shrink_to_fit();
    return table;
}

Process read_summary(const Header& header, std::string_view bytes, model::Sites& sites) {
    Process process;
    process.header = header;
    process.scopes = read_in_use<format::Scope>(header, format::scopes, bytes, [&](const format::Scope& scope) {
        const bool torn = scope.check != scope.expected_check() || scope.digest.count >> 62U != 0;
        process.scopes_torn = process.scopes_torn || torn;
        return torn || scope.kind == format::ScopeKind::unused;
    });
    std::ranges::sort(process.scopes, {}, &format::Scope::number);
    process.retired = read_section<format::Retired>(header, format::retired, bytes);
    process.member_runs = read_section<format::MemberRun>(header, format::member_runs, bytes);
    process.channels = read_in_use<format::Channel>(header, format::channels, bytes, [](const auto& channel) {
        return channel.scope == format::ScopeNumber::none;
    });
    process.handles = read_in_use<format::Handle>(
        header, format::handles, bytes, [](const auto& handle) { return handle.kind == format::HandleKind::unused; });
    process.incidents = read_in_use<format::Incident>(header, format::incidents, bytes, [](const auto& incident) {
        return incident.kind == format::IncidentKind::unused;
    });
    std::ranges::stable_sort(process.incidents, {}, &format::Incident::serial);
    read_threads(process, bytes);
    read_sites(process, bytes, sites);
    return process;
}

// The file may have been replaced by a newer snapshot since, and then the history is simply not there.
model::History read_history(const Header& header, std::string_view bytes) {
    if (hash_text(bytes) != header.history_checksum) return {};
    const std::size_t base = header.sections[format::checkpoints].offset;
    return {.ring = entries_of(read_section<format::Record>(header, format::ring, bytes, base)),
            .archive = entries_of(read_section<format::Record>(header, format::archive, bytes, base)),
            .checkpoints = read_section<format::Checkpoint>(header, format::checkpoints, bytes, base),
            .intact = true};
}

std::string fault_in_start(std::uint64_t magic, std::uint32_t version) {
    if (magic != format::magic) return "it is not a rollcall log, or its start is damaged";
    if (version == format::version) return {};
    return fmt::format("it has format {}, and this rollcall reads format {}; {}", version, format::version,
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

HostLog read_host_log(const Source& source, model::Sites& sites) {
    const std::string start = source.read(0, sizeof(format::SnapshotPrefix));
    HostLog log{.prefix = read_struct<format::SnapshotPrefix>(start)};
    log.damage =
        start.size() < sizeof(log.prefix) ? "it is cut short" : fault_in_start(log.prefix.magic, log.prefix.version);
    if (!log.damage.empty()) return log;
    const auto later = std::make_shared<const Source::Read>(source.read_later);
    std::uint64_t offset = sizeof(log.prefix);
    for (std::uint64_t index = 0; index < log.prefix.processes; ++index) {
        const auto header = read_struct<Header>(source.read(offset, sizeof(Header)));
        const std::uint64_t history = header.sections[format::checkpoints].offset;
        if (offset + std::max<std::uint64_t>(history, sizeof(Header)) > source.size) {
            log.damage = "it is cut short";
            break;
        }
        if (!fault_in_start(header.magic, header.version).empty() || !sections_fit(header, header.size)) {
            log.damage = "it is damaged";
            break;
        }
        const std::uint64_t end = std::min(offset + header.size, source.size);
        const std::string summary = source.read(offset, history);
        if (summary.size() == history && summary_checksum(summary) == header.summary_checksum &&
            ranks_are_sane(header)) {
            Process& process = log.processes.emplace_back(read_summary(header, summary, sites));
            process.read_history = [later, from = offset + history, end](const Header& own) {
                return read_history(own, (*later)(from, end - from));
            };
        } else {
            log.damage = "the log of a process in it is damaged";
        }
        if (end < offset + header.size) log.damage = "it is cut short";
        offset = end;
    }
    return log;
}

}  // namespace rollcall::load
