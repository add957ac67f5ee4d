// Finds the user's line for a call, without unwinding once it has been seen before.
//
// A return address in the user's code is the site. One in a binding or a library is stepped over: the first
// time, a real unwind measures that frame, and from then on the next return address is one load away.
#pragma once

#include "recorder/recorder.h"
#include "sites/python_sites.h"
#include "sites/site_cache.h"
#include "sites/site_table.h"

namespace rollcall {

// The frame that called a wrapper.
struct Caller {
    std::uintptr_t address;
    std::uintptr_t stack;
};

#define ROLLCALL_CALLER                                                \
    ::rollcall::Caller {                                               \
        reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), \
            reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())    \
    }

struct StackBounds {
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;

    static StackBounds of_this_thread();
};

class Sites {
  public:
    explicit Sites(Recorder& recorder);

    // What kind of code the caller is, and its site if it is the user's.
    const SiteCache::Entry& classify(Caller caller) {
        const SiteCache::Entry* entry = cache_.find(caller.address);
        return entry != nullptr ? *entry : learn(caller);
    }

    format::SiteIndex find(Caller caller, StackBounds stack, format::Thread& thread) {
        const SiteCache::Entry& entry = classify(caller);
        return entry.origin == Origin::user ? entry.site : step_out(entry, caller, stack, thread);
    }

    format::SiteIndex step_out(const SiteCache::Entry& first, Caller caller, StackBounds stack, format::Thread& thread);

    PythonSites& python() { return python_; }

  private:
    const SiteCache::Entry& learn(Caller caller) noexcept;
    // Learns every frame from the caller's to the first that is the user's or Python's, and returns that one.
    const SiteCache::Entry& unwind(Caller caller) noexcept;
    const SiteCache::Entry& remember(std::uintptr_t address, std::uint32_t frame_size);

    Recorder& recorder_;
    SiteCache cache_;
    SiteTable table_;
    PythonSites python_;
    SiteCache::Entry unknown_;
};

}  // namespace rollcall
