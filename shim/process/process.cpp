// Starts the recorder and follows the process through fork, exit and the unloading of libraries.
#include "process/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "common/pid_namespace.h"
#include "common/saved_errno.h"
#include "format/settings.h"
#include "loader/symbols.h"
#include "paths/unseen.h"
#include "process/exports.h"
#include "process/python_events.h"
#include "process/threads.h"
#include "watchdog/job.h"
#include "watchdog/message.h"
#include "watchdog/node_folder.h"

namespace rollcall {

namespace {

// Never destroyed: calls still come while the process exits.
struct Startup {
    std::mutex mutex;
    bool tried = false;
    bool forked = false;
    std::optional<watchdog::Job> job;
    std::optional<watchdog::NodeFolder> folder;
    std::span<std::byte> log;
};
Startup* startup = nullptr;

Startup& state() {
    static std::once_flag once;
    std::call_once(once, [] { startup = new Startup; });
    return *startup;
}

// The child must never write to its parent's log. A call that was under way lands in throwaway memory.
void on_fork_in_child() {
    const SavedErrno saved;
    Startup& start = *startup;
    if (!start.log.empty()) {
        static_cast<void>(mmap(start.log.data(), start.log.size(), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
    }
    new (&start.mutex) std::mutex;
    start.tried = current_process.exchange(nullptr) == nullptr;
    start.forked = true;
    start.log = {};
    begin_epoch();
}

void describe_process(format::Header& header, const Startup& start) {
    header.job = start.job->key;
    header.host.assign(watchdog::host_name());
    header.program.assign(program_invocation_short_name);
    header.pid = getpid();
    header.parent = getppid();
    header.pid_namespace = own_pid_namespace();
    header.launcher_rank = start.job->rank;
    header.launcher_size = start.job->size;
    if (start.job->plain_tasks) header.flags |= format::Header::plain_task;
    if (is_thorough()) header.flags |= format::Header::thorough;
    if (start.forked) header.flags |= format::Header::forked;
}

void start_recorder(Startup& start) {
    if (!start.job) {
        start.job = watchdog::Job::from_environment();
        start.folder.emplace(*start.job);
        pthread_atfork(nullptr, nullptr, on_fork_in_child);
        // An exception that the program throws through a wrapper is handled there by our own copy of the unwinder,
        // which aborts unless it has been started once.
        _Unwind_Backtrace([](_Unwind_Context* /*unused*/, void* /*unused*/) { return _URC_END_OF_STACK; }, nullptr);
    }
    // The watchdog complains of a bad value, once for the job.
    const char* setting = std::getenv("ROLLCALL_MEMORY");
    const std::size_t budget = format::parse_memory(setting != nullptr ? setting : "").value_or(format::default_memory);
    const bool thorough = thorough_run = format::is_on("ROLLCALL_THOROUGH");
    start.log = start.folder->create_log(log_size(budget, thorough));
    auto* process = new Process(start.log, budget, thorough);
    describe_process(process->recorder.header(), start);
    if (const char* libraries = std::getenv("ROLLCALL_LIBRARIES")) {
        const Held held = process->recorder.hold();
        held->header.libraries = held->paths.add(libraries);
    }
    // A forked child has its parent's hook, and its parent has said what there is to say.
    if (!start.forked) {
        listen_to_python(*process);
        for (const Module& module : loaded_modules()) note_static_libraries(process->recorder, module);
    }
    process->recorder.open();
    start.folder->ring();
    current_process = process;
}

void after_exit_handlers(int status, void* /*unused*/) {
    Process* process = current_process;
    if (process == nullptr) return;
    format::Header& header = process->recorder.header();
    if (header.stage == format::Stage::running && recording()) header.exit_path = path_of(ROLLCALL_CALLER);
    header.exit_status = status;
    header.flags |= format::Header::exiting;
    // What exit() does next. The launcher may kill this rank while it waits, and no output may be lost to that.
    fcloseall();
    report_now();
}

// A handler that is added by a destructor runs after every library's destructors, which may still make calls.
[[gnu::destructor]] void on_unload() {
    if (current_process != nullptr) on_exit(after_exit_handlers, nullptr);
}

}  // namespace

Process* started_process() noexcept {
    if (Process* process = current_process) return process;
    guarded([] {
        Startup& start = state();
        const std::lock_guard lock(start.mutex);
        if (!std::exchange(start.tried, true)) start_recorder(start);
    });
    return current_process;
}

void stop_recording(std::string_view why) noexcept {
    const SavedErrno saved;
    if (Process* process = current_process.exchange(nullptr)) {
        format::publish(process->recorder.header().magic, std::uint64_t{0});
    }
    begin_epoch();
    watchdog::say({"not recording: ", why});
}

void report_now() noexcept {
    const SavedErrno saved;
    if (Process* process = current_process) startup->folder->ask(process->recorder.header());
}

// Another library may be loaded at the same addresses, where a cached path would name the old one's lines.
ROLLCALL_EXPORT int dlclose(void* handle) noexcept {
    static const auto next = reinterpret_cast<int (*)(void*)>(next_global("dlclose"));
    const std::uint64_t unloads = library_unloads();
    const int result = next(handle);
    if (library_unloads() != unloads) begin_epoch();
    return result;
}

// AddressSanitizer refuses to start unless it is the first library, lest its allocator be hidden. Nothing here does so.
// NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
ROLLCALL_EXPORT [[gnu::no_sanitize_address]] const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace rollcall
