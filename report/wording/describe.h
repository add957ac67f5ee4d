// One function for each kind of facts, which gives a finding's summary and advice.
#pragma once

#include "model/report.h"
#include "model/words.h"

namespace rollcall::wording {

using namespace model;

struct Text {
    std::string summary;
    std::string advice;
};

struct Context {
    const Job& job;
    bool from_python;    // the line at fault is, which brings in h5py's traps
    std::string called;  // what the line at fault calls, if that is not the MPI or HDF5 function itself
    bool from_fortran = false;

    // Empty for a scope that the log has lost.
    [[nodiscard]] std::string name(const std::optional<ScopeView>& scope) const {
        return scope ? scope_name(job, *scope) : "";
    }
};

// mismatches.cpp
Text describe(const Context& context, const facts::Mismatch& mismatch);
Text describe(const Context& context, const facts::SendUnlikeReceive& unlike);
Text describe(const Context& context, const facts::UnbalancedCounts& counts);
Text describe(const Context& context, const facts::RetiredMismatch& retired);

// waits.cpp
Text describe(const Context& context, const facts::Deadlock& deadlock);
Text describe(const Context& context, const facts::CrossedScopes& crossed);
Text describe(const Context& context, const facts::WaitForRanks& wait);
Text describe(const Context& context, const facts::StuckCall& stuck);
Text describe(const Context& context, const facts::EndlessPoll& poll);
Text describe(const Context& context, const facts::ClearedStall& stall);
Text describe(const Context& context, const facts::SlowReads& reads);
Text describe(const Context& context, const facts::UnsafeSend& send);

// causes.cpp
Text describe(const Context& context, const facts::WrongLauncher& launcher);
Text describe(const Context& context, const facts::LockedFile& lock);
Text describe(const Context& context, const facts::FilteredWrite& write);
Text describe(const Context& context, const facts::ObjectsOpen& objects);
Text describe(const Context& context, const facts::Exception& raised);
Text describe(const Context& context, const facts::ImplicitClose& close);
Text describe(const Context& context, const facts::FailedCall& failed);
Text describe(const Context& context, const facts::Departure& departure);
Text describe(const Context& context, const facts::EndedFromOutside& ended);
Text describe(const Context& context, const facts::SurvivedDeath& survived);

// netcdf.cpp
Text describe(const Context& context, const facts::NetcdfRefusal& refusal);

// hazards.cpp
Text describe(const Context& context, const facts::OpenAtFinalize& open);
Text describe(const Context& context, facts::Leftover leftover);
Text describe(const Context& context, const facts::UseAfterFork& use);
Text describe(const Context& context, const facts::Leak& leak);
Text describe(const Context& context, const facts::SilentRanks& silent);
Text describe(const Context& context, const facts::Bypass& bypass);
Text describe(const Context& context, const facts::Aftermath& aftermath);
Text describe(const Context& context, const facts::LibraryRequest& request);
Text describe(const Context& context, const facts::Untracked& untracked);
Text describe(const Context& context, const facts::UntrackedBridge& bridge);
Text describe(const Context& context, const facts::DamagedHistories& damaged);

}  // namespace rollcall::wording
