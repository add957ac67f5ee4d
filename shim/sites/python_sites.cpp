// Turns Python frames into sites.
#include "sites/python_sites.h"

#include "python/excepthook.h"
#include "recorder/process.h"
#include "recorder/saved_errno.h"
#include "watchdog/message.h"

namespace rollcall {

using format::IncidentKind;
using format::SiteIndex;

PythonSites::PythonSites(Recorder& recorder, SiteCache& cache, SiteTable& table)
    : recorder_(recorder), cache_(cache), table_(table), host_(python::find_host()), interpreter_(host_.layout, {}) {
    static_assert(sizeof(python::Layout) <= sizeof(format::Header::python_layout));
    if (known()) std::memcpy(recorder.header.python_layout.data(), &host_.layout, sizeof(python::Layout));
    // A forked child has its parent's hook, and its parent has said what there is to say.
    static bool started_before = false;
    if (std::exchange(started_before, true)) return;
    if (known()) python::listen_for_uncaught<note_uncaught>(host_);
    if (host_.kind == python::Host::Kind::unknown) {
        watchdog::say({"this Python is not one that rollcall knows (3.11 to 3.14); calls are recorded without lines"});
    }
}

SiteIndex PythonSites::find(format::Thread& thread) {
    const std::uint64_t state = thread.python_state = thread_state();
    if (state == 0) return SiteIndex::unknown;
    std::optional<SiteIndex> site;
    interpreter_.walk(state, [&](const python::Frame& frame) {
        // The top bit keeps these keys apart from return addresses.
        const std::uint64_t key = mix(frame.instruction, frame.identity) | std::uint64_t{1} << 63U;
        if (const SiteCache::Entry* entry = cache_.find(key)) [[likely]] {
            if (entry->origin == Origin::user) site = entry->site;
        } else {
            site = learn(frame, key);
        }
        return !site;
    });
    return site.value_or(SiteIndex::unknown);
}

std::optional<SiteIndex> PythonSites::learn(const python::Frame& frame, std::uint64_t key) noexcept {
    std::optional<SiteIndex> site;
    guarded([&] {
        const std::optional<python::Location> location = interpreter_.locate(frame);
        const auto held = recorder_.hold();
        if (location && !is_python_library(location->file)) {
            site = table_.python(location->file, location->function, location->line);
        }
        cache_.add(key, site ? Origin::user : Origin::library, site.value_or(SiteIndex::unknown), 0);
    });
    return site;
}

void PythonSites::note_state(const format::Record& during) {
    const std::uint64_t state = thread_state();
    const auto exception = state != 0 ? interpreter_.exception(state, is_python_library) : std::nullopt;
    const bool dropped = drops_file(state, during);
    // These end a loop, and nothing has gone wrong.
    if (exception && exception->type != "StopIteration" && exception->type != "StopAsyncIteration") {
        return note_exception(*exception, during);
    }
    const bool ending = shutting_down();
    const bool collecting = state != 0 && interpreter_.collecting_garbage(state);
    if (!ending && !collecting && !dropped) return;
    const auto held = recorder_.hold();
    recorder_.incidents.add(ending ? IncidentKind::shutdown_close : IncidentKind::collector_close, during, {},
                            SiteIndex::unknown, collecting ? 0 : 1);
}

// h5py.File opens and closes in Python code of its own. A close from anywhere else is its reference count reaching 0.
bool PythonSites::drops_file(std::uint64_t state, const format::Record& during) {
    const bool opens = info(during.call).shape == Shape::h5_file_open;
    if (!opens && (during.call != Call::H5Fclose || (during.flags & format::Record::by_library) != 0)) return false;
    std::optional<python::Location> innermost;
    interpreter_.walk(state, [&](const python::Frame& frame) {
        innermost = interpreter_.locate(frame);
        return false;
    });
    const bool in_h5py = innermost && innermost->file.ends_with("/_hl/files.py");
    if (opens && !in_h5py) other_opener_ = true;
    return !opens && innermost && !in_h5py && !other_opener_;
}

void PythonSites::note_exception(const python::Exception& exception, const format::Record& during) {
    const python::Location& raised = exception.raised_at;
    const std::string text = exception.type + (exception.message.empty() ? "" : ": ") + exception.message;
    const auto held = recorder_.hold();
    const SiteIndex origin =
        raised.file.empty() ? SiteIndex::unknown : table_.python(raised.file, raised.function, raised.line);
    recorder_.incidents.add(IncidentKind::exception, during, text, origin);
}

void PythonSites::note_uncaught(python::Address arguments) {
    const SavedErrno saved;
    Process* process = current_process;
    if (process == nullptr || !recording()) return;
    guarded([&] {
        PythonSites& self = process->sites.python();
        if (const auto exception = self.interpreter_.uncaught(arguments, is_python_library)) {
            self.note_exception(*exception, {.serial = static_cast<std::uint32_t>(self.recorder_.header.calls)});
        }
    });
}

}  // namespace rollcall
