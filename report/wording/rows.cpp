// The words of each row.
#include "wording/rows.h"

#include <algorithm>

#include "model/tests.h"
#include "wording/names.h"

namespace rollcall::wording::row {
namespace {

Group row_of(const Job& job, Call call, std::string detail, PathId path) {
    return {.call = call_name(call), .detail = std::move(detail), .site = job.site(path)};
}

// Without the folders in front of pytest's "file.py::name".
std::string short_test_name(const Process& process) {
    const std::string test = current_test(process);
    const std::size_t file_end = test.find("::");
    return file_end == std::string::npos ? test : test.substr(test.rfind('/', file_end) + 1);
}

}  // namespace

Group plain(const Job& job, Call call, PathId path) { return row_of(job, call, "", path); }

Group no_log() { return {.detail = "no log", .state = Standing::silent}; }

Group silent(const RankSet& ranks) { return {.ranks = ranks, .detail = "silent"}; }

Group took_part(const Job& job, const Entry& entry, const std::vector<Argument>& shown,
                std::optional<std::size_t> variant) {
    std::string detail = entry.outer != Call::none ? "in " + call_name(entry.call) : words(shown);
    if (is_netcdf(entry.outer)) detail = is_hdf5(entry.call) ? words(shown) : "";
    if (entry.allocates) detail += ", allocating its storage";
    if (variant) detail += fmt::format("{}variant {}", detail.empty() ? "" : ", ", *variant);
    return row_of(job, entry.programs_call(), detail, entry.path);
}

Group lost_call(std::size_t variant) { return {.detail = fmt::format("variant {} of the sequence", variant)}; }

Group stayed_away(const Job& job, const Member& member) {
    if (member.view->closed) return row_of(job, member.view->closed_by, "closed it instead", member.view->closed_at);
    const Group now = whereabouts(job, *member.process);
    const char* instead = member.process->at_shutdown ? "its script ended instead" : "finished instead";
    return {.call = now.call, .detail = member.ended() ? instead : "has not come this far", .site = now.site};
}

Group independent_transfer(const Job& job, const Entry& collective) {
    return row_of(job, collective.programs_call(), collective.text + ", independent", collective.path);
}

Group own_signature(const Job& job, const Incident& incident) {
    return row_of(job, incident.call, incident.text, incident.path);
}

Group share(const Job& job, const Entry& entry, bool is_root) {
    return row_of(job, entry.programs_call(),
                  std::string(is_root ? "the root" : "") + (is_root && !entry.text.empty() ? ", " : "") + entry.text,
                  entry.path);
}

Group no_longer_logged(const RankSet& ranks) { return {.ranks = ranks, .detail = "the call is no longer in the log"}; }

Group retired(const Job& job, const Retired& retired, std::size_t variant) {
    return row_of(job, retired.created_by, fmt::format("variant {}", variant), retired.created_at);
}

Group made_request(const Job& job, const Need& need) { return row_of(job, need.call, "made the request", need.path); }

Group sent_unread(const Job& job, const Unread& unread) {
    return row_of(
        job, unread.sent_by->last_send,
        fmt::format("sent {} to rank {} with {} on {}, still unread", counted(unread.count, "message"),
                    unread.scope->rank_at(unread.receiver), tag_name(unread.tag), scope_name(job, *unread.scope)),
        unread.sent_by->last_send_path);
}

Group sent_in_between(const Job& job, const Unread& unread, const Entry& send) {
    return row_of(
        job, send.call,
        fmt::format("sent {} too many to rank {} with {}, which took the later ones out of turn",
                    counted(unread.count, "message"), unread.scope->rank_at(unread.receiver), tag_name(unread.tag)),
        send.path);
}

Group last_sent(const Job& job, const Channel& channel, Rank receiver) {
    return row_of(job, channel.last_send,
                  fmt::format("sent its last message to rank {} with {}", receiver, tag_name(channel.tag)),
                  channel.last_send_path);
}

Group holds_lock(const Job& job, const Process& holder, const Handle& lock) {
    return row_of(
        job, lock.call,
        fmt::format("holds the {} lock on {}", lock.lock_mode == format::lock_exclusive ? "exclusive" : "shared",
                    peer_name(job.scope(holder, lock.scope), lock.destination)),
        lock.path);
}

Group stalled(const Job& job, const Waits& waits, const Process& process, const Entry* last_call) {
    Group group = waiting(job, waits, process);
    if (!process.activities.empty()) {
        const Activity& activity = process.activities.front();
        if (process.in_finalize()) group.detail = "waits for every rank to finish";
        if (!activity.doing.empty() && activity.works_on_file())
            group.detail += (group.detail.empty() ? "" : ", ") + activity.doing;
    } else if (last_call != nullptr) {
        group.detail += ", after " + call_name(*last_call);
        group.site = job.site(last_call->path);
    }
    if (!process.is_rank) group.detail += fmt::format(" (in child process {})", process.pid);
    return group;
}

Group passing_through(const Job& job, const Entry& call) {
    return row_of(job, call.programs_call(), "the latest of its calls, which keep returning", call.path);
}

Group awaited_without_log() { return {.detail = "silent: there is no log of it"}; }

Group would_wait(const Job& job, const Entry& call, Rank other) {
    return row_of(job, call.programs_call(), fmt::format("would wait for rank {}", other), call.path);
}

Group slow_read(const Job& job, const Incident& incident, std::string_view object, std::string_view file) {
    return row_of(job, incident.call,
                  fmt::format("{}: {}{}{}", duration(incident.value), object, object.empty() ? "" : " in ", file),
                  incident.path);
}

Group found_working(const RankSet& ranks, const Site& site, std::size_t looks, std::size_t of) {
    return {.ranks = ranks,
            .detail = fmt::format("was here while others waited ({} of {})", looks, counted(of, "look")),
            .site = site};
}

Group arrives_late(const Job& job, const RankSet& ranks, Call call, PathId path) {
    return {ranks, call != Call::none ? call_name(call) : "", ranks.verb("arrives late", "arrive late"),
            job.site(path)};
}

Group spent_time(const Job& job, const RankSet& ranks, const TimeSpent& time, double share) {
    const bool waits = time.occupation == Occupation::waiting;
    return {ranks, time.call != Call::none ? call_name(time.call) : "",
            fmt::format("{} for {} of the time", waits ? "waited" : "was in this call", percent(share)),
            job.site(time.path)};
}

Group left_test(const Job& job, bool skipped, const std::string& message, PathId origin) {
    // The summary has it in full.
    constexpr std::size_t longest = 60;
    return {.call = skipped ? "skipped" : "failed",
            .detail = message.size() <= longest ? message : "",
            .site = job.site(origin)};
}

Group in_test(const Job& job, const Process& process) {
    const Group now = whereabouts(job, process);
    const std::string test = short_test_name(process);
    return {.call = now.call, .detail = test.empty() ? "now outside any test" : "now in " + test, .site = now.site};
}

Group with_test(Group group, const Process& process) {
    if (const std::string test = short_test_name(process); !test.empty()) group.detail += ", in " + test;
    return group;
}

Group left_behind(const Job& job, const Waits& waits, const Process& process) {
    Group group = waiting(job, waits, process);
    if (process.dead() && group.call.empty()) group.detail = "was outside any recorded call";
    return group;
}

Group singleton(const Job& job, const Process& process) {
    return row_of(job, Call::Init, "rank 0 of 1, as MPI sees it", process.init_path);
}

Group refused(const Job& job, const Incident& incident, const std::string& file) {
    return row_of(job, incident.call, "refused: " + file + " is locked", incident.path);
}

Group held_file_lock(const Job& job, const ScopeView* opening) {
    const std::string detail = "held the lock";
    return opening != nullptr ? row_of(job, opening->created_by, detail, opening->created_at) : Group{.detail = detail};
}

Group filtered_write(const Job& job, const Incident& incident) {
    return row_of(job, Call::H5Dwrite, "independent, to " + incident.text, incident.path);
}

Group refused_by_netcdf(const Job& job, const Incident& incident, std::string_view subject, std::string_view message) {
    // Some messages go on with advice, for C.
    message = message.substr(0, message.find(". "));
    return row_of(job, incident.call, fmt::format("{}{}{}", subject, subject.empty() ? "" : ": ", message),
                  incident.path);
}

Group failed_close(const Job& job, const Incident& incident) {
    return row_of(job, Call::H5Fclose, "failed", incident.path);
}

Group opened(const Job& job, const std::string& what, PathId path) {
    return {.call = "opened", .detail = what, .site = job.site(path)};
}

Group raised(const Job& job, const Incident& incident) {
    const std::optional<Site>& origin = job.site(incident.origin);
    return {.call = "raised", .detail = incident.text, .site = origin ? origin : job.site(incident.path)};
}

Group exited_here(const Job& job, const Incident& incident) {
    return {.call = "sys.exit", .detail = "ended its script", .site = job.site(incident.path)};
}

Group left_generator(const Job& job, const Incident& incident) {
    return row_of(job, incident.call, "in an abandoned generator", incident.path);
}

Group closed_implicitly(const Job& job, const ScopeView& file, bool at_shutdown) {
    return row_of(job, file.created_by,
                  fmt::format("{} was opened here, and closed by {}", scope_name(job, file), closer_name(at_shutdown)),
                  file.created_at);
}

Group started_close(const Job& job, const Incident& incident, bool at_shutdown) {
    return row_of(
        job, incident.call,
        incident.value != 0 ? "the last reference to it was dropped here" : closer_name(at_shutdown) + " ran here",
        incident.path);
}

Group failed(const Job& job, const Incident& incident) {
    // The library's message, without MPICH's stack or the flags that HDF5 gave to open().
    const std::string& text = incident.text;
    const std::size_t end = std::min({text.find('\n'), text.find(", error stack:"), text.find(", flags = ")});
    return row_of(job, incident.call, "failed: " + text.substr(0, end), incident.path);
}

Group aborted(const Job& job, const Incident& incident) {
    return row_of(job, Call::Abort, fmt::format("with code {}", incident.value), incident.path);
}

Group ended(const Job& job, const Process& process, bool with_host) {
    Group group = whereabouts(job, process);
    const int signal = process.observed.signal;
    if (process.exited) {
        group.detail = fmt::format("exited with status {}", process.exit_status);
    } else {
        group.detail = signal == Observation::no_signal ? "exited" : "ended by " + signal_name(signal);
        if (with_host) group.detail += " on " + process.host;
    }
    return group;
}

Group last_call(const Job& job, const Entry& entry) {
    return row_of(job, entry.programs_call(), "its last completed call", entry.path);
}

Group call_before_last(const Job& job, const Entry& entry) {
    return row_of(job, entry.programs_call(), "the one before", entry.path);
}

Group used_after_finalize(const Job& job, Call call, const std::string& file, PathId path) {
    return row_of(job, call, file + ", after MPI_Finalize", path);
}

Group left_open(const Job& job, Call call, const std::string& file, PathId path) {
    return row_of(job, call, file + ", left open", path);
}

Group on_window(const Job& job, Call call, const ScopeView* window, PathId path) {
    return row_of(job, call, "on " + (window != nullptr ? scope_name(job, *window) : ""), path);
}

Group pending_request(const Job& job, const Scope* scope, const Handle& request) {
    std::string peer;
    if (request.source != format::no_peer) peer = "from " + peer_name(scope, request.source);
    if (request.destination >= 0) peer = "to " + peer_name(scope, request.destination);
    return row_of(job, request.call, peer, request.path);
}

Group never_freed(const Job& job, const ScopeView& window) {
    return row_of(job, window.created_by, "never freed", window.created_at);
}

Group never_closed(const Job& job, const ScopeView& file) {
    return row_of(job, file.created_by, scope_name(job, file) + ", never closed", file.created_at);
}

Group used_in_child(const Job& job, const Incident& incident, const std::string& file) {
    return row_of(job, incident.call, file + ", in a forked child", incident.path);
}

Group leaked(const Job& job, Call call, PathId path, std::uint64_t count) {
    return row_of(job, call, fmt::format("{} never {}", count, is_hdf5(call) ? "closed" : "freed"), path);
}

}  // namespace rollcall::wording::row
