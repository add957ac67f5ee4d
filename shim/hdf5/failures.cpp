// What went wrong in an HDF5 call, or was slow.
#include <cstdio>
#include <ctime>

#include "common/file_identity.h"
#include "common/small_file.h"
#include "hdf5/observed.h"

namespace rollcall::hdf5 {
namespace {

// H5E_error2_t
struct StackEntry {
    Id error_class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};

struct ErrorStack {
    std::string innermost;
    std::string outermost;
    std::string system_error;  // which HDF5 puts in the middle of a long message, on its second line
    bool lock_refused = false;

    static int add(unsigned /*depth*/, const StackEntry* entry, void* data) {
        auto& stack = *static_cast<ErrorStack*>(data);
        guarded([&] {
            const std::string_view text = entry->description != nullptr ? entry->description : "";
            (stack.innermost.empty() ? stack.innermost : stack.outermost) = text.substr(0, text.find('\n'));
            constexpr std::string_view before = "error message = '";
            if (const std::size_t at = text.find(before); at != text.npos && stack.system_error.empty()) {
                const std::string_view rest = text.substr(at + before.size());
                stack.system_error = rest.substr(0, rest.find('\''));
            }
            // errno 11 is "held by another"; other numbers mean that the file system has no locks.
            stack.lock_refused = stack.lock_refused || text.starts_with("unable to lock file, errno = 11");
        });
        return 0;
    }
};

// The pid in a line such as "1: FLOCK  ADVISORY  WRITE 4242 08:01:131 0 EOF", or 0 if it is held on another host.
std::int64_t lock_holder(std::uint64_t inode) {
    const std::string locks = read_small_file("/proc/locks");
    for (std::size_t line = 0; line < locks.size(); line = std::min(locks.find('\n', line), locks.size()) + 1) {
        std::int64_t pid = 0;
        std::uint64_t locked = 0;
        // NOLINTNEXTLINE(cert-err34-c): a line of another form is passed over
        if (std::sscanf(&locks[line], "%*d: FLOCK %*s %*s %ld %*x:%*x:%lu", &pid, &locked) == 2 && locked == inode) {
            return pid;
        }
    }
    return 0;
}

void note_loss(format::IncidentKind kind, const format::Record& failed, const Object& object) noexcept {
    const SavedErrno saved;
    guarded([&] {
        File& file = *object.file;
        ErrorStack stack;
        file.library->ask(Query::H5Ewalk2, Id{0}, 0, ErrorStack::add, &stack);
        file.lost_write = file.lost_write || !stack.system_error.empty();
        std::string text = file.name.substr(file.name.rfind('/') + 1);
        text.append(1, format::field_separator).append(object.kind == ObjectKind::dataset ? object.path : "");
        text.append(2, format::field_separator)
            .append(stack.system_error.empty() ? stack.innermost : stack.system_error);
        Observed::hold()->incidents.add(kind, failed, text);
    });
}

}  // namespace

void note_failure(const Library& library, const format::Record& failed, const char* file_to_open) noexcept {
    const SavedErrno saved;
    guarded([&] {
        // One of the few calls that leave the stack as it is. The zeros are H5E_DEFAULT and H5E_WALK_UPWARD.
        ErrorStack stack;
        const std::uint64_t subject = file_to_open != nullptr ? hash_text(file_to_open) : 0;
        library.ask(Query::H5Ewalk2, Id{0}, 0, ErrorStack::add, &stack);
        if (stack.lock_refused && file_to_open != nullptr) {
            const FileIdentity file(file_to_open);
            const std::int64_t pid = lock_holder(file.inode);
            const std::string holder = read_small_file("/proc/" + std::to_string(pid) + "/comm");
            Observed::hold()->incidents.add(format::IncidentKind::lock_refused, failed,
                                            holder.substr(0, holder.find('\n')) + format::field_separator + file.path,
                                            format::PathIndex::unknown, pid, subject);
        } else {
            Observed::hold()->incidents.add(format::IncidentKind::failed, failed,
                                            stack.outermost + (stack.outermost.empty() ? "" : ": ") + stack.innermost,
                                            {}, 0, subject);
        }
    });
}

void note_lost_write(const format::Record& failed, const Object& dataset) noexcept {
    // The connector alone does not see the printing turned off.
    const Library& library = *dataset.file->library;
    const bool printed = library.prints_errors && library.in_use;
    note_loss(printed ? format::IncidentKind::failed_write : format::IncidentKind::quiet_write, failed, dataset);
}

void note_failed_flush(const format::Record& failed, const Object& object) noexcept {
    // After one loss, every close up to the file's may fail in the same way.
    if (object.file->writable && !object.file->lost_write && !is_netcdf(failed.outer))
        note_loss(format::IncidentKind::quiet_write, failed, object);
}

std::int64_t Stopwatch::now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

void Stopwatch::note(const format::Record& call, const std::string& file, const std::string& dataset,
                     std::int64_t elapsed) {
    guarded([&] {
        Observed::hold()->incidents.add(format::IncidentKind::slow, call,
                                        std::string(dataset).append(1, format::field_separator).append(file),
                                        format::PathIndex::unknown, elapsed);
    });
}

}  // namespace rollcall::hdf5
