// Redraws one line of standard error from a thread of its own.
#include "render/progress.h"

#include <unistd.h>

#include <cstdio>

#include "render/terminal.h"

namespace rollcall::render {

Progress::Progress(const char* first_step) : step_(first_step) {
    if (!is_terminal(STDERR_FILENO)) return;
    painter_ = std::thread([this, finished = finished_.get_future()] {
        int seconds = 0;
        while (finished.wait_for(std::chrono::seconds(1)) == std::future_status::timeout)
            std::fprintf(stderr, "\r\033[Krollcall: %s... %d s", step_.load(), ++seconds);
        if (seconds > 0) std::fputs("\r\033[K", stderr);
    });
}

void Progress::finish() {
    if (!painter_.joinable()) return;
    finished_.set_value();
    painter_.join();
}

}  // namespace rollcall::render
