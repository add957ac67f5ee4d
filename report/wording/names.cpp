// Names the signals that end jobs.
#include "wording/names.h"

#include <algorithm>
#include <cctype>

#include <csignal>
#include <map>

namespace rollcall::wording {

std::string signal_name(int signal) {
    const std::map<int, const char*> names{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                                           {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"},
                                           {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"},   {0, "a signal"}};
    return names.contains(signal) ? names.at(signal) : "signal " + std::to_string(signal);
}

bool is_fortran_file(std::string_view file) {
    const std::string_view extension = file.substr(std::min(file.rfind('.'), file.size()));
    return extension.starts_with(".f") || extension.starts_with(".F");
}

bool hides(std::string_view called, std::string_view beneath) {
    const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    return !called.empty() &&
           !std::ranges::equal(called.substr(called.rfind('.') + 1), beneath.substr(beneath.find('_') + 1), alike);
}

std::string as_called(const std::string& called, const std::string& beneath) {
    return hides(called, beneath) ? called + " (" + beneath + ")" : beneath;
}

}  // namespace rollcall::wording
