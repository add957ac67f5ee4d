// Starts the recorder and follows the process through threads, fork and exit.
#include "recorder/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "format/settings.h"
#include "recorder/saved_errno.h"
#include "watchdog/job.h"
#include "watchdog/message.h"
#include "watchdog/node_folder.h"

namespace rollcall {

std::atomic<Process*> current_process;
constinit thread_local Local this_thread;

namespace {

// Never destroyed: calls still come while the process exits.
struct Startup {
    std::mutex mutex;
    bool tried = false;
    bool forked = false;
    pthread_key_t thread_key = 0;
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

void on_thread_end(void* /*unused*/) {
    Local& local = this_thread;
    if (local.thread == nullptr || local.process != current_process) return;
    const auto held = local.recorder().hold();
    local.recorder().remove_thread(*std::exchange(local.thread, nullptr));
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
    this_thread.thread = nullptr;
}

void describe_process(format::Header& header, const Startup& start) {
    header.job = start.job->key;
    header.host.assign(watchdog::host_name());
    header.program.assign(program_invocation_short_name);
    header.pid = getpid();
    header.parent = getppid();
    header.launcher_rank = start.job->rank;
    header.launcher_size = start.job->size;
    if (start.job->plain_tasks) header.flags |= format::Header::plain_task;
    if (start.forked) header.flags |= format::Header::forked;
}

void start_recorder(Startup& start) {
    if (!start.job) {
        start.job = watchdog::Job::from_environment();
        start.folder.emplace(*start.job);
        pthread_key_create(&start.thread_key, on_thread_end);
        pthread_atfork(nullptr, nullptr, on_fork_in_child);
    }
    // The watchdog complains of a bad value, once for the job.
    const char* setting = std::getenv("ROLLCALL_MEMORY");
    const std::size_t budget = format::parse_memory(setting != nullptr ? setting : "").value_or(format::default_memory);
    start.log = start.folder->create_log(log_size(budget));
    auto* process = new Process(start.log, budget);
    describe_process(process->recorder.header, start);
    process->recorder.open();
    start.folder->ring();
    current_process = process;
}

void after_exit_handlers(int status, void* /*unused*/) {
    Process* process = current_process;
    if (process == nullptr) return;
    format::Header& header = process->recorder.header;
    if (header.stage == format::Stage::running && recording()) header.exit_site = this_thread.site(ROLLCALL_CALLER);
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

bool join_recorder() noexcept {
    const SavedErrno saved;
    guarded([] {
        Startup& start = state();
        const std::lock_guard lock(start.mutex);
        if (!std::exchange(start.tried, true)) start_recorder(start);
    });
    Local& local = this_thread;
    local.process = current_process;
    if (local.process == nullptr) return false;
    {
        const auto held = local.recorder().hold();
        local.thread = local.recorder().add_thread(static_cast<std::int32_t>(syscall(SYS_gettid)));
    }
    if (local.thread == nullptr) {
        stop_recording("too many threads make calls at once; raise ROLLCALL_MEMORY");
        return false;
    }
    pthread_setspecific(startup->thread_key, &local);
    local.stack = StackBounds::of_this_thread();
    local.thread->python_state = local.process->sites.python().thread_state();
    return true;
}

void stop_recording(std::string_view why) noexcept {
    const SavedErrno saved;
    if (Process* process = current_process.exchange(nullptr)) {
        format::publish(process->recorder.header.magic, std::uint64_t{0});
    }
    watchdog::say({"not recording: ", why});
}

void report_now() noexcept {
    const SavedErrno saved;
    if (Process* process = current_process) startup->folder->ask(process->recorder.header);
}

void note_python_state(const format::Record& during) noexcept {
    guarded([&] { this_thread.process->sites.python().note_state(during); });
}

}  // namespace rollcall
