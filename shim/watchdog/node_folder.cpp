// Creates logs safely in a temporary folder that other users share.
#include "watchdog/node_folder.h"

#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <system_error>

#include "common/pid_namespace.h"
#include "common/small_file.h"
#include "format/settings.h"
#include "loader/symbols.h"
#include "watchdog/spawn.h"

namespace rollcall::watchdog {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto longest_wait = std::chrono::seconds(6);

[[noreturn]] void fail(const std::string& what, int error = errno) {
    throw std::system_error(error, std::generic_category(), what + " (ROLLCALL_LOCAL_DIR chooses another place)");
}

// Of the file system that holds the folder. 0 if the folder cannot be written, and the most there is if it has no
// limit.
std::uint64_t total_size(const char* folder) {
    struct statvfs disk{};
    if (access(folder, W_OK | X_OK) != 0 || statvfs(folder, &disk) != 0) return 0;
    return disk.f_blocks != 0 ? std::uint64_t{disk.f_blocks} * disk.f_frsize : UINT64_MAX;
}

// MPI needs /dev/shm too, and a container's is small. Every process of the host must choose alike, so neither the free
// space, nor the cores that this one is bound to, nor its TMPDIR has a say.
const char* default_local_folder() {
    constexpr std::uint64_t ample_for_a_core = 64 * format::mebibyte;
    constexpr long least_cores = 4;
    const std::uint64_t ample = ample_for_a_core * std::max(sysconf(_SC_NPROCESSORS_CONF), least_cores);
    const std::uint64_t shared_memory = total_size("/dev/shm");
    return shared_memory < ample && total_size("/tmp") > shared_memory ? "/tmp" : "/dev/shm";
}

// The lock keeps the watchdog from removing the folder, and two ranks from starting one each.
Descriptor open_locked(const std::string& path) {
    for (const auto deadline = Clock::now() + longest_wait; Clock::now() < deadline; usleep(500)) {
        if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("cannot create " + path);
        Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!folder && errno == ENOENT) continue;
        struct stat status{};
        if (!folder || fstat(folder.get(), &status) != 0) fail("cannot use " + path);
        if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
            fail(path + " is not this user's own", EACCES);
        }
        if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0 && fstat(folder.get(), &status) == 0 && status.st_nlink > 0) {
            return folder;
        }
    }
    fail("cannot lock " + path, EBUSY);
}

// Where Yama limits tracing to ancestors, the watchdog may read our stacks only by leave. A process has one such
// setting, and MPI libraries use it for shared memory, so it is touched only before MPI starts.
void let_watchdog_read(const std::string& folder) {
    const long pid = std::strtol(read_small_file(folder + "/" + format::watchdog_pid_name).c_str(), nullptr, 10);
    int initialized = 0;
    if (auto* ask = reinterpret_cast<int (*)(int*)>(find_symbol("MPI_Initialized", "PMPI_Comm_rank")))
        ask(&initialized);
    if (pid > 0 && initialized == 0) prctl(PR_SET_PTRACER, pid, 0, 0, 0);
}

}  // namespace

NodeFolder::NodeFolder(const Job& job) : job_(job) {
    // Containers may share the folder, but a watchdog knows processes by their pids.
    const std::uint64_t owners = mix(job.key, own_pid_namespace());
    const char* base = std::getenv("ROLLCALL_LOCAL_DIR");
    path_ = format::expand_home(base != nullptr && *base != '\0' ? base : default_local_folder()) + "/rollcall-" +
            std::to_string(geteuid()) + "-" + hexadecimal(hash_text(host_name() + job.run_folder, owners));
    if (path_.front() != '/') path_ = job.directory + "/" + path_;
    bell_ = path_ + "/" + format::bell_name;
}

std::span<std::byte> NodeFolder::create_log(std::size_t size) {
    // Going past the limit raises SIGXFSZ, which would end the program.
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        throw std::runtime_error("the log is larger than `ulimit -f` allows; lower ROLLCALL_MEMORY");
    }
    // A pid recurs after exec.
    const std::string name = std::to_string(getpid()) + "." + std::to_string(own_pid_namespace()) + "." +
                             std::to_string(Clock::now().time_since_epoch().count()) + ".log";
    Descriptor file;
    {
        const Descriptor folder = open_locked(path_);
        file = Descriptor(
            openat(folder.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
        const int error = errno;
        if (!ring() && !start_watchdog(folder.get())) {
            // Nobody would read the log, or remove it.
            const int why = errno;
            unlinkat(folder.get(), name.c_str(), 0);
            unlinkat(folder.get(), format::bell_name, 0);
            rmdir(path_.c_str());
            throw std::system_error(why, std::generic_category(), "cannot start " + installed_program());
        }
        flock(folder.get(), LOCK_UN);
        if (!file) fail("cannot create a log in " + path_, error);
    }
    let_watchdog_read(path_);
    // The mapping keeps this lock, by which one who cannot use our pid can tell that we live.
    flock(file.get(), LOCK_EX | LOCK_NB);
    // Space is claimed now: a mapped write to a full disk would raise SIGBUS.
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file.get(), 0, static_cast<off_t>(size));
    void* memory = error == 0 ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        error = error != 0 ? error : errno;
        unlink((path_ + "/" + name).c_str());
        fail("no room for a log in " + path_, error);
    }
    return {static_cast<std::byte*>(memory), size};
}

bool NodeFolder::start_watchdog(int folder) const {
    mkfifoat(folder, format::bell_name, S_IRUSR | S_IWUSR);
    const Descriptor bell(openat(folder, format::bell_name, O_RDWR | O_NONBLOCK | O_CLOEXEC));
    const std::string program = installed_program();
    const pid_t pid = spawn_detached({program, "watch", path_, job_.run_folder, hexadecimal(job_.key)}, bell.get());
    if (pid < 0) return false;
    const Descriptor note(
        openat(folder, format::watchdog_pid_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
    dprintf(note.get(), "%d\n", pid);
    return true;
}

bool NodeFolder::ring() const noexcept {
    // Opening for writing alone fails if nobody reads. Writing that way could raise SIGPIPE.
    if (!Descriptor(open(bell_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC))) return false;
    const Descriptor bell(open(bell_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    return write(bell.get(), "", 1) == 1 || errno == EAGAIN;
}

void NodeFolder::ask(format::Header& header) const noexcept {
    const std::uint32_t request = header.requests + 1;
    format::publish(header.requests, request);
    const timespec pause{.tv_sec = 0, .tv_nsec = 100'000'000};
    for (const auto deadline = Clock::now() + longest_wait; Clock::now() < deadline;) {
        const std::uint32_t answered = format::observe(header.observed.answered);
        if (answered == request || !ring()) return;
        syscall(SYS_futex, &header.observed.answered, FUTEX_WAIT, answered, &pause, nullptr, 0);
    }
}

}  // namespace rollcall::watchdog
