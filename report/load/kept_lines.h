// The lines that a run's folder keeps, so that it can be read without the program and its sources.
#pragma once

#include <chrono>
#include <unordered_map>

#include "load/run_folder.h"
#include "model/job.h"

namespace rollcall::load {

// What a `Paths::Resolver` gave, by `key_of` what it was asked.
using KeptLines = std::unordered_map<std::uint64_t, std::vector<model::Site>>;

std::uint64_t key_of(const model::CodePlace& place, const model::CodePlace* called);

// Adds one file's lines, as far as it can be read.
void read_kept_lines(const fs::path& file, KeptLines& lines);
inline constexpr const char* kept_lines_extension = ".lines";

// Writes NAME.lines, with every line that has been looked up, and as many more as there is time for. A folder that
// cannot be written goes without.
void keep_lines(const RunFolder& folder, const std::string& name, const model::Run& run,
                std::chrono::milliseconds patience = std::chrono::seconds(3));

}  // namespace rollcall::load
