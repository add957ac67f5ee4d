// What a process found wrong with its own calls, and the handles that it has not freed. format/mistake.h says what the
// fields hold for each fault.
#pragma once

#include <string>

#include "format/mistake.h"
#include "model/sites.h"
#include "model/vocabulary.h"

namespace rollcall::model {

using format::Certainty;
using format::Fault;

struct Mistake {
    Fault fault = Fault::none;
    Certainty certainty = Certainty::proved;
    Arg argument = Arg::unread;
    bool failed = false;  // the call returned an error, or was left by an error handler
    Call call = Call::none;
    Call other_call = Call::none;
    PathId path = PathId::unknown;
    PathId other_path = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;
    std::int32_t element = -1;
    std::uint16_t thread = 0;
    Serial serial = 0;
    std::int64_t value = 0;
    std::int64_t limit = 0;
    std::string type;
};

// What became of a call with a bad argument, from the least harm to the most.
enum class Sequel : std::uint8_t {
    unknown,  // the rank was in the call when something else ended the job
    handled,  // it failed, and the program went on
    passed,
    failed,  // and the program did not recover
    hung,
    ended,  // the process ended inside it
};

// The datatypes, operations or groups that one call on one path has made, and that are alive.
struct HandleTally {
    Call call = Call::none;  // none for the one that counts all that had no room
    PathId path = PathId::unknown;
    std::uint64_t alive = 0;
    std::uint64_t rises = 0;  // how often it reached a new peak, with other calls in between
    Serial last_rise = 0;
};

}  // namespace rollcall::model
