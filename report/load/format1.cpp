// Rewrites each process's snapshot as today's recorder would have written it. Calls have kept their numbers.
#include "load/format1.h"

#include <bit>
#include <utility>

#include "load/bytes.h"
#include "load/format1_layout.h"
#include "load/snapshot.h"

namespace rollcall::load {
namespace {

class Upgrade {
  public:
    explicit Upgrade(std::string_view snapshot) : bytes_(snapshot), old_(read_struct<v1::Header>(snapshot)) {}

    std::string run() {
        add_all<v1::Scope>(v1::scopes, format::scopes);
        add_all<v1::Retired>(v1::retired, format::retired);
        add_all<v1::Channel>(v1::channels, format::channels);
        add_all<v1::Incident>(v1::incidents, format::incidents);
        out_.add(format::member_runs, rows<format::MemberRun>(v1::member_runs));
        out_.add(format::strings, rows<char>(v1::strings));
        out_.add(format::stack, rows<char>(v1::stack));
        add_paths();
        add_threads_and_handles();
        const bool intact = hash_text(bytes_.substr(old_.sections[v1::checkpoints].offset)) == old_.history_checksum;
        if (intact) {
            out_.add(format::checkpoints, rows<format::Checkpoint>(v1::checkpoints), true);
            add_all<v1::Record>(v1::archive, format::archive, true);
            add_all<v1::Record>(v1::ring, format::ring, true);
        }
        std::string snapshot = out_.finish(header());
        // A damaged history stays damaged.
        if (!intact) ++snapshot[offsetof(format::Header, history_checksum)];
        return snapshot;
    }

  private:
    template <class Row>
    [[nodiscard]] std::vector<Row> rows(v1::Section section) const {
        return read_rows<Row>(bytes_, old_.sections[section].offset, old_.sections[section].capacity, sizeof(Row));
    }
    template <class Row>
    void add_all(v1::Section from, format::Section to, bool is_history = false) {
        std::vector<decltype(convert(Row{}))> converted;
        for (const Row& row : rows<Row>(from)) converted.push_back(convert(row));
        out_.add(to, converted, is_history);
    }

    static format::PathIndex path(v1::SiteIndex site) { return format::PathIndex{site}; }
    // The latest call that has these low bits.
    [[nodiscard]] std::uint64_t serial(std::uint32_t low) const {
        // A process can go on making calls between the copy of its header and that of its tables.
        constexpr std::uint64_t made_meanwhile = 1U << 24U;
        const std::uint64_t latest = old_.calls + made_meanwhile;
        const std::uint32_t age = static_cast<std::uint32_t>(latest) - low;
        return low != 0 && age <= latest ? latest - age : low;
    }

    [[nodiscard]] format::Record convert(const v1::Record& old) const {
        if (old.kind != format::SlotKind::record) return std::bit_cast<format::Record>(old);
        const bool failed = is_hdf5(old.call) ? old.result < 0 : old.result != 0;
        return {.depth = old.depth,
                .serial = serial(old.serial),
                .position = old.position,
                .period = old.period,
                .call = old.call,
                .outer = old.outer,
                .thread = old.thread,
                .flags = old.flags,
                .result = old.result == INT32_MIN ? format::Result::not_returned
                          : failed                ? format::Result::failed
                                                  : format::Result::succeeded,
                .path = path(old.site),
                .scope = old.scope,
                .peer = old.peer,
                .tag = old.tag,
                .bytes = old.bytes,
                .signature = old.signature,
                .extra = old.extra};
    }
    [[nodiscard]] format::Scope convert(const v1::Scope& old) const {
        format::Scope scope{.id = old.id,
                            .digest = old.digest,
                            .balance = old.balance,
                            .check = old.check,
                            .number = old.number,
                            .last_path = path(old.last_site),
                            .last_call = old.last_call,
                            .kind = old.kind,
                            .flags = old.flags,
                            .members = old.members,
                            .archive_end = old.archive_end,
                            .created_serial = serial(old.created_serial),
                            .closed_serial = serial(old.closed_serial),
                            .created_at = path(old.created_at),
                            .closed_at = path(old.closed_at),
                            .created_by = old.created_by,
                            .closed_by = old.closed_by};
        scope.name.assign(old.name.view());
        return scope;
    }
    static format::Retired convert(const v1::Retired& old) {
        return {old.members_key,      old.scopes,     old.total,
                path(old.created_at), old.created_by, static_cast<std::uint16_t>(old.loose)};
    }
    static format::Channel convert(const v1::Channel& old) {
        return {old.scope, old.peer, old.tag, path(old.last_send_site), old.sent, old.received, old.last_send};
    }
    [[nodiscard]] format::Incident convert(const v1::Incident& old) const {
        return {.kind = old.kind,
                .recovered = old.recovered,
                .call = old.call,
                .path = path(old.site),
                .origin = path(old.origin),
                .scope = old.scope,
                .serial = serial(old.serial),
                .position = old.position,
                .value = old.value,
                .text = old.text};
    }

    // Each site becomes a path of one frame, with the same index.
    void add_paths() {
        std::vector<format::Path> paths;
        std::vector<format::Place> places;
        std::vector<format::Module> modules(1);
        for (const v1::Site& site : rows<v1::Site>(v1::sites)) {
            paths.push_back({.place = static_cast<format::PlaceIndex>(places.size())});
            format::Place& place = places.emplace_back();
            if (site.kind == v1::Site::Kind::native) {
                place = {.offset = site.place, .module = static_cast<format::ModuleIndex>(modules.size())};
                modules.push_back({.path = site.file, .stamp = site.stamp});
            } else if (site.kind == v1::Site::Kind::python) {
                place = {.file = site.file, .function = site.function, .line = static_cast<std::uint32_t>(site.place)};
            }
        }
        out_.add(format::paths, paths);
        out_.add(format::places, places);
        out_.add(format::modules, modules);
    }

    // A handle named the thread that waited for it. Now the wait lists its requests, for which we make up names.
    void add_threads_and_handles() {
        constexpr std::uint64_t unknown_request = UINT64_MAX;
        const std::vector<v1::Handle> old_handles = rows<v1::Handle>(v1::handles);
        std::vector<format::Handle> handles;
        handles.reserve(old_handles.size());
        for (const v1::Handle& old : old_handles) {
            handles.push_back({old.kind,
                               old.flags,
                               old.call,
                               path(old.site),
                               old.scope,
                               {},
                               old.destination,
                               old.send_tag,
                               old.source,
                               old.receive_tag,
                               old.position,
                               old.starts,
                               handles.size() + 1});
        }
        std::vector<format::Thread> threads;
        std::vector<std::uint64_t> awaited;
        for (const v1::Thread& old : rows<v1::Thread>(v1::threads)) {
            format::Thread& thread = threads.emplace_back(format::Thread{.progress = old.progress,
                                                                         .tid = old.tid,
                                                                         .depth = old.depth,
                                                                         .polling = old.polling,
                                                                         .seen_progress = old.seen_progress,
                                                                         .stalled_ms = old.stalled_ms,
                                                                         .activity = old.activity});
            for (std::size_t at = 0; at < old.frames.size(); ++at) {
                thread.frames[at].record = convert(old.frames[at].record);
                thread.frames[at].subject.assign(old.frames[at].subject.view());
            }
            const std::size_t depth = std::clamp<std::size_t>(std::max(old.depth, old.polling), 1, old.frames.size());
            format::Record& wait = thread.frames[depth - 1].record;
            if (!info(wait.call).has(Arg::requests) && !info(wait.call).has(Arg::request)) continue;
            const std::size_t first = awaited.size();
            for (std::size_t at = 0; at < old_handles.size(); ++at) {
                if (old_handles[at].waiter == threads.size() &&
                    old_handles[at].waited_at == static_cast<std::uint32_t>(old.progress)) {
                    awaited.push_back(handles[at].request);
                }
            }
            if (wait.tag > 0) awaited.push_back(unknown_request);
            wait.extra = first + 1;
            wait.bytes = static_cast<std::int64_t>(awaited.size() - first);
        }
        out_.add(format::handles, handles);
        out_.add(format::threads, threads);
        out_.add(format::awaited, awaited);
    }

    [[nodiscard]] format::Header header() const {
        const v1::Observation& seen = old_.observed;
        format::Header header{
            .calls = old_.calls,
            .job = old_.job,
            .host = old_.host,
            .program = old_.program,
            .pid = old_.pid,
            .parent = old_.parent,
            .launcher_rank = old_.launcher_rank,
            .launcher_size = old_.launcher_size,
            .rank = old_.rank,
            .ranks = old_.ranks,
            .flags = old_.flags,
            .exit_status = old_.exit_status,
            .stage = old_.stage,
            .init_path = path(old_.init_site),
            .finalize_path = path(old_.finalize_site),
            .exit_path = path(old_.exit_site),
            .finalize_serial = serial(old_.finalize_serial),
            .observed = {seen.state, seen.died_alone, seen.others_dormant, seen.signal, seen.death_order, seen.progress,
                         seen.quiet_ms, seen.timeout_ms, seen.stack_progress, seen.cleared_ms, path(seen.cleared_site),
                         seen.answered, seen.cleared_call}};
        header.observed.activity.assign(seen.activity.view());
        return header;
    }

    std::string_view bytes_;
    v1::Header old_;
    SnapshotWriter out_;
};

}  // namespace

Upgraded upgrade_format1(std::string_view file) {
    auto prefix = read_struct<format::SnapshotPrefix>(file);
    Upgraded upgraded{.file = std::string(sizeof(prefix), '\0')};
    std::string_view rest = file.substr(std::min(file.size(), sizeof(prefix)));
    for (std::uint64_t left = std::exchange(prefix.processes, 0); left > 0; --left) {
        const auto header = read_struct<v1::Header>(rest);
        const std::size_t history = header.sections[v1::checkpoints].offset;
        if (std::max(history, sizeof(header)) > rest.size()) {
            upgraded.damage = "it is cut short";
            break;
        }
        if (header.magic != format::magic || header.version != 1 || history < sizeof(header) || header.size < history) {
            upgraded.damage = "it is damaged";
            break;
        }
        const std::string_view snapshot = rest.substr(0, header.size);
        rest.remove_prefix(snapshot.size());
        if (hash_text(snapshot.substr(0, history).substr(offsetof(v1::Header, job))) == header.summary_checksum) {
            upgraded.file += Upgrade(snapshot).run();
            ++prefix.processes;
        } else {
            upgraded.damage = "the log of a process in it is damaged";
        }
        if (snapshot.size() < header.size) upgraded.damage = "it is cut short";
    }
    prefix.version = format::version;
    std::memcpy(upgraded.file.data(), &prefix, sizeof(prefix));
    return upgraded;
}

}  // namespace rollcall::load
