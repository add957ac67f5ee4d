// Writes to standard error without the program's stdio.
#include "watchdog/message.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "format/settings.h"
#include "watchdog/job.h"

namespace rollcall::watchdog {
namespace {

struct stat original_error;

[[gnu::constructor]] void remember_standard_error() { fstat(STDERR_FILENO, &original_error); }

}  // namespace

bool standard_error_is_original() {
    struct stat now{};
    // Another library's constructor can make a call before ours has run.
    if (original_error.st_ino == 0) remember_standard_error();
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original_error.st_dev &&
           now.st_ino == original_error.st_ino;
}

void say(std::initializer_list<std::string_view> parts) noexcept {
    if (launcher_rank() > 0 || !standard_error_is_original() || format::is_on("ROLLCALL_ONLY_FAULTS")) return;
    std::array<char, 1024> line{};
    std::size_t size = std::string_view("rollcall: ").copy(line.data(), line.size());
    for (const std::string_view part : parts) size += part.copy(line.data() + size, line.size() - 1 - size);
    for (char& c : line) {
        if (static_cast<unsigned char>(c) < ' ') c = '?';
    }
    line[size++] = '\n';
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), size);
}

}  // namespace rollcall::watchdog
