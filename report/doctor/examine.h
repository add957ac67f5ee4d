// `rollcall doctor`'s judgement of a command: what it loads, and what rollcall will and will not see of it.
#pragma once

#include "doctor/command_line.h"

namespace rollcall::doctor {

struct Fact {
    std::string subject;  // "Launcher", "MPI", ...
    std::string what;
    std::string path;
};

struct Verdict {
    enum class Grade : std::uint8_t { ok, limit, problem };

    Grade grade;
    std::string text;
    bool operator==(const Verdict&) const = default;
};

struct Examination {
    std::vector<Fact> facts;
    std::vector<Verdict> verdicts;
};

Examination examine(const CommandLine& line);

}  // namespace rollcall::doctor
