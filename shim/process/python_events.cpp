// Turns the interpreter's state into incidents.
#include "process/python_events.h"

#include "common/libraries.h"
#include "common/python/excepthook.h"
#include "common/saved_errno.h"
#include "process/threads.h"
#include "watchdog/message.h"

namespace rollcall {
namespace {

using format::IncidentKind;

bool is_library_file(std::string_view file) {
    const char* named = std::getenv("ROLLCALL_LIBRARIES");
    return is_python_library(file) || named_by_user(named != nullptr ? named : "", file);
}

void note_exception(const python::Exception& exception, const format::Record& during) {
    const std::string text = exception.type + (exception.message.empty() ? "" : ": ") + exception.message;
    const Held held = this_thread.recorder().hold();
    const format::PlaceIndex raised = PythonFrames::add(held, exception.raised_at);
    held->incidents.add(IncidentKind::exception, during, text, held->paths.add(std::span(&raised, 1)));
}

// Its incident has no call, and the serial of the last one.
void note_uncaught(python::Address arguments) {
    const SavedErrno saved;
    if (current_process == nullptr || !recording()) return;
    guarded([&] {
        const Process& process = *this_thread.process;
        if (const auto exception = process.paths.python().interpreter().uncaught(arguments, is_library_file)) {
            note_exception(*exception, {.serial = process.recorder.header().calls});
        }
    });
}

// h5py.File opens and closes in Python code of its own. A close from anywhere else is its reference count reaching 0.
bool drops_file(const PythonFrames::Interpreter& interpreter, std::uint64_t state, const format::Record& during) {
    static constinit std::atomic<bool> other_opener = false;  // a parallel file was opened without h5py.File
    const bool opens = info(during.call).shape == Shape::h5_file_open;
    if (!opens && (during.call != Call::H5Fclose || (during.flags & format::Record::by_library) != 0)) return false;
    std::optional<python::Location> innermost;
    interpreter.walk(state, [&](const python::Frame& frame) {
        innermost = interpreter.locate(frame);
        return false;
    });
    const bool in_h5py = innermost && innermost->file.ends_with("/_hl/files.py");
    if (opens && !in_h5py) other_opener = true;
    return !opens && innermost && !in_h5py && !other_opener;
}

void note_state(const PythonFrames& python, const format::Record& during) {
    const PythonFrames::Interpreter& interpreter = python.interpreter();
    const std::uint64_t state = python.host().thread_state();
    const auto exception = state != 0 ? interpreter.exception(state, is_library_file) : std::nullopt;
    const bool dropped = drops_file(interpreter, state, during);
    // These end a loop, and nothing has gone wrong.
    if (exception && exception->type != "StopIteration" && exception->type != "StopAsyncIteration") {
        return note_exception(*exception, during);
    }
    const bool ending = python.shutting_down();
    const bool collecting = state != 0 && interpreter.collecting_garbage(state);
    if (!ending && !collecting && !dropped) return;
    this_thread.recorder().hold()->incidents.add(ending ? IncidentKind::shutdown_close : IncidentKind::collector_close,
                                                 during, {}, format::PathIndex::unknown, collecting ? 0 : 1);
}

}  // namespace

void listen_to_python(const Process& process) {
    const python::Host& host = process.paths.python().host();
    if (host.kind == python::Host::Kind::known) python::listen_for_uncaught<note_uncaught>(host);
    if (host.kind == python::Host::Kind::unknown) {
        watchdog::say({"this Python is not one that rollcall knows (3.11 to 3.14); calls are recorded without lines"});
    }
}

void note_python_state(const format::Record& during) noexcept {
    const PythonFrames& python = this_thread.process->paths.python();
    // The netCDF call around it has done so.
    if (is_netcdf(during.outer)) return;
    if (python.known()) guarded([&] { note_state(python, during); });
}

}  // namespace rollcall
