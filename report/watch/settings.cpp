// Parses settings, in their ordinary spellings.
#include "watch/settings.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <sstream>

#include "format/settings.h"

namespace rollcall::watch {
namespace {

// "90", "1.5s" or "1h30m". A number without a unit stands alone, and is in seconds.
std::optional<double> seconds_by_units(const std::string& text) {
    const std::map<std::string_view, double> units{
        {"ms", 0.001},  {"s", 1},        {"sec", 1},     {"secs", 1},     {"second", 1},  {"seconds", 1}, {"m", 60},
        {"min", 60},    {"mins", 60},    {"minute", 60}, {"minutes", 60}, {"h", 3600},    {"hr", 3600},   {"hrs", 3600},
        {"hour", 3600}, {"hours", 3600}, {"d", 86400},   {"day", 86400},  {"days", 86400}};
    double seconds = 0;
    const char* rest = text.c_str();
    do {
        char* end = nullptr;
        const double number = std::strtod(rest, &end);
        if (end == rest) return std::nullopt;
        if (rest == text.c_str() && *end == '\0') return number;
        const auto unit = units.find({end, std::strspn(end, "abcdefghijklmnopqrstuvwxyz")});
        if (unit == units.end()) return std::nullopt;
        seconds += number * unit->second;
        rest = end + unit->first.size();
    } while (*rest != '\0');
    return seconds;
}

// As Slurm reads them: M:S, H:M:S, D-H, D-H:M or D-H:M:S.
std::optional<double> seconds_by_clock(const std::string& text) {
    std::vector<double> numbers;
    std::string separators;
    for (const char* rest = text.c_str();; separators += *rest++) {
        const std::size_t digits = std::strspn(rest, "0123456789");
        if (digits == 0) return std::nullopt;
        numbers.push_back(std::strtod(std::string(rest, digits).c_str(), nullptr));
        rest += digits;
        if (*rest == '\0') break;
    }
    constexpr std::array<double, 4> units{86400, 3600, 60, 1};
    const std::map<std::string, std::size_t> first_units{{":", 2}, {"::", 1}, {"-", 0}, {"-:", 0}, {"-::", 0}};
    const auto first = first_units.find(separators);
    if (first == first_units.end()) return std::nullopt;
    return std::inner_product(numbers.begin(), numbers.end(), units.begin() + first->second, 0.0);
}

}  // namespace

std::string normalized(std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
    for (char& c : text) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

std::chrono::milliseconds parse_duration(const std::string& text) {
    constexpr double shortest = 0.1;
    constexpr double longest = 365 * 86400;
    const std::string plain = normalized(text);
    const bool by_clock = plain.find(':') != std::string::npos || plain.find('-', 1) != std::string::npos;
    const std::optional<double> parsed = by_clock ? seconds_by_clock(plain) : seconds_by_units(plain);
    if (!parsed)
        throw std::invalid_argument(fmt::format("'{}' is not a time such as 30, 1.5s, 2m, 1h30m or 1:30:00", text));
    const double seconds = *parsed;
    if (!(seconds >= shortest && seconds <= longest))
        throw std::invalid_argument(fmt::format("'{}' is not between 0.1 s and 365 days", text));
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

OnHang parse_on_hang(const std::string& text) {
    const std::map<std::string, OnHang> actions{
        {"report", OnHang::report}, {"abort-deadlock", OnHang::abort_deadlock}, {"abort", OnHang::abort}};
    const auto action = actions.find(normalized(text));
    if (action == actions.end())
        throw std::invalid_argument(fmt::format("'{}' is not report, abort-deadlock or abort", text));
    return action->second;
}

bool parse_switch(const std::string& text) {
    const std::map<std::string, bool> words{{"1", true},  {"yes", true}, {"true", true},   {"on", true},
                                            {"0", false}, {"no", false}, {"false", false}, {"off", false}};
    const auto word = words.find(normalized(text));
    if (word == words.end()) throw std::invalid_argument(fmt::format("'{}' is not 1 or 0", text));
    return word->second;
}

model::Kind parse_kind(const std::string& text) {
    const auto* kind = std::ranges::find(model::kind_names, normalized(text));
    if (kind == model::kind_names.end())
        throw std::invalid_argument(fmt::format("'{}' is not a kind of finding; `rollcall explain` lists them", text));
    return static_cast<model::Kind>(kind - model::kind_names.begin());
}

std::vector<rules::Ignored> parse_ignored(const std::string& text) {
    std::vector<rules::Ignored> all;
    std::istringstream parts(text);
    for (std::string part; std::getline(parts, part, ',');) {
        const std::size_t colon = part.find(':');
        all.push_back({parse_kind(part.substr(0, colon)), colon == std::string::npos ? "" : part.substr(colon + 1)});
    }
    return all;
}

bool Settings::discards(const model::Report& report) const {
    // A stall that cleared has been printed, with the folder's name.
    return only_faults && report.outcome == model::Outcome::finished && !report.reaches(model::Severity::warning) &&
           std::ranges::count(report.findings, model::Kind::stall_cleared, &model::Finding::kind) == 0;
}

Settings Settings::from_environment(std::vector<std::string>& complaints) {
    Settings settings;
    const auto read = [&](const char* name, auto& setting, auto parse) {
        const char* value = std::getenv(name);
        try {
            if (value != nullptr && *value != '\0') setting = parse(value);
        } catch (const std::invalid_argument& error) {
            complaints.push_back(fmt::format("{}: {}", name, error.what()));
        }
    };
    read("ROLLCALL_TIMEOUT", settings.timeout, parse_duration);
    read("ROLLCALL_ON_HANG", settings.on_hang, parse_on_hang);
    read("ROLLCALL_IGNORE", settings.ignored, parse_ignored);
    read("ROLLCALL_QUIET", settings.quiet, parse_switch);
    read("ROLLCALL_ONLY_FAULTS", settings.only_faults, parse_switch);
    settings.quiet = settings.quiet || settings.only_faults;
    read("ROLLCALL_RUN_COLOUR", settings.colour, parse_switch);
    read("ROLLCALL_RUN", settings.under_run, [](const char*) { return true; });
    read("ROLLCALL_RUN_HOST", settings.run_host, [](const char* text) { return text; });
    read("ROLLCALL_RUN_SPARE", settings.spare_folder, [](const char* text) { return text; });
    // The recorder reads these for itself.
    bool is_on = false;
    read("ROLLCALL_VOL", is_on, parse_switch);
    read("ROLLCALL_THOROUGH", is_on, parse_switch);
    std::uint64_t memory = 0;
    read("ROLLCALL_MEMORY", memory, [](const char* text) {
        if (const auto bytes = format::parse_memory(text)) return *bytes;
        throw std::invalid_argument(fmt::format("'{}' is not a size from 2M to 1G", text));
    });
    return settings;
}

Settings Settings::from_environment() {
    std::vector<std::string> complaints;
    Settings settings = from_environment(complaints);
    if (!complaints.empty()) throw std::invalid_argument(complaints.front());
    return settings;
}

}  // namespace rollcall::watch
