// MPI's start and end: init, sessions, finalize and abort.
#include <dirent.h>

#include <algorithm>
#include <cstdlib>

#include "mpi/invocation.h"
#include "mpi/query.h"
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
                {"this MPI is not one that rollcall knows (Open MPI, MPICH and their relatives); "
                 "its calls pass through unrecorded"});
        } else if (recording()) {
            known_state = new State(*this_thread.process, *abi);
        }
    });
    return current_state();
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF newest first, and libraries clean up in their callbacks.
// A callback set straight after MPI_Init therefore runs when nothing is left that could make a call.
void call_at_finalize(const Abi& abi, int (*callback)()) {
    int (*const never_copy)(Word, int, void*, void*, void*, int*) = [](Word, int, void*, void*, void*, int* copy) {
        return *copy = 0;
    };
    int key = 0;
    if (query::comm_create_keyval(never_copy, callback, &key, nullptr) != 0) return;
    query::comm_set_attr(abi.self, key, nullptr);
    query::comm_free_keyval(&key);
}

int on_callbacks_done() {
    State* state = current_state();
    if (state == nullptr) return 0;
    Recorder& recorder = state->process.recorder;
    format::publish(recorder.header.stage, Stage::committed);
    const auto scopes = format::table<format::Scope>(recorder.header, format::scopes);
    const auto live_window = [](const format::Scope& scope) {
        return scope.kind == format::ScopeKind::window && (scope.flags & format::Scope::closed) == 0;
    };
    // MPICH is about to abort over it.
    if (std::ranges::any_of(scopes.first(recorder.header.sections[format::scopes].used), live_window)) report_now();
    return 0;
}

void begin_finalize(State& state, format::SiteIndex site, std::uint32_t serial) {
    Header& header = state.process.recorder.header;
    header.finalize_site = site;
    header.finalize_serial = serial;
    if (state.process.sites.python().shutting_down()) header.flags |= Header::at_shutdown;
    format::publish(header.stage, Stage::finalizing);
    if (const auto notify = on_finalize.load()) notify();
}

void learn_world(State& state) {
    Header& header = state.process.recorder.header;
    int level = 0;
    query::query_thread(&level);
    if (level == Abi::thread_multiple) header.flags |= Header::concurrent;
    query::comm_size(state.abi.world, &header.ranks);
    query::comm_rank(state.abi.world, &header.rank);
    state.world_model = true;
}

void open_world(Recorded& call) {
    learn_world(call.state);
    call_at_finalize(call.abi, on_callbacks_done);
    const Header& header = call.recorder.header;
    Scopes& scopes = call.recorder.scopes;
    const auto held = call.recorder.hold();
    const auto open = [&](Word handle, format::ScopeKind kind, format::MemberRun run, std::int32_t self) {
        const format::Members members = scopes.members(std::span<const format::MemberRun>(&run, 1), self);
        const std::uint64_t id = mix(static_cast<std::uint64_t>(kind), members.key);
        call.state.scopes.insert(handle, scopes.open(kind, id, members, call.record));
    };
    open(call.abi.world, format::ScopeKind::world, {0, 1, header.ranks}, header.rank);
    open(call.abi.self, format::ScopeKind::self, {header.rank, 1, 1}, 0);
}

void open_session(Recorded& call) {
    Header& header = call.recorder.header;
    const Word session = call.abi.handle_at(call.word('>'));
    Word world = 0;
    if (header.rank < 0 && query::group_from_session_pset(session, "mpi://WORLD", &world) == 0) {
        query::group_size(world, &header.ranks);
        query::group_rank(world, &header.rank);
        query::group_free(&world);
    }
    const auto held = call.recorder.hold();
    call.state.sessions.push_back(session);
    header.flags |= Header::sessions | Header::concurrent;
}

}  // namespace

int record_init(Invocation& invocation, Caller caller) {
    State* state = make_state();
    if (state == nullptr || !recording()) return invocation.forward();
    Local& local = this_thread;
    const ScopedFlag inside(local.inside_mpi, true);
    Recorded call(invocation, *state, local, local.site(caller));
    Header& header = call.recorder.header;
    std::vector<std::int32_t> threads_before;
    guarded([&] { threads_before = thread_ids(); });
    {
        const auto held = call.recorder.hold();
        header.flags |= Header::sees_mpi;
        if (header.stage == Stage::no_mpi) {
            header.init_site = call.record.site;
            header.stage = Stage::starting;
        }
        call.guard.enter();
    }
    const int result = call.forward();
    if (result == 0) {
        guarded([&] {
            note_new_threads(header, threads_before);
            call.signature.shape == Shape::init ? open_world(call) : open_session(call);
            format::publish(header.stage, Stage::running);
        });
    }
    return call.leave(result);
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
    format::publish(state->process.recorder.header.stage, Stage::running);
    // Set after HDF5's own, this one runs before HDF5 closes anything.
    call_at_finalize(state->abi, [] {
        if (State* ending = current_state(); ending != nullptr && recording()) {
            const auto serial = static_cast<std::uint32_t>(ending->process.recorder.header.calls);
            begin_finalize(*ending, format::SiteIndex::unknown, serial);
        }
        return 0;
    });
    return state;
}

int record_finalize(Recorded& call) {
    State& state = call.state;
    Header& header = call.recorder.header;
    const bool world = call.signature.shape == Shape::finalize;
    // Another profiling tool's MPI_Finalize is passing the call on.
    if (world && header.stage != Stage::running) return call.forward();
    {
        const auto held = call.recorder.hold();
        call.guard.enter();
        if (!world && call.word_at(0) != 0) std::erase(state.sessions, call.abi.handle_at(call.word_at(0)));
    }
    note_python_state(call.record);
    if (world) begin_finalize(state, call.record.site, call.record.serial);
    int result = 0;
    {
        // HDF5 closes leaked files in here.
        const ScopedFlag inside(call.local.inside_mpi, false);
        result = call.forward();
    }
    if (world) state.world_model = false;
    format::publish(header.stage, state.world_model || !state.sessions.empty() ? Stage::running : Stage::finalized);
    return call.leave(result);
}

int record_abort(Recorded& call) {
    call.record.tag = call.integer('x');
    {
        const auto held = call.recorder.hold();
        call.guard.enter();
        // MPICH's MPI_Abort returns, and the rank runs on until its launcher kills it.
        call.recorder.incidents.add(format::IncidentKind::failed, call.record, {}, {}, call.record.tag);
    }
    note_python_state(call.record);
    report_now();
    return call.leave(call.forward());
}

}  // namespace rollcall::mpi
