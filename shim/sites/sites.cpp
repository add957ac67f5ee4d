// Steps over library frames, and learns new return addresses.
#include "sites/sites.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unwind.h>

#include "recorder/process.h"
#include "recorder/saved_errno.h"
#include "sites/modules.h"

namespace rollcall {
namespace {

constexpr std::size_t most_frames = 48;

// The frames from `first` outwards.
struct Trace {
    Caller first;
    std::array<Caller, most_frames> frames{};
    std::size_t count = 0;

    static _Unwind_Reason_Code add(_Unwind_Context* context, void* data) {
        auto& trace = *static_cast<Trace*>(data);
        const Caller frame{_Unwind_GetIP(context), _Unwind_GetCFA(context)};
        if (frame.address != 0 && (trace.count > 0 || frame.stack == trace.first.stack)) {
            trace.frames[trace.count++] = frame;
        }
        return trace.count < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
    }
};

bool ends_search(Origin origin) { return origin == Origin::user || origin == Origin::python; }

}  // namespace

StackBounds StackBounds::of_this_thread() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + size};
}

Sites::Sites(Recorder& recorder)
    : recorder_(recorder),
      cache_(3 * std::size_t{recorder.header.sections[format::sites].capacity}),
      table_(recorder.header),
      python_(recorder, cache_, table_) {}

format::SiteIndex Sites::step_out(const SiteCache::Entry& first, Caller caller, StackBounds stack,
                                  format::Thread& thread) {
    const SiteCache::Entry* entry = &first;
    for (std::uintptr_t top = caller.stack; !ends_search(entry->origin);) {
        const std::uint32_t size = entry->frame_size.load(std::memory_order_relaxed);
        if (size == 0) return format::SiteIndex::unknown;
        top += size;
        // A frame of another size than last time leads to a word that is no known return address.
        const bool readable = size != SiteCache::Entry::varies && caller.stack > stack.low && top <= stack.high;
        entry = readable ? cache_.find(*reinterpret_cast<const std::uintptr_t*>(top - sizeof(top))) : nullptr;
        if (entry == nullptr) [[unlikely]] {
            entry = &unwind(caller);
        }
    }
    return entry->origin == Origin::python ? python_.find(thread) : entry->site;
}

const SiteCache::Entry& Sites::learn(Caller caller) noexcept {
    unwind(caller);
    const SiteCache::Entry* entry = cache_.find(caller.address);
    return entry != nullptr ? *entry : unknown_;
}

const SiteCache::Entry& Sites::unwind(Caller caller) noexcept {
    const SiteCache::Entry* found = &unknown_;
    if (cache_.full()) return *found;
    const SavedErrno saved;
    guarded([&] {
        Trace trace{caller};
        _Unwind_Backtrace(Trace::add, &trace);
        if (trace.count == 0) trace.frames[trace.count++] = caller;
        for (std::size_t at = 0; at < trace.count; ++at) {
            const std::uintptr_t size = at + 1 < trace.count ? trace.frames[at + 1].stack - trace.frames[at].stack : 0;
            const SiteCache::Entry& entry =
                remember(trace.frames[at].address, std::min<std::uintptr_t>(size, SiteCache::Entry::varies));
            if (ends_search(entry.origin)) {
                found = &entry;
                break;
            }
        }
    });
    return *found;
}

const SiteCache::Entry& Sites::remember(std::uintptr_t address, std::uint32_t frame_size) {
    if (SiteCache::Entry* known = cache_.find(address)) {
        if (frame_size != 0 && known->frame_size != frame_size) known->frame_size = SiteCache::Entry::varies;
        return *known;
    }
    const std::optional<Module> module = module_at(address);
    // Code outside every module, such as a JIT's, has no line to give.
    const Origin origin = module ? origin_of_module(module->path) : Origin::library;
    struct stat status{};
    if (origin == Origin::user) stat(module->path.c_str(), &status);

    const auto held = recorder_.hold();
    const std::uint32_t stamp = format::module_stamp(status.st_size, status.st_mtime);
    cache_.add(address, origin,
               origin == Origin::user ? table_.native(module->path, stamp, address - module->bias)
                                      : format::SiteIndex::unknown,
               frame_size);
    const SiteCache::Entry* entry = cache_.find(address);
    return entry != nullptr ? *entry : unknown_;
}

}  // namespace rollcall
