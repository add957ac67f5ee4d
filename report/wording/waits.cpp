// The words for deadlocks, stalls and slow calls.
#include "model/races.h"
#include "wording/advice.h"
#include "wording/describe.h"

namespace rollcall::wording {
namespace {

using facts::Deadlock;
using facts::StuckCall;
using Late = facts::WaitForRanks::Late;

std::string chain_of(const Deadlock& deadlock) {
    constexpr std::size_t most_links = 3;
    const std::size_t count = deadlock.links.size();
    std::string text;
    for (const Deadlock::Link& link : std::span(deadlock.links).first(std::min(count, most_links)))
        text +=
            fmt::format("rank {}{} waits in {} for ", link.rank, text.empty() ? "" : ", which", call_name(link.call));
    if (count > most_links) return text + fmt::format("the next, and so on round {} ranks", count);
    if (deadlock.end == Deadlock::End::cycle)
        return text + (count == 1 ? "itself" : fmt::format("rank {}", deadlock.last));
    return text + fmt::format("rank {}, which has {}", deadlock.last,
                              deadlock.end == Deadlock::End::finalized ? "called MPI_Finalize" : "exited");
}

std::string advice_for(Deadlock::Over over) {
    switch (over) {
        case Deadlock::Over::lock:
            return "Release a lock before waiting for another rank, and take several locks in one order on every rank.";
        case Deadlock::Over::unread_message:
            return "A message lies unread while this rank waits for another. Check the source, the tag and the "
                   "communicator on both sides.";
        case Deadlock::Over::finished_rank:
            return "That rank will make no more calls. Find the condition that let it leave while this one still needs "
                   "it, "
                   "or have it say that it is done.";
        case Deadlock::Over::send:
            return "A send may wait until its receive is posted, and a large one always does. Post the receives first "
                   "with "
                   "MPI_Irecv, or use MPI_Sendrecv.";
        case Deadlock::Over::collective:
            return "Every rank must make a collective, and make it before it waits for anything else. Look for one "
                   "that "
                   "stands under a test of the rank, or for calls that are in another order on some ranks.";
        case Deadlock::Over::order:
            break;
    }
    return "Each of these ranks waits for something that the next does only later. Put the calls in one order on every "
           "rank, or start one side with a nonblocking call.";
}

std::string advice_for(const Context& context, const Deadlock& deadlock) {
    if (deadlock.library_file) {
        return fmt::format(
            "The library that opened {} makes this call collective, as netCDF-4 does for a variable with collective "
            "access or an unlimited dimension. Make it on every rank, with a count of zero where a rank has no data.",
            context.name(deadlock.library_file));
    }
    if (deadlock.lone_call) return advice_for_lone_call(*deadlock.lone_call, context.from_python);
    if (deadlock.passed_over_by) {
        return fmt::format(
            "Rank {} ran this line in earlier turns, and has passed it by this time. Look for a condition, an early "
            "return or an exception that differs between the ranks.",
            *deadlock.passed_over_by);
    }
    if (deadlock.loop) {
        return fmt::format(
            "Rank {} has come back to this line, and rank {} has gone on. Every rank must pass through it equally "
            "often: base the loop's condition on a value that the ranks share, such as the result of a reduction.",
            deadlock.loop->again, deadlock.loop->onward);
    }
    const auto may_have_raced = [&](const Deadlock::Link& link) {
        const Process* process = context.job.rank(link.rank);
        return process != nullptr && !process->thorough && receives_from_any_rank(*process);
    };
    const bool suggests_thorough =
        is_one_of(deadlock.over, {Deadlock::Over::unread_message, Deadlock::Over::finished_rank}) &&
        std::ranges::any_of(deadlock.links, may_have_raced);
    const std::string one_short = fmt::format(
        "Rank {} sent {} with this tag, and one more is awaited. Look for a send that a condition left out, or for "
        "loops that run a different number of times on the two sides.",
        deadlock.last, counted(deadlock.sent_before, "message"));
    return (deadlock.sent_before != 0 ? one_short : advice_for(deadlock.over)) +
           (suggests_thorough ? " An earlier receive from MPI_ANY_SOURCE may have taken the message: `rollcall run "
                                "--thorough` looks for that."
                              : "");
}

std::string call_and_file(const Context& context, const facts::OpenCall& call) {
    const bool in_file = is_above_mpi(call.entry.call) && call.scope && !text_is_file(call.entry.shape());
    const bool of_mpi_file = call.scope && call.scope->kind == ScopeKind::file;
    const std::string what = subject(call.entry) + (of_mpi_file ? context.name(call.scope) : "");
    return call_name(call.entry) + (what.empty() ? "" : " of " + what) +
           (in_file ? " in " + context.name(call.scope) : "");
}

std::string state_of_late(const Context& context, const facts::WaitForRanks& wait) {
    switch (wait.why) {
        case Late::stopped:
            return "stopped";
        case Late::in_call:
            return "inside " + call_and_file(context, wait.late_call);
        case Late::dead:
            return "outside MPI";
        case Late::making_calls:
            return "still making other calls";
        case Late::blocked:
            return "blocked outside MPI";
        case Late::busy:
            return "busy outside MPI";
        case Late::before_init:
        case Late::silent:
            break;
    }
    return "silent";
}

std::string advice_for(Late why) {
    if (why == Late::silent) return "Check that its host is up, and that rollcall is loaded on every rank.";
    if (why == Late::before_init) {
        return "It has not reached MPI_Init, which waits for every rank. Look at what it does before that (imports, "
               "reading input), and check that rollcall is loaded on every rank.";
    }
    if (why == Late::making_calls) {
        return "If those calls are in a loop, check what ends it: that may never come, or the waiting ranks may have "
               "left it early. If the work is only long, raise --timeout.";
    }
    return "The waiting ranks are not at fault. Look at what keeps that rank where it is; if it is only slow, raise "
           "--timeout.";
}

std::string advice_for(StuckCall::On on) {
    switch (on) {
        case StuckCall::On::init:
            return "MPI_Init waits for every rank. Check that each has started and reaches it, and that the hosts can "
                   "reach "
                   "each other.";
        case StuckCall::On::storage:
            return "It is waiting for storage, a lock or another process, not working. Check that this file and its "
                   "file "
                   "system answer from this host.";
        case StuckCall::On::hdf5:
            return "HDF5 is at work, not waiting for storage: very large or very many compressed chunks, or a damaged "
                   "file "
                   "that makes it loop. If it is only slow, raise --timeout.";
        case StuckCall::On::mpi:
            break;
    }
    return "The logs prove no fault. The call may only be slow, or wait for the network, the storage or a thread. If "
           "that is expected, raise --timeout.";
}

}  // namespace

Text describe(const Context& context, const Deadlock& deadlock) {
    const std::optional<Deadlock::LoneOpen>& open = deadlock.lone_open;
    return {open ? fmt::format("rank {} is opening a parallel file ({}), but {} {} elsewhere and will never join it",
                               open->opener.rank, call_name(open->opener.call), open->absent.words(),
                               open->absent.verb("is", "are"))
                 : "deadlock: " + chain_of(deadlock),
            advice_for(context, deadlock)};
}

Text describe(const Context& context, const facts::CrossedScopes& crossed) {
    return {fmt::format("calls that were meant to match are on different communicators: {} and {}",
                        context.name(crossed.one), context.name(crossed.other)),
            "Calls match only within one communicator, even if two have the same ranks. Use the same one on both "
            "sides, or if both are meant, use them in the same order."};
}

Text describe(const Context& context, const facts::WaitForRanks& wait) {
    return {fmt::format("{} {} waited {} in {} for {}, which {} {}", wait.waiting.words(),
                        wait.waiting.verb("has", "have"), duration(wait.stalled_ms), call_name(wait.call),
                        wait.late.words(), wait.late.verb("is", "are"), state_of_late(context, wait)),
            advice_for(wait.why)};
}

Text describe(const Context& context, const StuckCall& stuck) {
    return {fmt::format("{} has not returned for {}{}", call_and_file(context, stuck.call), duration(stuck.stalled_ms),
                        stuck.doing.empty() ? "" : "; the thread is " + stuck.doing),
            advice_for(stuck.on)};
}

Text describe(const Context&, const facts::EndlessPoll& poll) {
    return {fmt::format("{} {} been polling with {} for {}, and nothing has come", poll.ranks.words(),
                        poll.ranks.verb("has", "have"), call_name(poll.call), duration(poll.stalled_ms)),
            "A loop that polls can give up by itself, so this is no proof. Check that the rank it waits for makes the "
            "matching call, with the same tag and communicator."};
}

Text describe(const Context&, const facts::ClearedStall& stall) {
    return {fmt::format("a stall cleared by itself after {}", duration(stall.stalled_ms)),
            "If waits this long are normal for the job, raise --timeout."};
}

Text describe(const Context&, const facts::SlowReads&) { return {"the slowest HDF5 reads and opens", ""}; }

Text describe(const Context&, const facts::UnsafeSend& unsafe) {
    return {"the job would have deadlocked if MPI had not buffered a send",
            makes_request(unsafe.send)
                ? fmt::format("The wait for a request of {} may last until its receive is posted, and does once a "
                              "message is large. Post the receives before that wait.",
                              call_name(unsafe.send))
                : fmt::format("{} may wait for its receive, and does once a message is large. Post the receive first, "
                              "or use {}MPI_Isend.",
                              call_name(unsafe.send), unsafe.send == Call::Send ? "MPI_Sendrecv or " : "")};
}

Text describe(const Context& context, const facts::Bypass& bypass) {
    const std::string call = as_called(context.called, call_name(bypass.call));
    Text text{fmt::format("{} called {}{}, and {} did not", bypass.callers.words(), call,
                          bypass.is_exchange ? " to exchange messages" : "", bypass.others.words()),
              bypass.is_exchange
                  ? "This line both sends and receives, so the ranks at the other end must run it too, equally often."
                  : "The others went on to exchange messages, and wait for the ranks that are held up here."};
    text.advice += " Look for a condition that differs between the ranks.";
    if (bypass.rival)
        text.advice += " The logs fit a call at " + bypass.rival->words() + " on only some ranks equally well.";
    return text;
}

}  // namespace rollcall::wording
