// What is known of each return address that has been met: its place in the log, its origin, and how to step past it.
#pragma once

#include <optional>
#include <unordered_map>

#include "paths/frame_rule.h"
#include "paths/origin.h"
#include "recorder/recorder.h"

namespace rollcall {

struct CodePoint {
    FrameRule rule;
    format::PlaceIndex place = format::PlaceIndex::gap;  // only in the program
    Origin origin = Origin::program;
};

// Shared by all threads. It takes the lock itself, and gives it back while it asks the loader.
class CodeMap {
  public:
    explicit CodeMap(Recorder& recorder);

    // Nothing for an address outside every module, such as a JIT's.
    std::optional<CodePoint> at(std::uintptr_t return_address);
    // Forgets everything if a library has been unloaded since the last time.
    void check_unloads();

  private:
    struct KnownModule {
        format::ModuleIndex index = format::ModuleIndex::none;
        Origin origin = Origin::program;
    };

    KnownModule module_of(std::uintptr_t bias, std::uintptr_t address);

    Recorder& recorder_;
    WordMap<CodePoint> points_;
    std::unordered_map<std::uintptr_t, KnownModule> modules_;  // by bias
    std::uint64_t unloads_ = 0;
};

}  // namespace rollcall
