// The few names that the model shares with the log: Call, Shape, ScopeKind, Stage, IncidentKind, HandleKind,
// ScopeNumber, Digest, Portion, and the special peers and tags. The structs on disk are for report/load alone.
#pragma once

#include <cstdint>

#include "format/pattern.h"
#include "format/terms.h"

namespace rollcall::model {

using format::HandleKind;
using format::IncidentKind;
using format::PatternIndex;
using format::Portion;
using format::ScopeKind;
using format::Stage;

// A call's place among all the calls of its process, from 1. It orders events, since the hosts' clocks need not agree.
using Serial = std::uint64_t;

}  // namespace rollcall::model
