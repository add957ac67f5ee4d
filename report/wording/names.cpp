// Names the signals that end jobs.
#include "wording/names.h"

#include <csignal>
#include <map>

namespace rollcall::wording {

std::string signal_name(int signal) {
    const std::map<int, const char*> names{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                                           {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"},
                                           {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"},   {0, "a signal"}};
    return names.contains(signal) ? names.at(signal) : "signal " + std::to_string(signal);
}

}  // namespace rollcall::wording
