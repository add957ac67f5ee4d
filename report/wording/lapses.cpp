// The words for calls that break a rule about epochs, windows, buffers or requests.
#include "wording/describe.h"
#include "wording/lapse_rows.h"

namespace rollcall::wording {
namespace {

// The last byte is named, not the one after it.
std::string byte_range(std::int64_t first, std::int64_t end) {
    return end - 1 <= first ? fmt::format("byte {}", first) : fmt::format("bytes {} to {}", first, end - 1);
}

std::string bytes_counted(std::int64_t bytes) { return counted(static_cast<std::uint64_t>(bytes), "byte"); }

// What ends the epoch that a call opens.
std::string closer_of(Call opener) {
    switch (opener) {
        case Call::Win_lock:
            return "MPI_Win_unlock";
        case Call::Win_lock_all:
            return "MPI_Win_unlock_all";
        case Call::Win_start:
            return "MPI_Win_complete";
        default:
            return "MPI_Win_wait";
    }
}

std::string opener_of(Call closer) {
    switch (closer) {
        case Call::Win_unlock:
            return "MPI_Win_lock on that rank";
        case Call::Win_unlock_all:
            return "MPI_Win_lock_all";
        case Call::Win_complete:
            return "MPI_Win_start";
        default:
            return "MPI_Win_post";
    }
}

// When the program may use the call's buffers again.
std::string until_done(Call pending) {
    if (!info(pending).has(Arg::window)) return "a wait or a successful test has completed its request";
    return makes_request(pending) ? "its request is complete"
                                  : "a fence, flush, unlock or MPI_Win_complete has completed it";
}

Text describe_epoch(const Lapse& lapse, const std::string& called) {
    const std::string other = call_name(lapse.other_call);
    switch (lapse.kind) {
        case LapseKind::no_epoch:
            return {called + " outside any epoch",
                    lapse.other_call == Call::Win_fence
                        ? "The last fence had MPI_MODE_NOSUCCEED, which promises that no transfer follows. Drop that "
                          "assertion, or open another epoch first."
                        : "A one-sided transfer must lie between two calls of MPI_Win_fence, between MPI_Win_lock and "
                          "MPI_Win_unlock, or between MPI_Win_start and MPI_Win_complete."};
        case LapseKind::target_outside_epoch:
            if (lapse.other_call == Call::Win_start) {
                return {called + " on a rank that is not in the group given to MPI_Win_start",
                        "Add the target to that group, and have it name this rank in its MPI_Win_post."};
            }
            return {called + " on a rank that it had not locked",
                    "MPI_Win_lock opens an epoch on one target only. Lock this one too, or use MPI_Win_lock_all."};
        case LapseKind::needs_lock:
            return {called + " with no lock held on the window",
                    "Flushes, and transfers that return a request, are allowed only under MPI_Win_lock or "
                    "MPI_Win_lock_all."};
        case LapseKind::epochs_overlap:
            return {fmt::format("{} while the epoch of {} {} was still open", called,
                                lapse.call == lapse.other_call ? "an earlier" : "its", other),
                    fmt::format("These epochs must not overlap on one window. End the first with {}.",
                                closer_of(lapse.other_call))};
        case LapseKind::epoch_not_open:
            return {fmt::format("{} with no {} to match it", called, opener_of(lapse.call)),
                    "Each call that ends an epoch needs one before it that opens that same epoch, on the same window."};
        case LapseKind::freed_in_epoch:
            return {fmt::format("{} while the epoch of its {} was still open", called, other),
                    fmt::format("End it with {} first. Its transfers may never arrive.", closer_of(lapse.other_call))};
        default:
            if (lapse.call == Call::Win_fence) {
                return {
                    fmt::format("{} with MPI_MODE_NOPRECEDE, though that fence had to complete its {}", called, other),
                    "The assertion promises that no transfer precedes the fence. Drop it, on every rank."};
            }
            return {
                fmt::format("{} before any fence had completed its {}", called, other),
                "That transfer was made under no lock or start, so it belongs to the epoch of the last fence. Close "
                "it with MPI_Win_fence, on every rank, first."};
    }
}

Text describe_overlap(const Lapse& lapse, const std::string& ranks) {
    const std::string call = call_name(lapse.call);
    const auto with_pending = [&](const char* does, const char* other_does) {
        return Text{
            fmt::format("on {}, {} {} {} of a buffer that a pending {} {}", ranks, call, does,
                        bytes_counted(lapse.bytes), call_name(lapse.other_call), other_does),
            fmt::format("What they hold then depends on timing. Give each call a buffer of its own, or keep off "
                        "that of {} until {}.",
                        call_name(lapse.other_call), until_done(lapse.other_call))};
    };
    switch (lapse.kind) {
        case LapseKind::writes_pending_input:
            return with_pending("may write", "may still read");
        case LapseKind::writes_pending_output:
            return with_pending("may write", "may also write");
        case LapseKind::reads_pending_output:
            return with_pending("reads", "may still write");
        case LapseKind::input_overlaps_output:
            return {fmt::format("on {}, the send and receive buffers of {} overlap by {}", ranks, call,
                                bytes_counted(lapse.bytes)),
                    info(lapse.call).has(Trait::collective) ? "Use two buffers, or pass MPI_IN_PLACE."
                    : info(lapse.call).has(Arg::window)     ? "Use two buffers."
                                                            : "Use two buffers, or MPI_Sendrecv_replace."};
        default:
            return {fmt::format("on {}, {} writes some bytes of its receive buffer twice", ranks, call),
                    info(lapse.call).has(Arg::receive_offsets)
                        ? "Which value stays is undefined. Check the displacements against the counts, and the extent "
                          "of the datatype."
                        : "Which value stays is undefined. The elements of a datatype that is received into must not "
                          "overlap: check its strides, displacements and extent."};
    }
}

Text describe_lapse(const Lapse& lapse, const std::string& ranks) {
    const std::string call = call_name(lapse.call);
    const std::string called = fmt::format("{} called {}", ranks, call);
    switch (lapse.kind) {
        case LapseKind::sides_differ:
            return {lapse.bytes == lapse.other_bytes
                        ? called + " with different types for the origin and the target"
                        : fmt::format("{} with {} at the origin and {} at the target", called,
                                      bytes_counted(lapse.bytes), bytes_counted(lapse.other_bytes)),
                    "The data moves as if one side sent it and the other received it. Give both sides the same number "
                    "and kind of elements."};
        case LapseKind::buffer_changed:
        case LapseKind::buffer_unmapped:
            return {fmt::format("{} {} the buffer of {} while it was still pending", ranks,
                                lapse.kind == LapseKind::buffer_changed ? "changed or freed" : "freed", call),
                    fmt::format("MPI may read the buffer at any time until {}, so the wrong data may have gone. Leave "
                                "it alone until then, or give each call a buffer of its own.",
                                until_done(lapse.call))};
        case LapseKind::started_twice:
            if (!info(lapse.other_call).has(Arg::new_persistent_request)) {
                return {called + " on a request that is not persistent",
                        "Only a request from an _init call, such as MPI_Send_init, can be started."};
            }
            return {called + " on a request that was still active",
                    "Complete a persistent request with MPI_Wait or MPI_Test before each new start."};
        case LapseKind::receive_freed:
            return {called + " on a receive that was still active",
                    "Nothing can then tell when its buffer has been filled. Wait for it, or cancel it and then wait."};
        case LapseKind::too_many_targets:
            return {fmt::format("on {}, there were more windows and targets at once than the log holds, so not every "
                                "access was checked against its window",
                                ranks),
                    "A larger ROLLCALL_MEMORY makes room for more."};
        case LapseKind::too_many_buffers:
            return {fmt::format("on {}, more operations were pending at once than rollcall follows, so the buffers of "
                                "some were not checked",
                                ranks),
                    "A larger ROLLCALL_MEMORY makes room for more."};
        case LapseKind::writes_pending_input:
        case LapseKind::writes_pending_output:
        case LapseKind::reads_pending_output:
        case LapseKind::input_overlaps_output:
        case LapseKind::output_overlaps_itself:
            return describe_overlap(lapse, ranks);
        case LapseKind::no_epoch:
        case LapseKind::target_outside_epoch:
        case LapseKind::needs_lock:
        case LapseKind::epochs_overlap:
        case LapseKind::epoch_not_open:
        case LapseKind::freed_in_epoch:
        case LapseKind::transfer_unfenced:
            return describe_epoch(lapse, called);
        default:
            return {fmt::format("the log of {} has a finding that this version of rollcall does not know", ranks),
                    "Read it with the version that wrote it."};
    }
}

const char* role_of_other_call(const Lapse& lapse) {
    switch (lapse.kind) {
        case LapseKind::no_epoch:
            return "ended the last epoch";
        case LapseKind::needs_lock:
            return lapse.other_call == Call::Win_start ? "still open" : "the last synchronisation";
        case LapseKind::transfer_unfenced:
            return "not yet completed";
        case LapseKind::buffer_changed:
        case LapseKind::buffer_unmapped:
            return "completed it, after the change";
        case LapseKind::writes_pending_input:
        case LapseKind::writes_pending_output:
        case LapseKind::reads_pending_output:
            return "still pending";
        case LapseKind::started_twice:
        case LapseKind::receive_freed:
            return "made the request";
        default:
            return "still open";
    }
}

const char* verb_of(AccessMode mode) {
    return mode == AccessMode::write ? "writes" : mode == AccessMode::atomic_write ? "updates" : "reads";
}

Group detailed(const Job& job, Call call, PathId path, std::string detail) {
    Group group = row::plain(job, call, path);
    group.detail = std::move(detail);
    return group;
}

}  // namespace

Text describe(const Context&, const facts::Lapsed& lapsed) {
    constexpr std::array sequels{"", "MPI returned an error for it. ", "The job ended inside MPI over this. ",
                                 "The job is stuck on this. "};
    Text text = describe_lapse(lapsed.lapse, lapsed.ranks.words());
    text.advice.insert(0, sequels.at(static_cast<std::size_t>(lapsed.sequel)));
    return text;
}

Text describe(const Context&, const facts::OutsideWindow& outside) {
    const auto& [origin, target, reach, part, first, end] = outside;
    const bool fits_in_bytes = part.unit > 1 && reach.displacement >= 0 && reach.displacement % part.unit == 0 &&
                               reach.end >= 0 && reach.end <= part.size && reach.displacement <= part.size - reach.end;
    return {fmt::format("{} on rank {} accessed {} of rank {}'s window, which has {}", call_name(reach.call), origin,
                        byte_range(first, end), target, bytes_counted(part.size)),
            fmt::format("The displacement, {}, counts in the target's unit of {}, and a window's size is in bytes. {}"
                        "MPI need not check this, and may read or overwrite whatever lies there.",
                        reach.displacement, bytes_counted(part.unit),
                        fits_in_bytes ? "It would fit if the displacement were in bytes. " : "")};
}

Text describe(const Context&, const facts::ConflictingAccess& conflict) {
    const auto& [origin, other_origin, target, one, other, first, end] = conflict;
    const std::string bytes = fmt::format("{} of rank {}'s window", byte_range(first, end), target);
    const std::string calls =
        origin == other_origin
            ? fmt::format("{} and then {} on rank {}", call_name(one.call), call_name(other.call), origin)
            : fmt::format("{} on rank {} and {} on rank {}", call_name(one.call), origin, call_name(other.call),
                          other_origin);
    const bool types_differ = one.element != 0 && other.element != 0;
    const bool under_lock = is_one_of(other.concurrency, {Concurrency::none, Concurrency::barrier});
    const char* order = !under_lock              ? "Put them in separate epochs"
                        : origin == other_origin ? "Call MPI_Win_flush between them"
                                                 : "A shared lock keeps nobody out. Take an exclusive one";
    return {fmt::format("{} accessed {}{}, with nothing to order them", calls, bytes,
                        types_differ ? " as different types" : ""),
            types_differ
                ? "Such calls are atomic only with others on the same predefined type. Use one type for these bytes."
                : fmt::format("The result is undefined. {}, use different bytes, or make both atomic with "
                              "MPI_Accumulate or MPI_Get_accumulate.",
                              order)};
}

Text describe(const Context&, const facts::UnmatchedStart& start) {
    return {fmt::format("{} accessed {} in an epoch that no MPI_Win_post there matched", start.origins.words(),
                        start.targets.words()),
            "Each rank in the group of an MPI_Win_start must name the origin in an MPI_Win_post, and then call "
            "MPI_Win_wait."};
}

namespace row {

Group lapsed(const Job& job, const Process& process, const Lapse& lapse) {
    std::vector<std::string> parts;
    if (lapse.peer >= 0) parts.push_back("target " + peer_name(job.scope(process, lapse.scope), lapse.peer));
    if (const ScopeView* scope = process.scope(lapse.scope)) parts.push_back("on " + scope_name(job, *scope));
    if (is_one_of(lapse.kind, {LapseKind::buffer_changed, LapseKind::buffer_unmapped}))
        parts.push_back(bytes_counted(lapse.bytes));
    return detailed(job, lapse.call, lapse.path, fmt::format("{}", fmt::join(parts, ", ")));
}

Group beside_lapse(const Job& job, const Lapse& lapse) {
    return detailed(job, lapse.other_call, lapse.other_path, role_of_other_call(lapse));
}

Group overwrote(const Job& job, PathId path) {
    return {.detail = "stored a new request over it", .site = job.site(path)};
}

Group overran(const Job& job, const Overrun& overrun) {
    return detailed(
        job, overrun.reach->call, overrun.reach->path,
        fmt::format("{} of rank {}", byte_range(overrun.bytes.first, overrun.bytes.end), overrun.target->rank));
}

Group window_part(const Job& job, const WindowPart& part) {
    return detailed(job, part.call, part.path, fmt::format("{}, unit {}", bytes_counted(part.size), part.unit));
}

Group accessed(const Job& job, const WindowAccess& access, Rank target) {
    return detailed(job, access.call, access.path,
                    fmt::format("{} rank {} at displacement {}", verb_of(access.mode), target, access.displacement));
}

Group unmatched_start(const Job& job, const Channel& completes, Rank target) {
    return detailed(job, completes.last_send, completes.last_send_path,
                    fmt::format("ended an epoch on rank {}", target));
}

}  // namespace row
}  // namespace rollcall::wording
