// The words for events that took some ranks off the common path.
#include "wording/describe.h"
#include "wording/names.h"

namespace rollcall::wording {
namespace {

Text tell_way_out(const facts::Departure& departure) {
    using Way = facts::Departure::Way;
    const std::string who = departure.uses_mpi ? departure.ranks.words() : "the program";
    const char* was = departure.ranks.verb("was", "were");
    const bool in_call = departure.inside != Call::none;
    const std::string where = in_call ? "inside " + call_name(departure.inside) : "outside any recorded call";
    switch (departure.way) {
        case Way::exited:
            return {fmt::format("{} exited without calling MPI_Finalize", who),
                    "Call MPI_Finalize on every path out of the program, or MPI_Abort to end the whole job."};
        case Way::aborted:
            return {fmt::format("{} called MPI_Abort with code {}", who, departure.abort_code),
                    "Look at the condition that leads to this line."};
        case Way::crashed:
            return {fmt::format("{} crashed with {} {}", who, signal_name(departure.signal), where),
                    in_call ? "Check the buffers, counts and handles given to this call."
                            : "The fault lies after its last call. A core file or a sanitizer will give the line."};
        case Way::ended_in_call:
            return {fmt::format("{} {} ended {}, most likely for an error in that call", who, was, where),
                    "By default MPI ends the job on any error; its own message is above. Check the call's arguments."};
        case Way::killed:
            break;
    }
    // Before Linux 6.15, only the parent of a process can be sure to learn its signal.
    return {fmt::format("{} {} killed by {} {}", who, was, signal_name(departure.signal), where),
            departure.signal == 0 ? "The launcher's message above names the signal. SIGSEGV and its like mean a crash; "
                                    "SIGKILL usually comes from the kernel's out-of-memory killer or the scheduler."
                                  : "The usual sender is an out-of-memory killer or the scheduler: check the job's "
                                    "memory use and the host's kernel log."};
}

}  // namespace

Text describe(const Context& context, const facts::WrongLauncher& launcher) {
    return {fmt::format("the launcher started {} processes, and each took itself for rank 0 of 1", context.job.size()),
            launcher.plain_tasks
                ? "They were started without an MPI plugin, so they never met. If they are one job, give srun "
                  "`--mpi=pmix` or "
                  "`--mpi=pmi2`, or flux run `-o pmi=simple`, and do not trust files that they all wrote. If they are "
                  "meant to be independent, give "
                  "rollcall `--ignore wrong-launcher`."
                : "The launcher is from another MPI than the program's library, so the processes never met, and each "
                  "did the whole job. Use the mpiexec installed beside that library, or under Slurm the right "
                  "`srun --mpi=`. `rollcall doctor` shows both. Do not trust files that they all wrote."};
}

Text describe(const Context& context, const facts::LockedFile& lock) {
    const bool several = context.job.size() > 1;
    std::string holder = "another process";
    if (lock.holder_pid != 0) holder = fmt::format("process {} ({})", lock.holder_pid, lock.holder_program);
    if (lock.holder && several) holder = fmt::format("rank {}", *lock.holder);
    return {
        fmt::format("{} could not open {}, because {} held its lock", several ? lock.refused.words() : "the program",
                    lock.file, holder),
        "A file that is open for writing cannot be opened by another process, nor the other way round. Close it before "
        "the others open it; between ranks, put a barrier after the close."};
}

Text describe(const Context& context, const facts::FilteredWrite& write) {
    const std::string fix =
        context.from_python
            ? "Write on every rank inside `with dataset.collective:`, through that same Dataset object: each "
              "f[name] makes a new one, in independent mode."
            : "Write on every rank with a transfer list set by H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE).";
    return {fmt::format("{} in {} has a filter, such as compression, and cannot be written independently",
                        write.dataset, context.name(write.file)),
            fix + " This write did not reach the file."};
}

Text describe(const Context& context, const facts::ObjectsOpen& objects) {
    const std::string file = context.name(objects.file);
    return {
        fmt::format("{} could not close {}, because {} in it {} still open", objects.ranks.words(), file,
                    counted(objects.count, "object"), objects.count == 1 ? "is" : "are"),
        fmt::format(
            "A parallel file closes only when every object in it has been closed. Close these first. Until then {} is "
            "not complete on disk.",
            file)};
}

Text describe(const Context& context, const facts::Exception& raised) {
    using Then = facts::Exception::Then;
    const std::string who = raised.ranks.words();
    const std::string call = call_name(raised.call) + (raised.scope ? " of " + context.name(raised.scope) : "");
    switch (raised.then) {
        case Then::aborted:
            return {fmt::format("{} raised {}, and called MPI_Abort", who, raised.exception),
                    "The launcher then ended the other ranks. Mend what raised."};
        case Then::uncaught:
            return {fmt::format("{} raised {}, which nothing caught", who, raised.exception),
                    "The script ended there, and the other ranks wait for it. Mend what raised; its traceback is "
                    "above. With "
                    "`python -m mpi4py SCRIPT`, an uncaught exception ends the whole job."};
        case Then::left_generator:
            return {fmt::format("{} left a generator unfinished, which started {}", who, call),
                    "Python closes a generator when its loop ends early, and the close of the file is collective. "
                    "Leave the "
                    "loop on every rank together, or open the file outside the generator."};
        case Then::exited_into_call:
            return {
                fmt::format("{} called sys.exit, and went on into {} without the others", who, call),
                "sys.exit ends one rank only, and that call is collective. Agree on the decision (comm.allreduce) and "
                "exit on every rank, or end the job with comm.Abort(1)."};
        case Then::went_into_handler:
            return {fmt::format("{} raised {}, and its handler went on into {} without the others", who,
                                raised.exception, call),
                    "The exception skipped calls that the other ranks wait in, and a `finally`, `except` or `__exit__` "
                    "now waits for those ranks, so no traceback is printed. Mend what raised. To end the job on any "
                    "error, catch the exception, print it and call comm.Abort(1)."};
        case Then::went_into_call:
            break;
    }
    return {fmt::format("{} raised {}, and went on into {} without the others", who, raised.exception, call),
            "That call is collective, so the job hangs before Python can print the traceback. Mend what raised. To "
            "end the job on any error, catch the exception before that call, print it and call comm.Abort(1)."};
}

Text describe(const Context&, const facts::EarlyExit& exit) {
    if (exit.aborted) {
        return {fmt::format("{} called sys.exit, which mpi4py turned into MPI_Abort", exit.ranks.words()),
                "The launcher then ended the other ranks. Look at the condition that leads to this line."};
    }
    return {fmt::format("{} called sys.exit, and left the other ranks waiting", exit.ranks.words()),
            "sys.exit ends one rank only. Agree on the decision (comm.allreduce) and exit on every rank, or end the "
            "job with comm.Abort(1)."};
}

Text describe(const Context& context, const facts::Uncaught& uncaught) {
    const std::string who = context.job.size() == 1                       ? "the program"
                            : uncaught.ranks.size() == context.job.size() ? "every rank"
                                                                          : uncaught.ranks.words();
    return {fmt::format("{} ended with an exception that nothing caught: {}", who, uncaught.exception),
            "Mend what raised; its traceback is in the job's output."};
}

Text describe(const Context&, const facts::LeftTest& left) {
    const std::string summary = fmt::format("{} {} on {} only{}{}", left.test, left.skipped ? "was skipped" : "failed",
                                            left.ranks.words(), left.message.empty() ? "" : ": ", left.message);
    const std::string result = fmt::format(
        "The runner took {} on without the rest of this test's calls, and the ranks have been out of step since. ",
        left.ranks.words());
    return {summary, result + (left.skipped ? "Skip on every rank or on none: agree on the condition first, as in "
                                              "`comm.allreduce(missing, op=MPI.LOR)`."
                                            : "Mend the failure. To have a test fail without hanging, check after its "
                                              "last MPI call, or agree first: `comm.allreduce(ok, op=MPI.LAND)`.")};
}

Text describe(const Context&, const facts::SlowRanks& slow) {
    return {
        fmt::format("{} {} {} waiting, which cost {} of the job's time", slow.late.words(),
                    slow.late.verb("keeps", "keep"), slow.held_up.words(), percent(slow.lost)),
        fmt::format("That is the share of all the ranks' time, over {}, that went in waiting beyond what {} waited. "
                    "Either the work is uneven, or {} more slowly: {}.",
                    duration(slow.watched_ms), slow.late.words(), slow.late.verb("it runs", "they run"),
                    slow.host.empty() ? "look for a shared core, a slow host or slow storage"
                                      : "no other rank is on " + slow.host + ", so look at that host")};
}

Text describe(const Context& context, const facts::ImplicitClose& close) {
    Text text{
        fmt::format("on {}, {} started the collective close of {}", close.ranks.words(), closer_name(close.at_shutdown),
                    context.name(close.file)),
        "That happens at a different moment on each rank. Close the file yourself, at the same point on every rank, or "
        "use a `with` block."};
    if (close.at_shutdown) text.advice += " The script ended early there, by sys.exit or by reaching its last line.";
    return text;
}

Text describe(const Context&, const facts::FailedCall& failed) {
    return {fmt::format("{}{} failed on {} only", call_name(failed.call.call),
                        failed.call.subject.empty() ? "" : " of " + failed.call.subject, failed.ranks.words()),
            failed.collective ? "A collective that fails on one rank does not tell the others, and may leave them "
                                "inside it. Mend the error. Where it can recur, use "
                                "the independent call and agree on the outcome with MPI_Allreduce, or call MPI_Abort."
                              : "The other ranks do not know of the error. Mend it, and let the ranks agree on such an "
                                "outcome (MPI_Allreduce) before one leaves the common path, or call MPI_Abort."};
}

Text describe(const Context& context, const facts::Departure& departure) {
    Text text = tell_way_out(departure);
    if (departure.after_fault) {
        text.advice = "This came after the fault above.";
    } else if (departure.ranks.size() < context.job.size()) {
        text.advice += " The other ranks were ended, or left waiting, because of it.";
    }
    return text;
}

Text describe(const Context& context, const facts::EndedFromOutside&) {
    const auto& processes = context.job.processes;
    const bool in_containers =
        std::ranges::adjacent_find(processes, std::not_equal_to(), &Process::pid_namespace) != processes.end();
    if (in_containers && context.job.ending == Ending::lost) {
        return {
            "the job did not finish: a rank died, or the job was ended from outside",
            "In a PID namespace of its own a rank takes its watchdog with it, so the two cannot be told apart. If the "
            "launcher's message names a rank, look there first. The roll call shows where the ranks were."};
    }
    return {"the job was ended from outside before it finished",
            "That is what a time limit, Ctrl-C or the loss of the launcher looks like. If the launcher's message "
            "names a rank, that one was killed first. The roll call shows where the ranks were."};
}

Text describe(const Context&, const facts::SurvivedDeath& survived) {
    return {fmt::format("the job went on without {}, as MPI's fault tolerance allows", survived.dead.words()),
            "A death leaves calls unfinished and messages unread, so the ranks' calls were not compared. A stall is "
            "still reported."};
}

Text describe(const Context&, const facts::Aftermath& aftermath) {
    const std::string text = aftermath.text.substr(0, aftermath.text.find('\n'));
    if (aftermath.call == Call::none) return {fmt::format("as a result, {} raised {}", aftermath.ranks.words(), text)};
    return {fmt::format("as a result, {} failed on {}: {}", call_name(aftermath.call), aftermath.ranks.words(), text)};
}

}  // namespace rollcall::wording
