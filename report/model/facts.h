// What each rule has found out, as plain values. report/wording makes a finding's summary and advice from them.
#pragma once

#include <optional>
#include <set>
#include <variant>

#include "format/unseen.h"
#include "model/entry.h"
#include "model/file_facts.h"
#include "model/mistakes.h"
#include "model/one_sided.h"
#include "model/rank_set.h"
#include "model/tables.h"

namespace rollcall::model::facts {

// Mismatches in a scope's sequence of collectives.

struct CallOn {
    Call call = Call::none;
    std::string subject;  // the file, dataset or attribute, if that is known
};
struct SkippedCall {
    CallOn call;
    RankSet callers;
    RankSet others;
    std::uint64_t position = 0;
    std::uint64_t total = 0;      // of collectives on the scope
    std::uint64_t mispaired = 0;  // how many of them were paired wrongly, and got by
    std::optional<Site> rival;    // another line that fits the logs as well
};
// The same, found from the MPI calls that HDF5 made for it.
struct SkippedHdf5Call {
    CallOn call;
    ScopeView file;
    RankSet callers;
    RankSet others;
};
struct Reordered {
    std::uint64_t count = 0;
};
struct OtherCalls {
    CallOn call;
    RankSet callers;
    std::optional<CallOn> instead;
    RankSet others;
    bool opens_file = false;
};
struct OtherArguments {
    CallOn call;
    std::set<std::string> arguments;  // that differ, by `Argument::name`
    bool in_name = false;             // one of them names the file or object
};
struct OtherTransferMode {
    RankSet independent;
};
struct AllocatingOpen {};
// Only the digests are left to show it.
struct LostDifference {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    Call call = Call::none;  // if every rank is known to have made that one
};
struct Mismatch {
    using How = std::variant<LostDifference, SkippedCall, SkippedHdf5Call, Reordered, OtherCalls, OtherArguments,
                             OtherTransferMode, AllocatingOpen>;
    How how;
    ScopeView scope;
    std::optional<Entry> blamed;
    bool damages_file = false;
};

// Other mismatches.

struct SendUnlikeReceive {
    Call call = Call::none;
};
struct UnbalancedCounts {
    ScopeView scope;
    Call call = Call::none;  // if the log still has it
    bool in_types = false;   // the sizes match
};
struct RetiredMismatch {
    std::uint64_t scopes = 0;
};

// Messages.

struct MessageMismatch {
    Rank sender = 0;
    Rank receiver = 0;
    Call receive = Call::none;
    Contents sent;
    Contents room;
    bool ends_part = false;  // the two ranks called one function from different lines
};
struct MessageRace {
    enum class Harm : std::uint8_t {
        other_type,  // the rival's message does not fit the receive
        too_long,
        starves,  // a later receive can take only the rival's message
        starved,  // a later receive can take only the winner's, and waits for ever
    };
    Harm harm = Harm::other_type;
    Call call = Call::none;
    Rank receiver = 0;
    Rank winner = 0;
    Rank rival = 0;
};
struct UnsearchedWildcards {
    RankSet ranks;
    bool is_job_too_large = false;
};

// Waits.

struct Deadlock {
    struct Link {
        Rank rank;
        Call call;
    };
    enum class End : std::uint8_t { cycle, finalized, exited };
    enum class Over : std::uint8_t { order, lock, unread_message, finished_rank, send, collective };
    // A rank has come back to a line that another has left behind.
    struct UnevenLoop {
        Rank again;
        Rank onward;
    };
    struct LoneOpen {
        Link opener;
        RankSet absent;
    };

    std::vector<Link> links;  // each waits for the next, and the last for `last`
    Rank last = 0;
    End end = End::cycle;
    Over over = Over::order;

    // Closer explanations. A later one overrules an earlier.
    std::uint64_t sent_before = 0;  // by the rank that is done, of the messages that the first waits for
    std::optional<UnevenLoop> loop;
    std::optional<Rank> passed_over_by;  // it ran the culprit's line in earlier turns
    std::optional<Entry> lone_call;
    std::optional<LoneOpen> lone_open;
    std::optional<ScopeView> library_file;  // the wait is on a communicator that a library made for this file
};
struct CrossedScopes {
    ScopeView one;
    ScopeView other;
};
struct OpenCall {
    Entry entry;
    std::optional<ScopeView> scope;
};
struct WaitForRanks {
    enum class Late : std::uint8_t { before_init, silent, stopped, in_call, dead, making_calls, blocked, busy };
    RankSet waiting;
    Call call = Call::none;
    std::uint64_t stalled_ms = 0;
    RankSet late;
    Late why = Late::silent;
    OpenCall late_call;  // for `in_call`
};
struct StuckCall {
    enum class On : std::uint8_t { init, mpi, storage, hdf5 };
    OpenCall call;
    std::uint64_t stalled_ms = 0;
    On on = On::mpi;
    std::string doing;
};
struct EndlessPoll {
    RankSet ranks;
    Call call = Call::none;
    std::uint64_t stalled_ms = 0;
};
struct ClearedStall {
    std::uint64_t stalled_ms = 0;
};
struct SlowRanks {
    RankSet late;
    RankSet held_up;
    double lost = 0;  // of all the ranks' time
    std::uint64_t watched_ms = 0;
    std::string host;  // if they are all the ranks of one
};
struct SlowReads {};
struct UnsafeSend {
    Call send = Call::none;
};

// Causes.

struct WrongLauncher {
    bool plain_tasks = false;
};
struct LockedFile {
    RankSet refused;
    std::string file;
    std::optional<Rank> holder;
    std::int64_t holder_pid = 0;
    std::string holder_program;
};
struct FilteredWrite {
    std::string dataset;
    std::optional<ScopeView> file;
};
struct NetcdfRefusal {
    enum class Why : std::uint8_t {
        independent_growth,
        filter,
        // The mode that the file was in.
        define_mode,
        data_mode,
        collective_mode,
        independent_mode,
        pending_requests,
        outside_variable,
        other,
    };
    Why why = Why::other;
    CallOn call;
    std::optional<ScopeView> file;
    RankSet ranks = {};
};
struct ObjectsOpen {
    RankSet ranks;
    std::optional<ScopeView> file;
    std::int64_t count = 0;
};
struct Exception {
    enum class Then : std::uint8_t {
        aborted,
        uncaught,
        left_generator,
        exited_into_call,
        went_into_call,
        went_into_handler
    };
    RankSet ranks;
    std::string exception;
    Then then = Then::uncaught;
    Call call = Call::none;
    std::optional<ScopeView> scope;
};
struct EarlyExit {
    RankSet ranks;
    bool aborted = false;  // mpi4py turned it into MPI_Abort
};
// It left no rank waiting.
struct Uncaught {
    RankSet ranks;
    std::string exception;
};
struct LeftTest {
    RankSet ranks;
    std::string test;
    bool skipped = false;
    std::string message;
};
struct ImplicitClose {
    RankSet ranks;
    ScopeView file;
    bool at_shutdown = false;  // or else by the garbage collector
};
struct FailedCall {
    CallOn call;
    RankSet ranks;
    bool collective = false;
};
struct Departure {
    enum class Way : std::uint8_t { crashed, aborted, exited, ended_in_call, killed };
    Way way = Way::killed;
    RankSet ranks;
    bool uses_mpi = false;
    Call inside = Call::none;
    int signal = 0;
    std::int64_t abort_code = 0;
    bool after_fault = false;
};
struct MistakenCall {
    Mistake mistake;  // as one of the ranks made it
    RankSet ranks;
    Sequel sequel = Sequel::unknown;
    std::optional<ScopeView> scope;
    bool after_fault = false;
};
struct EndedFromOutside {};
struct SurvivedDeath {
    RankSet dead;
};

// Epochs, windows, buffers and requests.

struct Lapsed {
    // What became of the call, or of a later one on its window.
    enum class Sequel : std::uint8_t { none, refused, ended, stuck };

    Lapse lapse;  // of the first rank
    RankSet ranks;
    Sequel sequel = Sequel::none;
};
struct OutsideWindow {
    Rank origin = 0;
    Rank target = 0;
    Reach reach;
    WindowPart part;
    std::int64_t first = 0;  // the bytes of the target's part
    std::int64_t end = 0;
};
struct ConflictingAccess {
    Rank origin = 0;
    Rank other_origin = 0;
    Rank target = 0;
    WindowAccess access;
    WindowAccess other_access;
    std::int64_t first = 0;  // the bytes that both access
    std::int64_t end = 0;
};
struct UnmatchedStart {
    RankSet origins;
    RankSet targets;
};

// Hazards.

struct OpenAtFinalize {
    std::string file;
    std::optional<std::string> used_by;  // the name of a call made on it afterwards
    bool hdf5_started_first = false;
};
enum class Leftover : std::uint8_t { epoch, transfer, window, file, netcdf_file, request, message };
struct UseAfterFork {
    std::string file;
    bool parallel = false;
};
struct HandleLeak {
    std::uint64_t count = 0;  // on the rank with the most
    std::set<Call> makers;
    bool growing = false;
};
struct Leak {
    std::uint64_t count = 0;
    bool access_lists = false;  // or else communicators
    bool ran_out = false;
};

// What the logs do not show.

struct SilentRanks {
    RankSet ranks;
    std::vector<std::string> hosts;
};
struct UnseenLibrary {
    RankSet ranks;
    format::Unseen library = format::Unseen::mpi_abi;
    std::string file;  // that holds it
};
struct Untracked {
    enum class Table : std::uint8_t { scopes, requests, threads, channels, forms, paths };

    RankSet ranks;
    Table table = Table::scopes;  // that was full
};
struct UntrackedBridge {
    RankSet ranks;
};
struct DamagedHistories {
    RankSet ranks;
};

// Some ranks made a call that the others passed by, and one side now lacks the other's messages.
struct Bypass {
    Call call = Call::none;
    RankSet callers;
    RankSet others;
    bool is_exchange = true;    // if not, it is the others that wait for messages
    std::optional<Site> rival;  // the others' line, if the fault may as well be there
};

// A failure or, without a call, an exception that a mismatch led to.
struct Aftermath {
    RankSet ranks;
    Call call = Call::none;
    std::string text;
};

// An installed library left a request of its own open.
struct LibraryRequest {
    std::string library;
};

using Any =
    std::variant<std::monostate, Mismatch, SendUnlikeReceive, UnbalancedCounts, RetiredMismatch, MessageMismatch,
                 MessageRace, UnsearchedWildcards, Deadlock, CrossedScopes, WaitForRanks, StuckCall, EndlessPoll,
                 ClearedStall, SlowReads, UnsafeSend, WrongLauncher, LockedFile, FilteredWrite, NetcdfRefusal,
                 ObjectsOpen, Exception, ImplicitClose, FailedCall, Departure, EndedFromOutside, SurvivedDeath,
                 UntrackedBridge, Lapsed, OutsideWindow, ConflictingAccess, UnmatchedStart, OpenAtFinalize, Leftover,
                 UseAfterFork, Leak, SilentRanks, UnseenLibrary, Untracked, DamagedHistories, Bypass, Aftermath,
                 LibraryRequest, SlowRanks, EarlyExit, Uncaught, LeftTest, Overlap, UnorderedRead, LostWrite,
                 SharedSerialFile, DroppedRegions, MistakenCall, HandleLeak>;

}  // namespace rollcall::model::facts
