// Spawns through a short-lived middle process that shares our memory: a fork would copy the page tables of a large
// rank and upset registered network memory.
#include "watchdog/spawn.h"

#include <linux/futex.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "common/small_file.h"
#include "format/settings.h"
#include "loader/modules.h"
#include "watchdog/message.h"

namespace rollcall::watchdog {
namespace {

struct Outcome {
    pid_t pid = -1;
    int error = ECHILD;
    std::uint32_t ready = 0;
};

struct Request {
    std::vector<char*> arguments;
    std::vector<char*> environment;
    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};
    Outcome* outcome = nullptr;
};

int spawn_and_leave(void* data) {
    auto& request = *static_cast<Request*>(data);
    Outcome& outcome = *request.outcome;
    outcome.error = posix_spawn(&outcome.pid, request.arguments[0], &request.actions, &request.attributes,
                                request.arguments.data(), request.environment.data());
    return 0;
}

// It goes on sharing the rank's memory and errno, so it makes only calls that cannot fail.
[[noreturn]] int spawn_and_stay(void* data) {
    std::uint32_t* ready = &static_cast<Request*>(data)->outcome->ready;
    spawn_and_leave(data);
    __atomic_store_n(ready, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, ready, FUTEX_WAKE, 1, nullptr, nullptr, 0);
    for (;;) syscall(SYS_pause);
}

constexpr std::size_t middle_stack_size = std::size_t{128} * 1024;

// These two return false, with errno set, if there can be no middle process.
bool spawn_as_orphan(Request& request) {
    std::vector<char> stack(middle_stack_size);
    const pid_t middle = clone(spawn_and_leave, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &request);
    if (middle < 0) return false;
    waitpid(middle, nullptr, __WALL);
    return true;
}

// A container's first process inherits its orphans, and a program that waits for all its children would wait for ours.
// So the middle process stays, unseen by wait() since it has no exit signal. It ends with the container.
bool spawn_as_grandchild(Request& request) {
    auto* stack = new std::array<char, middle_stack_size>;
    if (clone(spawn_and_stay, stack->data() + stack->size(), CLONE_VM | CLONE_FILES, &request) < 0) return false;
    while (__atomic_load_n(&request.outcome->ready, __ATOMIC_ACQUIRE) == 0)
        syscall(SYS_futex, &request.outcome->ready, FUTEX_WAIT, 0, nullptr, nullptr, 0);
    return true;
}

}  // namespace

std::string installed_program() {
    const std::string library =
        module_at(reinterpret_cast<std::uintptr_t>(&installed_program)).value_or(Module{}).path();
    return library.substr(0, library.rfind('/')) + "/../bin/rollcall";
}

pid_t spawn_detached(const std::vector<std::string>& command, int bell) {
    Request request;
    for (const std::string& word : command) request.arguments.push_back(const_cast<char*>(word.c_str()));
    request.arguments.push_back(nullptr);
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) request.environment.push_back(*entry);
    }
    request.environment.push_back(nullptr);
    // Valgrind and other emulators make the middle process by a fork after all.
    void* shared = mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return -1;
    request.outcome = new (shared) Outcome;

    // Copied above the standard descriptors, one of which it may be if the program has closed them.
    const Descriptor high_bell(fcntl(bell, F_DUPFD_CLOEXEC, format::bell_descriptor + 1));
    posix_spawn_file_actions_init(&request.actions);
    posix_spawn_file_actions_adddup2(&request.actions, high_bell.get(), format::bell_descriptor);
    for (int number = 0; number <= (standard_error_is_original() ? STDOUT_FILENO : STDERR_FILENO); ++number) {
        posix_spawn_file_actions_addopen(&request.actions, number, "/dev/null", O_RDWR, 0);
    }
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_init(&request.attributes);
    posix_spawnattr_setsigmask(&request.attributes, &signals);
    posix_spawnattr_setflags(&request.attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    // The program's handlers must not run in the middle process.
    sigset_t before;
    sigfillset(&signals);
    pthread_sigmask(SIG_SETMASK, &signals, &before);
    // Valgrind ends a program over the clone that a lasting middle process needs.
    const char* preloaded = std::getenv("LD_PRELOAD");
    const bool under_valgrind =
        preloaded != nullptr && std::string_view(preloaded).find("vgpreload_") != std::string_view::npos;
    const bool is_first_process = getpid() == 1 && !under_valgrind;
    if (!(is_first_process ? spawn_as_grandchild : spawn_as_orphan)(request)) request.outcome->error = errno;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    posix_spawn_file_actions_destroy(&request.actions);
    posix_spawnattr_destroy(&request.attributes);
    const Outcome outcome = *request.outcome;
    if (!is_first_process) munmap(shared, sizeof(Outcome));
    errno = outcome.error;
    return outcome.error == 0 ? outcome.pid : -1;
}

}  // namespace rollcall::watchdog
