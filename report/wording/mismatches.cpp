// The words for collectives that do not match.
#include "wording/advice.h"
#include "wording/describe.h"
#include "wording/netcdf.h"

namespace rollcall::wording {
namespace {

using facts::Mismatch;

std::string on_subject(const facts::CallOn& call) {
    return call_name(call.call) + (call.subject.empty() ? "" : " on " + call.subject);
}

std::string in_scope(const Context& context, const ScopeView& scope) {
    if (scope.kind == ScopeKind::hdf5_opens) return "";
    if (scope.kind == ScopeKind::communicator && is_netcdf(scope.created_by))
        return fmt::format(" in the file from {}", call_name(scope.created_by));
    if (scope.kind == ScopeKind::hdf5_reads) return fmt::format(" in {}", base_name(scope.name));
    return (is_hdf5_scope(scope.kind) ? " in " : " on ") + context.name(scope);
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::SkippedCall& skipped) {
    const RankSet& callers = skipped.callers;
    Text text{opens_parallel_file(*mismatch.blamed)
                  ? fmt::format("{} {} opening a parallel file ({}) without {}", callers.words(),
                                callers.verb("is", "are"), on_subject(skipped.call), skipped.others.words())
                  : fmt::format("{} called {}{}, and {} did not", callers.words(),
                                as_called(context.called, on_subject(skipped.call)), in_scope(context, mismatch.scope),
                                skipped.others.words()),
              advice_for_lone_call(*mismatch.blamed, context.from_python)};
    // Advice about the MPI call is of no use to someone who called something else.
    if (hides(context.called, on_subject(skipped.call)) && !is_above_mpi(mismatch.blamed->programs_call())) {
        text.advice = fmt::format(
            "{} makes a collective call here, so every rank of the communicator must call it, equally often. Look for "
            "a condition that differs between the ranks.",
            context.called);
    }
    if (skipped.mispaired > 0) {
        text.advice += fmt::format(
            " This was collective {} of {} on {}. From here on, {} paired the wrong calls, so do not trust {}, and the "
            "line where the ranks stopped is not at fault.",
            skipped.position, skipped.total, scope_name(context.job, mismatch.scope), skipped.mispaired,
            skipped.mispaired == 1 ? "its result" : "their results");
    }
    if (skipped.rival)
        text.advice += " The logs fit a call at " + skipped.rival->words() + " on only some ranks equally well.";
    return text;
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::SkippedHdf5Call& skipped) {
    return {fmt::format("{} called {} in {}, and {} did not", skipped.callers.words(), on_subject(skipped.call),
                        context.name(skipped.file), skipped.others.words()),
            advice_for_lone_call(*mismatch.blamed, context.from_python)};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::Reordered& reordered) {
    return {fmt::format("the ranks made the same {} calls{} in different orders", reordered.count,
                        in_scope(context, mismatch.scope)),
            "Collectives are matched by their order, not by their names. Make them in one order on every rank; a loop "
            "over a set, a hash table or a folder's files can differ from rank to rank."};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::OtherCalls& calls) {
    if (mismatch.scope.by_hdf5 && !is_netcdf(calls.call.call)) {
        return {fmt::format("the ranks are out of step inside HDF5: {} made {} where {} made another MPI call",
                            calls.callers.words(), call_name(mismatch.blamed->call), calls.others.words()),
                "Some HDF5 call at or before these was not made alike on every rank. `rollcall log` shows the ranks' "
                "calls side by side."};
    }
    return {fmt::format("{} {} {} where {} called {}{}", calls.callers.words(),
                        calls.opens_file ? "began opening a parallel file with" : "called", on_subject(calls.call),
                        calls.others.words(), calls.instead ? on_subject(*calls.instead) : "another",
                        in_scope(context, mismatch.scope)),
            advice_for_lone_call(*mismatch.blamed, context.from_python)};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::OtherArguments& other) {
    const Entry& blamed = *mismatch.blamed;
    const std::string call = call_name(blamed);
    const std::string where = in_scope(context, mismatch.scope);
    if (opens_parallel_file(blamed) && !other.in_name) {
        return {fmt::format("the ranks opened {} in different modes", subject(blamed)),
                "Opening a parallel file is collective. Give every rank the same mode."};
    }
    if (opens_parallel_file(blamed)) {
        return {fmt::format("the ranks disagree on the file name given to {}{}", call, where),
                "The ranks of a communicator open one file together. Broadcast its name from one rank, or for a file a "
                "rank open it on MPI_COMM_SELF."};
    }
    const auto agree_on = [&](std::string_view what) {
        return fmt::format(
            "Every rank must give {} the same {}. If that comes from a rank's own data, agree on it first, with a "
            "broadcast or a reduction.",
            call, what);
    };
    if (other.in_name && is_one_of(blamed.shape(), {Shape::nc_write, Shape::nc_read})) {
        return {fmt::format("the ranks gave {} different variables{}", call, where),
                advice_for_lone_call(blamed, context.from_python)};
    }
    if (other.in_name) {
        const bool creates_object = is_above_mpi(blamed.call) && blamed.shape() != Shape::h5_change;
        const std::string for_every_object = fmt::format(
            "{} is collective: every rank must call it for every object, even those that only one rank will use.",
            call);
        return {fmt::format("the ranks disagree on the name given to {}{}", call, where),
                creates_object ? for_every_object : agree_on("name")};
    }
    const std::string what =
        other.arguments.empty() ? "arguments" : fmt::format("{}", fmt::join(other.arguments, " and "));
    return {fmt::format("the ranks disagree on the {} in {}{}", what, on_subject(other.call), where), agree_on(what)};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::OtherTransferMode& mode) {
    return {fmt::format("{} called {} on {} in {} in independent mode, and the others in collective mode",
                        mode.independent.words(), call_name(*mismatch.blamed), mismatch.blamed->text,
                        context.name(mismatch.scope)),
            is_netcdf(mismatch.blamed->call)
                ? advice_for_unlike_access(context)
                : "Give every rank the same transfer mode. A rank without data takes part with an empty selection."};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::AllocatingOpen&) {
    return {fmt::format("opening {} in {} allocates its storage, and not every rank opened it there",
                        subject(*mismatch.blamed), context.name(mismatch.scope)),
            advice_for_lone_call(*mismatch.blamed, context.from_python)};
}

Text tell(const Context& context, const Mismatch& mismatch, const facts::LostDifference& lost) {
    const std::string where = in_scope(context, mismatch.scope);
    const std::string when = lost.first == lost.last
                                 ? fmt::format("at collective {}", lost.first)
                                 : fmt::format("somewhere in collectives {} to {}", lost.first, lost.last);
    return {lost.call != Call::none
                ? fmt::format("the ranks gave {} different arguments{}, {}", call_name(lost.call), where, when)
                : fmt::format("the ranks' calls{} differ {}", where, when),
            "The log no longer holds the arguments; a larger ROLLCALL_MEMORY keeps more."};
}

}  // namespace

Text describe(const Context& context, const Mismatch& mismatch) {
    Text text = std::visit([&](const auto& how) { return tell(context, mismatch, how); }, mismatch.how);
    if (mismatch.scope.kind == ScopeKind::hdf5_reads) {
        text.summary += ", although metadata reads are collective there";
        if (!std::holds_alternative<facts::LostDifference>(mismatch.how))
            text.advice = advice_for_lone_call(*mismatch.blamed, false);
    }
    if (mismatch.damages_file) {
        text.advice += fmt::format(" Do not trust {} as it is on disk: the ranks had different pictures of it.",
                                   context.name(mismatch.scope));
    }
    return text;
}

Text describe(const Context&, const facts::SendUnlikeReceive& unlike) {
    return {fmt::format("the send and receive arguments of {} do not match each other", call_name(unlike.call)),
            "Both counts are for one rank's share, not for the whole buffer, and both types must describe the same "
            "elements."};
}

Text describe(const Context& context, const facts::UnbalancedCounts& counts) {
    return {fmt::format("in {} on {}, some rank sends another size than its receiver expects",
                        counts.call != Call::none ? call_name(counts.call) : "a collective with a count for each rank",
                        context.name(counts.scope)),
            "The counts must match exactly, pair by pair; a larger receive count is not allowed. Exchange the counts "
            "first, with MPI_Gather, MPI_Allgather or MPI_Alltoall."};
}

Text describe(const Context&, const facts::RetiredMismatch& retired) {
    return {fmt::format("the ranks' calls differ on one of {} communicators or files that were closed long ago",
                        retired.scopes),
            "Only a digest of them is left, and the line is where the latest was made. A larger ROLLCALL_MEMORY keeps "
            "more."};
}

}  // namespace rollcall::wording
