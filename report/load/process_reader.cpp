// Reads each section, and undoes the log's economies: flag bits, and each process's own numbers for paths.
#include "load/process_reader.h"

#include <algorithm>
#include <bit>
#include <map>

#include "load/file_use_reader.h"
#include "load/path_reader.h"
#include "load/window_reader.h"

namespace rollcall::load {
namespace {

using format::Header;
using model::PathId;
using model::Process;

constexpr bool has_flag(std::uint32_t flags, std::uint32_t flag) { return (flags & flag) != 0; }

// The watchdog's words for what the kernel shows start so when the thread waits in there.
bool says_blocked(std::string_view doing) { return doing.starts_with("blocked"); }

// Converts the rows of one process's tables.
class RowReader {
  public:
    explicit RowReader(std::vector<PathId> paths) : paths_(std::move(paths)) {}

    [[nodiscard]] PathId path(format::PathIndex index) const {
        const auto at = static_cast<std::size_t>(index);
        return at < paths_.size() ? paths_[at] : PathId::unknown;
    }

    model::Entry operator()(const format::Record& record) const {
        model::Entry entry{.call = record.call,
                           .outer = record.outer,
                           .thread = record.thread,
                           .depth = static_cast<std::uint8_t>(record.depth),
                           .result = record.result,
                           .by_hdf5 = has_flag(record.flags, format::Record::by_hdf5),
                           .by_library = has_flag(record.flags, format::Record::by_library),
                           .allocates = has_flag(record.flags, format::Record::allocates),
                           .collective_mode = has_flag(record.flags, format::Record::collective),
                           .coarse = has_flag(record.flags, format::Record::coarse),
                           .period = static_cast<std::uint16_t>(record.period),
                           .path = path(record.path),
                           .scope = record.scope,
                           .serial = record.serial,
                           .position = record.position,
                           .peer = record.peer,
                           .tag = record.tag,
                           .bytes = record.bytes,
                           .signature = record.signature,
                           .agreement = format::agreement(record)};
        if (info(record.call).has(Arg::destination) || info(record.call).has(Arg::source)) {
            entry.sent = record.sent();
            entry.room = record.room();
        }
        if (is_above_mpi(record.call) || model::takes_file_name(entry.shape())) {
            entry.object = record.extra;
        } else if (model::may_have_share(entry.shape())) {
            entry.share = record.extra;
        } else if (info(record.call).has(Arg::source)) {
            entry.source = record.source();
            entry.receive_tag = record.receive_tag();
        }
        return entry;
    }

    model::Entry operator()(const format::OpeningStep& step) const {
        model::Entry entry = (*this)(step.record);
        entry.found_source = step.found_source;
        entry.found_tag = step.found_tag;
        if (model::awaits_requests(entry.shape())) entry.ends_request = static_cast<std::uint32_t>(step.record.extra);
        return entry;
    }

    model::ScopeView operator()(const format::Scope& scope) const {
        const format::Members& members = scope.members;
        return {
            .id = scope.id,
            .number = scope.number,
            .kind = scope.kind,
            .name = std::string(scope.name.view()),
            .members = {members.key, members.first_run, members.runs, members.size, members.self, members.second_group},
            .closed = has_flag(scope.flags, format::Scope::closed),
            .closed_by_library = has_flag(scope.flags, format::Scope::closed_by_library),
            .by_hdf5 = has_flag(scope.flags, format::Scope::by_hdf5),
            .loose = has_flag(scope.flags, format::Scope::loose),
            .uncounted = has_flag(scope.flags, format::Scope::uncounted),
            .writable = has_flag(scope.flags, format::Scope::writable),
            .transferring = has_flag(scope.flags, format::Scope::transferring),
            .unsized = has_flag(scope.flags, format::Scope::unsized),
            .untyped = has_flag(scope.flags, format::Scope::untyped),
            .digest = scope.digest,
            .balance = scope.balance,
            .fold = scope.fold(),
            .archive_end = scope.archive_end,
            .created_by = scope.created_by,
            .last_call = scope.last_call,
            .closed_by = scope.closed_by,
            .created_at = path(scope.created_at),
            .last_path = path(scope.last_path),
            .closed_at = path(scope.closed_at),
            .created_serial = scope.created_serial,
            .closed_serial = scope.closed_serial};
    }

    model::Mistake operator()(const format::Mistake& mistake) const {
        const Parameters& parameters = info(mistake.call).parameters;
        const bool has_argument = format::is_of_argument(mistake.fault) && mistake.parameter < parameters.size();
        return {.fault = mistake.fault,
                .certainty = mistake.certainty,
                .argument = has_argument ? parameters[mistake.parameter] : Arg::unread,
                .failed = mistake.failed != 0,
                .call = mistake.call,
                .other_call = mistake.other_call,
                .path = path(mistake.path),
                .other_path = path(mistake.other_path),
                .scope = mistake.scope,
                .element = mistake.element,
                .thread = mistake.thread,
                .serial = mistake.serial,
                .value = mistake.value,
                .limit = mistake.limit,
                .type = std::string(mistake.type.view())};
    }

    model::HandleTally operator()(const format::Tally& tally) const {
        return {tally.call, path(tally.path), tally.alive, tally.rises, tally.last_rise};
    }

    model::Retired operator()(const format::Retired& retired) const {
        return {.members_key = retired.members_key,
                .scopes = retired.scopes,
                .total = retired.total,
                .created_by = retired.created_by,
                .created_at = path(retired.created_at),
                .loose = retired.loose != 0};
    }

    model::Channel operator()(const format::Channel& channel) const {
        return {.scope = channel.scope,
                .peer = channel.peer,
                .tag = channel.tag,
                .last_send = channel.last_send,
                .last_send_path = path(channel.last_send_path),
                .sent = channel.sent,
                .received = channel.received,
                .forms_left = channel.forms_left != 0};
    }

    model::Form operator()(const format::Form& form) const {
        return {.scope = form.scope,
                .peer = form.peer,
                .tag = form.tag,
                .is_send = form.is_send != 0,
                .is_persistent = form.is_persistent != 0,
                .has_other_paths = form.has_other_paths != 0,
                .call = form.call,
                .path = path(form.path),
                .serial = form.serial,
                .first = form.first,
                .pattern = form.pattern,
                .smallest = static_cast<std::int64_t>(form.smallest),
                .largest = static_cast<std::int64_t>(form.largest)};
    }

    model::Pattern operator()(const format::Pattern& pattern) const {
        model::Pattern read{pattern.signature, pattern.bytes, std::string(pattern.name.view()), pattern.is_cut != 0};
        for (std::size_t at = 0; at < std::min<std::size_t>(pattern.run_count, pattern.runs.size()); ++at) {
            const format::ElementRun& run = pattern.runs[at];
            if (run.count == 0 || run.size == 0) return {};
            read.runs.push_back({run.element, static_cast<int>(run.size), static_cast<std::int64_t>(run.count)});
        }
        return read.bytes > 0 ? read : model::Pattern();
    }

    model::Handle operator()(const format::Handle& handle) const {
        const bool is_lock = handle.kind == format::HandleKind::lock;
        return {.kind = handle.kind,
                .active = has_flag(handle.flags, format::Handle::active),
                .persistent = has_flag(handle.flags, format::Handle::persistent),
                .cancelled = has_flag(handle.flags, format::Handle::cancelled),
                .seen_complete = has_flag(handle.flags, format::Handle::seen_complete),
                .call = handle.call,
                .path = path(handle.path),
                .scope = handle.scope,
                .destination = handle.destination,
                .send_tag = is_lock ? 0 : handle.send_tag,
                .source = handle.source,
                .receive_tag = handle.receive_tag,
                .lock_mode = is_lock ? handle.send_tag : format::lock_shared,
                .position = handle.position,
                .starts = handle.starts,
                .overwritten_at = path(handle.overwritten_at)};
    }

    model::Incident operator()(const format::Incident& incident) const {
        return {.kind = incident.kind,
                .recovered = incident.recovered != 0,
                .call = incident.call,
                .path = path(incident.path),
                .origin = path(incident.origin),
                .scope = incident.scope,
                .serial = incident.serial,
                .position = incident.position,
                .value = incident.value,
                .text = std::string(incident.text.view())};
    }

    model::TimeSpent operator()(const format::TimeSpent& time) const {
        return {time.occupation, time.call, path(time.path), time.scope, time.peer, time.samples, time.microseconds};
    }

    model::MemberRun operator()(const format::MemberRun& run) const { return {run.first, run.stride, run.count}; }
    model::Checkpoint operator()(const format::Checkpoint& point) const { return {point.scope, point.digest}; }

    template <class Row>
    [[nodiscard]] auto all(const std::vector<Row>& rows) const {
        std::vector<decltype((*this)(Row{}))> converted;
        converted.reserve(rows.size());
        for (const Row& row : rows) converted.push_back((*this)(row));
        return converted;
    }

    // A record's text fills the slots after it.
    [[nodiscard]] std::vector<model::Entry> entries(const std::vector<format::Record>& slots) const {
        std::vector<model::Entry> entries;
        entries.reserve(slots.size());
        for (const format::Record& slot : slots) {
            if (slot.kind == format::SlotKind::record) entries.push_back((*this)(slot));
            if (slot.kind != format::SlotKind::text || entries.empty()) continue;
            const auto text = std::bit_cast<format::TextSlot>(slot);
            entries.back().text.append(text.text.data(), std::min<std::size_t>(text.length, text.text.size()));
        }
        return entries;
    }

  private:
    std::vector<PathId> paths_;  // by the process's own index
};

// A wait lists MPI's handles. Only now are they looked up.
void read_awaited_requests(const Header& header, const Sections& summary, const format::Record& wait,
                           const std::vector<format::Handle>& handles, const RowReader& read,
                           model::Activity& activity) {
    const auto listed = summary.rows<std::uint64_t>(format::awaited);
    const auto count = static_cast<std::uint64_t>(wait.bytes);
    if (wait.extra == 0 || wait.extra > listed.size() || count > listed.size() - (wait.extra - 1)) {
        activity.unknown_requests = count > 0 ? 1 : 0;
        return;
    }
    std::map<std::uint64_t, int> found;
    for (const std::uint64_t request : std::span(listed).subspan(wait.extra - 1, count)) found[request] = 0;
    found.erase(header.null_request);
    for (const format::Handle& handle : handles) {
        const auto request = found.find(handle.request);
        if (handle.kind != format::HandleKind::request || request == found.end()) continue;
        ++request->second;
        if (has_flag(handle.flags, format::Handle::active)) activity.awaited.push_back(read(handle));
    }
    for (const auto& [request, matches] : found) activity.unknown_requests += matches != 1 ? 1 : 0;
}

// The posts or the completes that a call on a window waits for.
void read_awaited_epochs(const std::vector<format::Handle>& handles, const RowReader& read, model::Activity& activity) {
    const model::Entry& call = activity.innermost();
    const std::int32_t tag = call.shape() == Shape::window_wait ? format::complete_tag : format::post_tag;
    for (const format::Handle& handle : handles) {
        if (handle.kind == format::HandleKind::epoch && handle.scope == call.scope && handle.receive_tag == tag) {
            activity.awaited.push_back(read(handle));
        }
    }
}

std::vector<model::Activity> read_activities(const Header& header, const Sections& summary,
                                             const std::vector<format::Thread>& threads,
                                             const std::vector<format::Handle>& handles, const RowReader& read) {
    std::vector<model::Activity> activities;
    for (std::size_t index = 0; index < threads.size(); ++index) {
        const format::Thread& thread = threads[index];
        const bool unmoved = thread.progress == thread.seen_progress;
        model::Activity activity{.thread = static_cast<std::uint16_t>(index),
                                 .stalled_ms = unmoved ? thread.stalled_ms : 0};
        const std::size_t depth = std::min<std::size_t>(
            std::max(thread.depth, activity.stalled_ms > 0 ? thread.polling : std::uint8_t{0}), thread.frames.size());
        if (thread.tid == 0 || depth == 0) continue;
        for (const format::Frame& frame : std::span(thread.frames).first(depth))
            activity.calls.emplace_back(read(frame.record)).text = frame.subject.view();
        const Shape shape = activity.innermost().shape();
        if (model::awaits_requests(shape)) {
            read_awaited_requests(header, summary, thread.frames[depth - 1].record, handles, read, activity);
        } else if (shape == Shape::access || shape == Shape::complete || shape == Shape::window_wait) {
            read_awaited_epochs(handles, read, activity);
        }
        activity.polling = thread.polling != 0 || is_poll(activity.innermost().call);
        if (activity.stalled_ms > 0) activity.doing = thread.activity.view();
        activity.blocked_in_kernel = says_blocked(activity.doing);
        activities.push_back(std::move(activity));
    }
    std::ranges::stable_sort(activities, std::greater(), &model::Activity::stalled_ms);
    return activities;
}

// What the watchdog saw of a quiet process holds only while that process has not moved.
model::Observation read_observation(const format::Observation& seen, std::uint64_t progress, const RowReader& read) {
    const bool unmoved = progress == seen.progress;
    return {.stopped = seen.state == format::Observation::State::stopped,
            .dead = seen.state == format::Observation::State::dead,
            .died_alone = seen.died_alone != 0,
            .others_dormant = unmoved && seen.others_dormant != 0,
            .blocked_in_kernel = says_blocked(seen.activity.view()),
            .signal = seen.signal == format::Observation::no_signal ? model::Observation::no_signal : seen.signal,
            .death_order = seen.death_order,
            .quiet_ms = unmoved ? seen.quiet_ms : 0,
            .timeout_ms = seen.timeout_ms,
            .doing = std::string(seen.activity.view()),
            .cleared_ms = seen.cleared_ms,
            .cleared_call = seen.cleared_call,
            .cleared_path = read.path(seen.cleared_path)};
}

void read_header(const Header& header, const RowReader& read, Process& process) {
    process.job_key = header.job;
    process.host = header.host.view();
    process.program = header.program.view();
    process.pid = header.pid;
    process.pid_namespace = header.pid_namespace;
    process.launcher_rank = header.launcher_rank;
    process.launcher_size = header.launcher_size;
    process.mpi_rank = header.rank;
    process.mpi_size = header.ranks;
    process.forked = has_flag(header.flags, Header::forked);
    process.plain_task = has_flag(header.flags, Header::plain_task);
    process.sees_mpi = has_flag(header.flags, Header::sees_mpi);
    process.uses_sessions = has_flag(header.flags, Header::sessions);
    process.concurrent = has_flag(header.flags, Header::concurrent);
    process.at_shutdown = has_flag(header.flags, Header::at_shutdown);
    process.exited = has_flag(header.flags, Header::exiting);
    process.untracked = has_flag(header.flags, Header::untracked);
    process.threads_left = has_flag(header.flags, Header::threads_left);
    process.requests_left = has_flag(header.flags, Header::requests_left);
    process.channels_left = has_flag(header.flags, Header::channels_left);
    process.bridge_left = has_flag(header.flags, Header::bridge_left);
    process.fault_tolerant = has_flag(header.flags, Header::fault_tolerant);
    process.thorough = has_flag(header.flags, Header::thorough);
    process.paths_cut = has_flag(header.flags, Header::paths_cut);
    process.has_unlisted_threads = header.unlisted_threads > 0;
    process.retired_lost = has_flag(header.flags, Header::retired_lost);
    process.archive_left = has_flag(header.flags, Header::archive_left);
    process.opening_over = has_flag(header.flags, Header::opening_over) || process.archive_left;
    process.stage = header.stage;
    process.exit_status = header.exit_status;
    process.init_path = read.path(header.init_path);
    process.finalize_path = read.path(header.finalize_path);
    process.exit_path = read.path(header.exit_path);
    process.finalize_serial = header.finalize_serial;
    process.calls = header.calls;
}

void read_tables(const Header& header, const Sections& summary, const RowReader& read, Process& process) {
    auto scopes = read.all(summary.rows_in_use<format::Scope>(format::scopes, [&](const format::Scope& scope) {
        const bool torn = scope.check != scope.expected_check() || scope.digest.count >> 62U != 0;
        process.scopes_torn = process.scopes_torn || torn;
        return torn || scope.kind == format::ScopeKind::unused;
    }));
    // Receives that the table had no room for were counted early.
    for (model::ScopeView& scope : scopes) scope.uncounted = scope.uncounted || header.unlisted_requests > 0;
    process.set_scopes(std::move(scopes));
    for (std::size_t library = 0; library < format::unseen_names.size(); ++library) {
        if (header.unseen[library] != format::StringOffset::none)
            process.unseen.emplace_back(format::Unseen(library), string_at(summary, header.unseen[library]));
    }
    process.retired = read.all(summary.rows<format::Retired>(format::retired));
    process.member_runs = read.all(summary.rows<format::MemberRun>(format::member_runs));
    process.channels = read.all(summary.rows_in_use<format::Channel>(
        format::channels, [](const auto& channel) { return channel.scope == format::ScopeNumber::none; }));
    process.forms = read.all(summary.rows_in_use<format::Form>(
        format::forms, [](const auto& form) { return form.scope == format::ScopeNumber::none; }));
    process.patterns = read.all(summary.rows<format::Pattern>(format::patterns));
    process.handles_errors = has_flag(header.flags, Header::handles_errors);
    process.forms_left = has_flag(header.flags, Header::forms_left);
    process.incidents = read.all(summary.rows_in_use<format::Incident>(
        format::incidents, [](const auto& incident) { return incident.kind == format::IncidentKind::unused; }));
    std::ranges::stable_sort(process.incidents, {}, &model::Incident::serial);
    // A later release may know more faults.
    process.mistakes = read.all(summary.rows_in_use<format::Mistake>(format::mistakes, [](const auto& mistake) {
        return mistake.fault == format::Fault::none || mistake.fault > format::Fault::after_finalize;
    }));
    std::ranges::stable_sort(process.mistakes, {}, &model::Mistake::serial);
    process.tallies = read.all(
        summary.rows_in_use<format::Tally>(format::tallies, [](const auto& tally) { return tally.alive == 0; }));
}

// mpi4py finalizes once the script is over, so that call has no line. The user's sys.exit stands for it.
void credit_finalize_to_exit(Process& process, const model::Paths& paths) {
    const model::Incident* exit = process.last_exit();
    if (exit == nullptr || !process.at_shutdown || exit->serial + 1 != process.finalize_serial) return;
    if (!paths.site(exit->path) || paths.site(exit->path)->owner != model::Owner::user) return;
    process.finalize_path = exit->path;
    for (model::Activity& activity : process.activities) {
        if (activity.outermost().call == Call::Finalize) activity.calls.front().path = exit->path;
    }
}

// Keeps what it takes to read a process's history later.
struct HistoryReader {
    RowReader read;
    std::array<format::Extent, format::most_sections> extents;
    std::size_t base;
    std::uint64_t checksum;
    std::function<std::string()> read_bytes;

    model::History operator()() const {
        const std::string bytes = read_bytes();
        // The file may have been replaced by a newer snapshot since, and then the history is simply not there.
        if (hash_text(bytes) != checksum) return {};
        const Sections history{extents, bytes, base};
        return {.ring = read.entries(history.rows<format::Record>(format::ring)),
                .opening = read.all(history.rows<format::OpeningStep>(format::opening)),
                .archive = read.entries(history.rows<format::Record>(format::archive)),
                .checkpoints = read.all(history.rows<format::Checkpoint>(format::checkpoints)),
                .intact = true};
    }
};

}  // namespace

Process read_process(const Header& header, std::string_view summary_bytes, std::function<std::string()> read_rest,
                     model::Paths& paths) {
    const Sections summary{header.sections, summary_bytes};
    RowReader read(read_paths(header, summary, paths));
    Process process;
    read_header(header, read, process);
    read_tables(header, summary, read, process);
    read_windows_and_lapses(summary, [&](format::PathIndex index) { return read.path(index); }, process);
    process.files = read_file_use(header, summary, [&](format::PathIndex index) { return read.path(index); });

    const auto handles = summary.rows_in_use<format::Handle>(
        format::handles, [](const auto& handle) { return handle.kind == format::HandleKind::unused; });
    const auto threads = summary.rows<format::Thread>(format::threads);
    process.handles = read.all(handles);
    process.activities = read_activities(header, summary, threads, handles, read);

    std::uint64_t progress = 0;
    for (const format::Thread& thread : threads) progress += thread.progress;
    process.observed = read_observation(header.observed, progress, read);
    if (progress == header.observed.stack_progress) process.stack = read_stack(summary, paths);
    process.times = read.all(summary.rows<format::TimeSpent>(format::times));
    process.late_stacks = read_late_stacks(summary, paths);
    credit_finalize_to_exit(process, paths);

    process.read_history = HistoryReader{.read = std::move(read),
                                         .extents = header.sections,
                                         .base = header.history_offset,
                                         .checksum = header.history_checksum,
                                         .read_bytes = std::move(read_rest)};
    return process;
}

}  // namespace rollcall::load
