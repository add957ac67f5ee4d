// The words for messages that do not fit their receives, and for races between messages.
#include "wording/messages.h"

#include "wording/describe.h"

namespace rollcall::wording {
namespace {

using Harm = facts::MessageRace::Harm;

std::string with_size(const Contents& contents) {
    const bool says_size = contents.least != contents.most || contents.pattern.runs.empty();
    return words(contents) + (says_size ? "" : fmt::format(" ({})", counted(contents.most, "byte")));
}

Group message_row(const Job& job, const MessageEnd& end, std::string detail) {
    return {RankSet(end.process->rank), call_name(end.call), std::move(detail), job.site(end.path)};
}

constexpr const char* advice_for_parted_ends =
    "The two ranks came to one function from different lines. If those are not meant to meet, one rank has left out a "
    "call that the other made: look for a condition that differs between the ranks. If they are, make the two calls "
    "agree in count and type.";

std::string advice_for_truncation(const Context& context, const facts::MessageMismatch& mismatch) {
    // mpi4py's lower-case irecv cannot know the size beforehand, and takes 32 KiB unless it is told.
    if (context.from_python && context.called.ends_with("irecv") && mismatch.room.pattern.name == "MPI_BYTE") {
        return fmt::format(
            "The pickled object has outgrown the buffer of irecv, which is 32 KiB unless it is given one. Pass a "
            "larger "
            "buffer or its size first, as in comm.irecv(bytearray({}), source=...), or use comm.recv, which finds the "
            "size by itself.",
            std::bit_ceil(static_cast<std::uint64_t>(mismatch.sent.most)) * 4);
    }
    if (mismatch.ends_part) return advice_for_parted_ends;
    if (fit_of(mismatch.sent, mismatch.room) == Fit::other_type)
        return "The two types differ as well. Give the receive the datatype of the send, and at least its count.";
    return "A receive's count must be at least that of the send. If the size varies, send it first, or ask for it with "
           "MPI_Probe and MPI_Get_count. If this message was meant for another receive, give the two different tags.";
}

}  // namespace

Text describe(const Context& context, const facts::MessageMismatch& mismatch) {
    const Contents& sent = mismatch.sent;
    if (overflows(sent, mismatch.room)) {
        return {fmt::format("a message of {} from rank {} was truncated: the {} of rank {} has room for {}",
                            counted(sent.most, "byte"), mismatch.sender, call_name(mismatch.receive), mismatch.receiver,
                            mismatch.room.most),
                advice_for_truncation(context, mismatch)};
    }
    Text text{fmt::format("rank {} sent {}, and rank {} received it as {}", mismatch.sender, words(sent),
                          mismatch.receiver, words(mismatch.room)),
              "MPI copies the bytes and converts nothing, so the values arrive as nonsense. "};
    if (fit_of(sent, mismatch.room) == Fit::other_sign) {
        text.advice = "One type is signed and the other is not, so negative or very large values change on the way. ";
    } else if (const auto offset = first_difference(sent.pattern, mismatch.room.pattern); offset > 0) {
        text.advice +=
            fmt::format("The elements agree for the first {} of the packed data. ", counted(*offset, "byte"));
    }
    text.advice += mismatch.ends_part ? advice_for_parted_ends
                                      : "Give both calls datatypes with the same elements in the same order. If this "
                                        "message was meant for another "
                                        "receive, give the two different tags.";
    return text;
}

Text describe(const Context&, const facts::MessageRace& race) {
    const std::string call = fmt::format("the {} of rank {} from MPI_ANY_SOURCE", call_name(race.call), race.receiver);
    const std::string fix = "Name the source, or give the messages that have different purposes different tags.";
    if (race.harm == Harm::starved) {
        return {fmt::format("{} took the message of rank {}, which a later receive now waits for", call, race.winner),
                fmt::format("The job hangs unless the message of rank {} arrives first, and nothing makes it do so. {}",
                            race.rival, fix)};
    }
    const char* harm = race.harm == Harm::other_type ? "has another type"
                       : race.harm == Harm::too_long ? "is too long for it"
                                                     : "a later receive needs";
    return {fmt::format("{} could have {} the message of rank {}, which {}", call,
                        info(race.call).shape == Shape::probe ? "found" : "taken", race.rival, harm),
            fmt::format("The message of rank {} came first in this run, but nothing makes it do so{}. {}", race.winner,
                        race.harm == Harm::starves ? ". Otherwise the job hangs, unless it picks the later source by "
                                                     "what it got first"
                                                   : "",
                        fix)};
}

Text describe(const Context&, const facts::UnsearchedWildcards& unsearched) {
    if (unsearched.is_job_too_large)
        return {"the job has too many ranks to be searched for races between messages", ""};
    return {
        fmt::format("on {}, only the first calls were searched for races between messages", unsearched.ranks.words()),
        "A larger ROLLCALL_MEMORY makes room for more."};
}

namespace row {

Group sends(const Job& job, const MessageEnd& send, Rank to, std::int32_t tag) {
    return message_row(job, send,
                       fmt::format("sends {} to rank {} with {}", with_size(send.contents), to, tag_name(tag)));
}

Group expects(const Job& job, const MessageEnd& receive, Rank from) {
    return message_row(job, receive, fmt::format("expects {} from rank {}", with_size(receive.contents), from));
}

Group wildcard(const Job& job, const MessageEnd& receive, Rank found) {
    const std::string room = receive.contents.is_known ? "expects " + words(receive.contents) + ", and " : "";
    return message_row(job, receive, fmt::format("{}got the message of rank {}", room, found));
}

Group after_wildcard(const Job& job, const MessageEnd& receive, Harm harm) {
    return message_row(job, receive,
                       harm == Harm::starved   ? "waits for that message"
                       : harm == Harm::starves ? "can take only the other"
                                               : "receives it as " + words(receive.contents));
}

Group raced(const Job& job, const MessageEnd& send, bool won) {
    return message_row(job, send,
                       fmt::format("sends {}, which {}", words(send.contents), won ? "came first" : "could have"));
}

Group awaited_request(const Job& job, const Entry& begun) {
    return {.call = call_name(begun.call), .detail = "made the request", .site = job.site(begun.path)};
}

}  // namespace row
}  // namespace rollcall::wording
