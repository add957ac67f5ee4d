// The words for bad arguments, for threads that overstep, and for handles that were never freed.
#include "wording/mistakes.h"

#include "wording/describe.h"

namespace rollcall::wording {
namespace {

struct ArgumentWords {
    Arg role;
    std::string_view name;
    std::string_view error_class = "ARG";  // without MPI_ERR_
    std::string_view null = "";            // of a handle
};

// clang-format off
constexpr ArgumentWords argument_words[] = {
    {Arg::comm,                   "communicator",           "COMM",     "MPI_COMM_NULL"},
    {Arg::freed_comm,             "communicator",           "COMM",     "MPI_COMM_NULL"},
    {Arg::window,                 "window",                 "WIN",      "MPI_WIN_NULL"},
    {Arg::freed_window,           "window",                 "WIN",      "MPI_WIN_NULL"},
    {Arg::group,                  "group",                  "GROUP",    "MPI_GROUP_NULL"},
    {Arg::second_group,           "second group",           "GROUP",    "MPI_GROUP_NULL"},
    {Arg::freed_group,            "group",                  "GROUP",    "MPI_GROUP_NULL"},
    {Arg::operation,              "operation",              "OP",       "MPI_OP_NULL"},
    {Arg::freed_operation,        "operation",              "OP",       "MPI_OP_NULL"},
    {Arg::type,                   "datatype",               "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::send_type,              "send datatype",          "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::send_types,             "send datatype",          "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::receive_type,           "receive datatype",       "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::receive_types,          "receive datatype",       "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::target_type,            "target datatype",        "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::old_type,               "old datatype",           "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::old_types,              "datatype",               "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::committed_type,         "datatype",               "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::freed_type,             "datatype",               "TYPE",     "MPI_DATATYPE_NULL"},
    {Arg::buffer,                 "buffer",                 "BUFFER"},
    {Arg::send_buffer,            "send buffer",            "BUFFER"},
    {Arg::receive_buffer,         "receive buffer",         "BUFFER"},
    {Arg::compare_buffer,         "compare buffer",         "BUFFER"},
    {Arg::count,                  "count",                  "COUNT"},
    {Arg::send_count,             "send count",             "COUNT"},
    {Arg::send_counts,            "send count",             "COUNT"},
    {Arg::receive_count,          "receive count",          "COUNT"},
    {Arg::receive_counts,         "receive count",          "COUNT"},
    {Arg::target_count,           "target count",           "COUNT"},
    {Arg::partition_size,         "count",                  "COUNT"},
    {Arg::block_count,            "count",                  "COUNT"},
    {Arg::request_count,          "count",                  "COUNT"},
    {Arg::member_count,           "count"},
    {Arg::destination,            "destination rank",       "RANK"},
    {Arg::source,                 "source rank",            "RANK"},
    {Arg::target,                 "target rank",            "RANK"},
    {Arg::member_ranks,           "rank",                   "RANK"},
    {Arg::root,                   "root",                   "ROOT"},
    {Arg::send_tag,               "tag",                    "TAG"},
    {Arg::receive_tag,            "receive tag",            "TAG"},
    {Arg::group_tag,              "tag",                    "TAG"},
    {Arg::window_base,            "base address",           "BASE"},
    {Arg::window_size,            "size",                   "SIZE"},
    {Arg::offset_unit,            "displacement unit",      "DISP"},
    {Arg::lock_type,              "lock type",              "LOCKTYPE"},
    {Arg::dimensions,             "number of dimensions",   "DIMS"},
    {Arg::new_request,            "request",                "REQUEST"},
    {Arg::new_persistent_request, "request",                "REQUEST"},
    {Arg::requests,               "request",                "REQUEST"},
    {Arg::dimension_sizes,        "size"},
    {Arg::subarray_sizes,         "subsize"},
    {Arg::subarray_starts,        "start"},
    {Arg::block_length,           "block length"},
    {Arg::block_lengths,          "block length"},
    {Arg::displacements,          "displacement"},
    {Arg::send_offsets,           "send displacement"},
    {Arg::receive_offsets,        "receive displacement"},
    {Arg::partitions,             "number of partitions"},
    {Arg::nodes,                  "number of nodes"},
    {Arg::color,                  "color"},
    {Arg::file_size,              "size"},
    {Arg::flag,                   "flag"},
    {Arg::status,                 "status"},
    {Arg::message,                "message"},
    {Arg::completed_count,        "outcount"},
    {Arg::completed_index,        "index"},
    {Arg::new_comm,               "new communicator"},
    {Arg::new_file,               "new file"},
    {Arg::new_window,             "new window"},
    {Arg::new_type,               "new datatype"},
    {Arg::new_operation,          "new operation"},
    {Arg::new_group,              "new group"},
};
// clang-format on

ArgumentWords words_for(Arg role) {
    const auto* found = std::ranges::find(argument_words, role, &ArgumentWords::role);
    return found != std::end(argument_words) ? *found : ArgumentWords{role, "argument"};
}

bool is_tag(Arg role) { return is_one_of(role, {Arg::send_tag, Arg::receive_tag, Arg::group_tag}); }

std::string_view operation_of(const Mistake& mistake) {
    const auto place = static_cast<std::size_t>(mistake.value - 1);
    return place < format::reduction_names.size() ? format::reduction_names[place] : "from MPI_Op_create";
}

std::string_view level_of(const Mistake& mistake) {
    constexpr std::array names{"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED"};
    return static_cast<std::size_t>(mistake.value) < names.size() ? names[mistake.value] : "MPI_THREAD_MULTIPLE";
}

// "tag -5", "a null pointer as its send buffer"
std::string argument_given(const Mistake& mistake) {
    const ArgumentWords words = words_for(mistake.argument);
    const std::string place = mistake.element >= 0 ? fmt::format(" at index {} (from 0)", mistake.element) : "";
    const std::string name = std::string(words.name) + place;
    switch (mistake.fault) {
        case Fault::null_pointer:
            return "a null pointer as its " + name;
        case Fault::null_handle:
            return fmt::format("{} as its {}", mistake.value != 0 ? words.null : "a null handle (0)", name);
        case Fault::not_a_handle:
            return fmt::format("{:#x} as its {}", mistake.value, name);
        case Fault::freed:
            return "a freed " + name;
        case Fault::uncommitted:
            return "an uncommitted " + name;
        case Fault::predefined:
            return "a predefined " + name;
        case Fault::in_place:
            return "MPI_IN_PLACE as its " + name;
        case Fault::same_buffers:
            return "one address as both its send and its receive buffer";
        case Fault::unsuited_type:
            return fmt::format("the operation {} with {}", operation_of(mistake),
                               mistake.type.empty() ? "a derived datatype" : "the datatype " + mistake.type);
        case Fault::unsuited_call:
            return fmt::format("the operation {}", operation_of(mistake));
        case Fault::grid_too_large:
            return fmt::format("dimensions that need {} ranks", mistake.value);
        default:
            return fmt::format("{} {}{}", words.name, mistake.value, place);
    }
}

// What is wrong with a number, and what to do.
Text tell_range(const Context& context, const facts::MistakenCall& found) {
    const Mistake& mistake = found.mistake;
    if (is_tag(mistake.argument)) {
        return {
            fmt::format(", but tags go from 0 to MPI_TAG_UB, which is {} here", mistake.limit),
            fmt::format("{}Keep tags small: the standard promises only 32767. Messages from one sender with one tag "
                        "arrive in order, so few tags are needed.",
                        mistake.value < -(1 << 24) ? "A tag that is computed turns negative when it overflows. "
                        : mistake.value < 0 && mistake.argument == Arg::send_tag
                            ? "A send needs a tag of its own; MPI_ANY_TAG is for receives only. "
                            : "")};
    }
    if (is_one_of(mistake.argument, {Arg::subarray_sizes, Arg::subarray_starts})) {
        return {fmt::format(", but only 0 to {} fits the array there", mistake.limit),
                "In each dimension, start + subsize must not exceed the size. Starts count from 0, in Fortran too."};
    }
    const bool is_inter = found.scope && found.scope->members.second_group != 0;
    const std::string where = mistake.argument == Arg::member_ranks ? "the group"
                              : found.scope ? (is_inter ? "the other group of " : "") + context.name(found.scope)
                                            : "its communicator";
    const bool is_peer = !is_one_of(mistake.argument, {Arg::root, Arg::member_ranks});
    return {fmt::format(", but {} has {}", where,
                        mistake.limit < 0    ? "no ranks"
                        : mistake.limit == 0 ? "only rank 0"
                                             : fmt::format("ranks 0 to {}", mistake.limit)),
            fmt::format("Ranks count from 0, and each communicator or group numbers its own.{}",
                        is_peer ? " Where there is no neighbour, pass MPI_PROC_NULL." : "")};
}

std::string advise_on_null(const Context& context, const Mistake& mistake) {
    if (mistake.value == 0) return "The variable holds no handle. Check that it is set on this rank before the call.";
    if (words_for(mistake.argument).error_class != "COMM") {
        return "Freeing a handle sets its variable to this value. Check that it is made before this call, and freed "
               "only afterwards.";
    }
    return fmt::format(
        "A rank gets this value when it is left out of a new communicator, as by {}, and when it frees one. Skip the "
        "call on such ranks, or free the communicator later.",
        context.from_python ? "Split with MPI.UNDEFINED" : "MPI_Comm_split with MPI_UNDEFINED");
}

std::string advise_on_operation(const Mistake& mistake) {
    const std::string_view operation = operation_of(mistake);
    if (mistake.type.empty())
        return "Reduce a count of the predefined type instead, or make an operation with MPI_Op_create.";
    if (operation.ends_with("LOC"))
        return "It takes pairs of a value and an index, such as MPI_DOUBLE_INT or, in Fortran, MPI_2DOUBLE_PRECISION.";
    if (operation.starts_with("MPI_L")) return "It takes C integers and logical types.";
    if (operation.starts_with("MPI_B")) return "It takes integers and MPI_BYTE.";
    return operation.starts_with("MPI_M") ? "It takes integer and floating-point types."
                                          : "It takes integer, floating-point and complex types.";
}

// The summary's part that follows the argument, and the advice.
Text tell_rule(const Context& context, const facts::MistakenCall& found) {
    const Mistake& mistake = found.mistake;
    const ArgumentWords words = words_for(mistake.argument);
    switch (mistake.fault) {
        case Fault::negative:
            if (mistake.argument == Arg::color) {
                return {", which is negative", "Give a color of 0 or more, or MPI_UNDEFINED to leave a rank out."};
            }
            return {", which is negative",
                    words.error_class == "COUNT" && mistake.value < -(1 << 24)
                        ? "A count turns negative when it outgrows a 32-bit integer. If this one did, move the data in "
                          "parts, or as fewer elements of a larger datatype."
                        : "Check how it is computed."};
        case Fault::not_positive:
            return {", which is not positive", "Give the size of the window's elements, or 1 to count in bytes."};
        case Fault::out_of_range:
            return tell_range(context, found);
        case Fault::null_pointer:
            if (mistake.argument == Arg::status) return {"", "To do without a status, pass MPI_STATUS_IGNORE."};
            if (words.error_class != "BUFFER" && mistake.argument != Arg::window_base)
                return {"", "Pass the address of a variable or an array."};
            return {mistake.limit > 0 ? ", for " + counted(mistake.limit, "element") : "",
                    "Check that it is allocated on this rank before the call, and that the allocation succeeded."};
        case Fault::null_handle:
            return {"", advise_on_null(context, mistake)};
        case Fault::not_a_handle:
            return {", which is no such handle", "Check that the variable is set, and the order of the arguments."};
        case Fault::freed:
            return {"", "Freeing a handle voids every copy of it. Free it once, after its last use."};
        case Fault::uncommitted:
            return {"", fmt::format("Call {} after making the datatype, and before this call.",
                                    context.from_python ? "its Commit()" : "MPI_Type_commit")};
        case Fault::predefined:
            return {", which cannot be freed", "Free only what the program has made."};
        case Fault::in_place:
            return {", where this rank may not use it",
                    "MPI_IN_PLACE stands for the send buffer, or in a scatter for the receive buffer. In a call with a "
                    "root, only the root passes it. Intercommunicators do not take it."};
        case Fault::same_buffers:
            return {"", fmt::format("To work in place, pass MPI_IN_PLACE as the {}.", words.name)};
        case Fault::unsuited_type:
            return {", to which it does not apply", advise_on_operation(mistake)};
        case Fault::unsuited_call:
            return {", which this call does not take",
                    mistake.value == 0 ? "One-sided calls take only the predefined operations."
                                       : "MPI_REPLACE is for one-sided calls, and MPI_NO_OP for those that fetch."};
        case Fault::unknown_constant:
            return {"", "Pass MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE."};
        case Fault::grid_too_large:
            return {fmt::format(", but {} has {}", context.name(found.scope), mistake.limit),
                    "Start more ranks, or let MPI_Dims_create choose the dimensions."};
        default:
            return {};
    }
}

std::string_view tell_sequel(const facts::MistakenCall& found) {
    if (found.after_fault) return "This came after the fault above, and may follow from it. ";
    switch (found.sequel) {
        case Sequel::handled:
            return "The program went on after this error. If it was not meant to happen: ";
        case Sequel::passed:
            return "This MPI let it pass, but the standard does not, and another MPI may fail. ";
        case Sequel::failed:
            return "The call failed, and the program did not recover. ";
        case Sequel::hung:
            return "The call has not returned. ";
        case Sequel::ended:
            return "The job ended inside this call. ";
        case Sequel::unknown:
            break;
    }
    return "";
}

Text tell_argument(const Context& context, const facts::MistakenCall& found) {
    const Mistake& mistake = found.mistake;
    const ArgumentWords words = words_for(mistake.argument);
    const bool is_plain_pointer = mistake.fault == Fault::null_pointer && !words.null.empty();
    const Text rule = tell_rule(context, found);
    return {fmt::format("{} was given {}{} (MPI_ERR_{})", call_name(mistake.call), argument_given(mistake),
                        rule.summary, is_plain_pointer ? "ARG" : words.error_class),
            std::string(tell_sequel(found)) + rule.advice};
}

std::string_view noun_of(Call maker) {
    if (info(maker).has(Arg::new_operation)) return "operation";
    return info(maker).has(Arg::new_group) ? "group" : "datatype";
}

}  // namespace

Text describe(const Context& context, const facts::MistakenCall& found) {
    const Mistake& mistake = found.mistake;
    const std::string call = call_name(mistake.call);
    const std::string other = call_name(mistake.other_call);
    const std::string who = found.ranks.words();
    const char* ask = context.from_python ? "mpi4py.rc.thread_level" : "MPI_Init_thread";
    switch (mistake.fault) {
        case Fault::shared_scope:
            return {fmt::format("on {}, two threads were in {} on {} at once", who,
                                call == other ? call : other + " and " + call, context.name(found.scope)),
                    fmt::format("MPI pairs collectives by their order, and threads need not come in the same order on "
                                "each rank, so do not trust the results. Give each thread its own {}, or make the "
                                "collectives in one fixed order. A lock alone does not fix the order.",
                                !found.scope || found.scope->kind == ScopeKind::window ? "window"
                                : found.scope->kind == ScopeKind::file ? "file handle"
                                                                       : "communicator (MPI_Comm_dup)")};
        case Fault::not_main_thread:
            return {
                fmt::format("on {}, a thread other than the main one called {} under {}", who, call, level_of(mistake)),
                fmt::format("At that level only the thread that started MPI may call it. Make the call from that "
                            "thread, or ask {} for MPI_THREAD_SERIALIZED (one thread at a time) or "
                            "MPI_THREAD_MULTIPLE, and check the level that is provided.",
                            ask)};
        case Fault::not_serialized:
            return {fmt::format("on {}, a thread called {} while another was in {}, under {}", who, call, other,
                                level_of(mistake)),
                    fmt::format("At that level only one thread at a time may be inside MPI. Put the calls under one "
                                "lock, or ask {} for MPI_THREAD_MULTIPLE, and check the level that is provided.",
                                ask)};
        case Fault::finalize_off_main:
            return {fmt::format("on {}, a thread other than the main one called MPI_Finalize", who),
                    "Call it from the thread that started MPI, once the other threads have made their last calls."};
        case Fault::during_finalize:
            return {fmt::format("on {}, a thread was still in {} when another called MPI_Finalize", who, call),
                    "Let every thread finish its MPI calls first, for example by joining it."};
        case Fault::after_finalize:
            return {fmt::format("{} called {} after MPI_Finalize", who, call),
                    "Make the call before MPI_Finalize. Exit handlers and the destructors of static objects, and of "
                    "those in main, run too late; they can ask MPI_Finalized and skip the call."};
        default:
            return tell_argument(context, found);
    }
}

Text describe(const Context&, const facts::HandleLeak& leak) {
    std::set<std::string_view> nouns;
    for (const Call maker : leak.makers) nouns.insert(noun_of(maker));
    std::vector<std::string_view> frees;
    if (nouns.contains("datatype")) frees.emplace_back("MPI_Type_free");
    if (nouns.contains("group")) frees.emplace_back("MPI_Group_free");
    if (nouns.contains("operation")) frees.emplace_back("MPI_Op_free");
    const std::string what = (leak.count >= format::Tally::most_alive ? "at least " : "") +
                             counted(leak.count, nouns.size() == 1 ? *nouns.begin() : "handle");
    const std::string summary = fmt::format("{} {} never freed", what, leak.count == 1 ? "was" : "were");
    if (!leak.growing) {
        return {summary, fmt::format("That does no harm while their number stays small. {} frees one.",
                                     fmt::join(frees, " or "))};
    }
    return {summary + ", and their number kept growing",
            fmt::format("Each takes memory until the job ends, so a longer run needs ever more. Free each with {} "
                        "after its last use, or make one and reuse it.",
                        fmt::join(frees, " or "))};
}

namespace row {

Group mistaken(const Job& job, const Mistake& mistake) {
    std::string detail = "in one thread";
    if (mistake.argument != Arg::unread) detail = argument_given(mistake);
    if (is_one_of(mistake.fault, {Fault::not_main_thread, Fault::finalize_off_main})) detail = "not in the main thread";
    if (mistake.fault == Fault::after_finalize) detail = "too late";
    return {.call = call_name(mistake.call), .detail = detail, .site = job.site(mistake.path)};
}

Group behind_mistake(const Job& job, const Mistake& mistake) {
    Group group{
        .call = call_name(mistake.other_call), .detail = "in another thread", .site = job.site(mistake.other_path)};
    if (mistake.fault == Fault::freed) group.detail = "freed it";
    if (mistake.fault == Fault::uncommitted) group.detail = "made it";
    if (mistake.fault == Fault::after_finalize) group.detail = "came first";
    if (mistake.other_call == Call::none) {
        group.call = "started MPI";
        group.detail = fmt::format("with {}", level_of(mistake));
    }
    return group;
}

Group never_freed(const Job& job, const HandleTally& tally) {
    if (tally.call == Call::none) return {.detail = fmt::format("{} from more lines than the log holds", tally.alive)};
    return {.call = call_name(tally.call),
            .detail = counted(tally.alive, noun_of(tally.call)) + " never freed",
            .site = job.site(tally.path)};
}

}  // namespace row

}  // namespace rollcall::wording
