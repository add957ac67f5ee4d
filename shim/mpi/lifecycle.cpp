// MPI's start and end: init, sessions, finalize and abort.
#include "mpi/lifecycle.h"

#include <dirent.h>

#include <algorithm>
#include <cstdlib>

#include "mpi/query.h"
#include "mpi/recorded.h"
#include "paths/unseen.h"
#include "process/python_events.h"
#include "watchdog/message.h"

namespace rollcall::mpi {
namespace {

using format::Header;
using format::Stage;

std::vector<std::int32_t> thread_ids() {
    const SavedErrno saved;
    std::vector<std::int32_t> ids;
    if (DIR* tasks = opendir("/proc/self/task")) {
        while (const dirent* task = readdir(tasks)) {
            ids.push_back(static_cast<std::int32_t>(std::strtol(task->d_name, nullptr, 10)));
        }
        closedir(tasks);
    }
    return ids;
}

void note_new_threads(Header& header, const std::vector<std::int32_t>& before) {
    auto* place = std::ranges::find(header.mpi_threads, 0);
    for (const std::int32_t id : thread_ids()) {
        if (place != header.mpi_threads.end() && std::ranges::find(before, id) == before.end()) *place++ = id;
    }
}

State* make_state() {
    static std::atomic<bool> tried = false;
    if (tried.exchange(true)) return current_state();
    guarded([] {
        const SavedErrno saved;
        const std::optional<Abi> abi = detect_abi();
        if (!abi) {
            watchdog::say(
                {"this MPI is not one that rollcall knows (Open MPI, MPICH, their relatives and the standard ABI); "
                 "its calls pass through unrecorded"});
            const std::optional<Module> library = module_at(query::comm_rank.address());
            if (library && recording()) note_unseen(this_thread.recorder(), format::Unseen::mpi_abi, *library);
        } else if (recording()) {
            this_thread.recorder().header().null_request = abi->request_null;
            known_state = new State(*this_thread.process, *abi);
        }
    });
    return current_state();
}

// MPI_Finalize deletes a communicator's attributes newest first, and libraries clean up in their callbacks.
// A callback set straight after MPI_Init therefore runs when nothing is left that could make a call.
void call_at_finalize(Word communicator, int (*callback)()) {
    int (*const never_copy)(Word, int, void*, void*, void*, int*) = [](Word, int, void*, void*, void*, int* copy) {
        return *copy = 0;
    };
    int key = 0;
    if (query::comm_create_keyval(never_copy, callback, &key, nullptr) != 0) return;
    query::comm_set_attr(communicator, key, nullptr);
    query::comm_free_keyval(&key);
}

int on_callbacks_done() {
    State* state = current_state();
    if (state == nullptr) return 0;
    Header& header = state->recorder.header();
    format::publish(header.stage, Stage::committed);
    state->thread_checks.check_all_have_left(state->recorder.hold());
    const auto scopes = format::table<format::Scope>(header, format::scopes);
    const auto live_window = [](const format::Scope& scope) {
        return scope.kind == format::ScopeKind::window && (scope.flags & format::Scope::closed) == 0;
    };
    // MPICH is about to abort over it.
    if (std::ranges::any_of(scopes.first(header.sections[format::scopes].used), live_window)) report_now();
    return 0;
}

void begin_finalize(State& state, format::PathIndex path, std::uint64_t serial) {
    Header& header = state.recorder.header();
    header.finalize_path = path;
    header.finalize_serial = serial;
    if (state.process.paths.python().shutting_down()) header.flags |= Header::at_shutdown;
    format::publish(header.stage, Stage::finalizing);
    if (const auto notify = on_finalize.load()) notify();
}

format::ThreadLevel level_named(const Abi& abi, int level) {
    if (level == abi.thread_multiple) return format::ThreadLevel::multiple;
    if (level == abi.thread_funneled) return format::ThreadLevel::funneled;
    return level < abi.thread_funneled ? format::ThreadLevel::single : format::ThreadLevel::serialized;
}

void learn_world(State& state) {
    Header& header = state.recorder.header();
    int level = 0;
    query::query_thread(&level);
    if (level == state.abi.thread_multiple) header.flags |= Header::concurrent;
    if (is_fault_tolerant()) header.flags |= Header::fault_tolerant;
    query::comm_size(state.abi.world, &header.ranks);
    query::comm_rank(state.abi.world, &header.rank);
    const int* tag_ub = nullptr;
    int has_tag_ub = 0;
    query::comm_get_attr(state.abi.world, state.abi.tag_ub_key, &tag_ub, &has_tag_ub);
    if (has_tag_ub != 0) state.tag_ub = *tag_ub;
    state.world_model = true;
}

void open_world(Recorded& call) {
    learn_world(call.state);
    int level = 0;
    query::query_thread(&level);
    call.state.thread_checks.grant(call.hold(), level_named(call.abi, level));
    call_at_finalize(call.abi.finalizes_world ? call.abi.world : call.abi.self, on_callbacks_done);
    const Header& header = call.state.recorder.header();
    const Held held = call.hold();
    Scopes& scopes = held->scopes;
    const auto open = [&](Word handle, format::ScopeKind kind, format::MemberRun run, std::int32_t self) {
        const format::Members members = scopes.members(std::span<const format::MemberRun>(&run, 1), self);
        const std::uint64_t id = mix(static_cast<std::uint64_t>(kind), members.key);
        call.state.set_scope(held, handle, scopes.open(kind, id, members, call.record));
    };
    open(call.abi.world, format::ScopeKind::world, {0, 1, header.ranks}, header.rank);
    open(call.abi.self, format::ScopeKind::self, {header.rank, 1, 1}, 0);
}

void open_session(Recorded& call) {
    Header& header = call.state.recorder.header();
    const Word session = call.abi.handle_at(call.get(Arg::new_session));
    Word world = 0;
    if (header.rank < 0 && query::group_from_session_pset(session, "mpi://WORLD", &world) == 0) {
        query::group_size(world, &header.ranks);
        query::group_rank(world, &header.rank);
        query::group_free(&world);
    }
    const Held held = call.hold();
    call.state.sessions.push_back(session);
    header.flags |= Header::sessions | Header::concurrent;
}

}  // namespace

int wrap_init(Symbol& symbol, Word* words, Caller caller) {
    if (is_for_stub(symbol, caller) || make_state() == nullptr) return pass(symbol, words, caller);
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    Recorded call(symbol, words, caller, admission);
    Header& header = call.state.recorder.header();
    std::vector<std::int32_t> threads_before;
    guarded([&] { threads_before = thread_ids(); });
    {
        const Held held = call.hold();
        header.flags |= Header::sees_mpi;
        if (header.stage == Stage::no_mpi) {
            header.init_path = call.record.path;
            header.stage = Stage::starting;
        }
        call.enter(held);
    }
    const int result = call.forward();
    if (result == 0) {
        guarded([&] {
            note_new_threads(header, threads_before);
            call.row.shape == Shape::init ? open_world(call) : open_session(call);
            format::publish(header.stage, Stage::running);
        });
    }
    return call.finish(result);
}

State* attach_to_running_mpi() {
    State* state = current_state();
    if (state != nullptr || query::initialized.address() == nullptr) return state;
    int started = 0;
    int ended = 0;
    query::initialized(&started);
    query::finalized(&ended);
    if (started == 0 || ended != 0 || (state = make_state()) == nullptr) return nullptr;
    learn_world(*state);
    format::publish(state->recorder.header().stage, Stage::running);
    // Set after HDF5's own, this one runs before HDF5 closes anything.
    call_at_finalize(state->abi.self, [] {
        if (State* ending = current_state(); ending != nullptr && recording()) {
            begin_finalize(*ending, format::PathIndex::unknown, ending->recorder.header().calls);
        }
        return 0;
    });
    return state;
}

int wrap_finalize(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    State& state = *admission.state;
    Header& header = state.recorder.header();
    const bool world = info(symbol.call).shape == Shape::finalize;
    if (world && header.stage != Stage::running) {
        const bool is_wrong = check_call(admission, symbol, words);
        return is_wrong ? record_alone(symbol, words, caller, admission) : pass(symbol, words, caller);
    }
    Recorded call(symbol, words, caller, admission);
    {
        const Held held = call.hold();
        call.enter(held);
        const Word session = call.get(Arg::freed_session);
        if (session != 0) std::erase(state.sessions, call.abi.handle_at(session));
    }
    note_python_state(call.record);
    if (world) begin_finalize(state, call.record.path, call.record.serial);
    const int result = call.forward();
    if (world) state.world_model = false;
    format::publish(header.stage, state.world_model || !state.sessions.empty() ? Stage::running : Stage::finalized);
    // A call that still comes is a mistake, and must not pass for a repeat.
    ++memo_epoch;
    return call.finish(result);
}

int wrap_abort(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    Recorded call(symbol, words, caller, admission);
    call.record.tag = call.get<int>(Arg::error_code);
    {
        const Held held = call.hold();
        call.enter(held);
        // MPICH's MPI_Abort returns, and the rank runs on until its launcher kills it.
        held->incidents.add(format::IncidentKind::failed, call.record, {}, {}, call.record.tag);
    }
    note_python_state(call.record);
    report_now();
    return call.finish(call.forward());
}

}  // namespace rollcall::mpi
