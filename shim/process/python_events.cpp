// Turns the interpreter's state into incidents.
#include "process/python_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common/libraries.h"
#include "common/python/audit.h"
#include "common/python/system_exit.h"
#include "common/saved_errno.h"
#include "process/test_runners.h"
#include "process/threads.h"
#include "watchdog/message.h"

namespace rollcall {
namespace {

using format::IncidentKind;

bool is_library_file(std::string_view file) {
    const char* named = std::getenv("ROLLCALL_LIBRARIES");
    return is_python_library(file) || named_by_user(named != nullptr ? named : "", file);
}

void note_exception(const python::Exception& exception, const format::Record& during,
                    IncidentKind kind = IncidentKind::exception) {
    const std::string text = exception.type + (exception.message.empty() ? "" : ": ") + exception.message;
    const Held held = this_thread.recorder().hold();
    const format::PlaceIndex raised = PythonFrames::add(held, exception.raised_at);
    held->incidents.add(kind, during, text, held->paths.add(std::span(&raised, 1)));
}

// By the time mpi4py calls MPI_Finalize, the interpreter has freed the exception that ended the script. Its incident
// has no call, and the serial of the last one.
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

// In any other thread, SystemExit ends only that thread.
[[gnu::noinline]] void note_exit() {
    const SavedErrno saved;
    if (current_process == nullptr || syscall(SYS_gettid) != getpid() || !recording()) return;
    const format::PathIndex path = path_of(ROLLCALL_CALLER);
    const Held held = this_thread.recorder().hold();
    held->incidents.add(IncidentKind::exit_asked, {.serial = held->header.calls, .path = path});
}

int start_listening() {
    const Process* process = current_process;
    if (process == nullptr || process->paths.python().shutting_down()) return 0;
    python::listen_for_exit<note_exit>(process->paths.python().host());
    return follow_test_runners();
}

int note_audit_event(std::string_view event, python::Address arguments) {
    if (event == "sys.excepthook") note_uncaught(arguments);
    return note_test_event(event, arguments);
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

std::optional<python::Exception> exception_in_hand(const PythonFrames& python) {
    const std::uint64_t state = python.host().thread_state();
    auto exception = state != 0 ? python.interpreter().exception(state, is_library_file) : std::nullopt;
    // These end a loop, and nothing has gone wrong.
    if (exception && (exception->type == "StopIteration" || exception->type == "StopAsyncIteration")) exception.reset();
    return exception;
}

void note_state(const PythonFrames& python, const format::Record& during) {
    const PythonFrames::Interpreter& interpreter = python.interpreter();
    const std::uint64_t state = python.host().thread_state();
    const bool dropped = drops_file(interpreter, state, during);
    if (const auto exception = exception_in_hand(python)) return note_exception(*exception, during);
    const bool ending = python.shutting_down();
    const bool collecting = state != 0 && interpreter.collecting_garbage(state);
    if (!ending && !collecting && !dropped) return;
    this_thread.recorder().hold()->incidents.add(ending ? IncidentKind::shutdown_close : IncidentKind::collector_close,
                                                 during, {}, format::PathIndex::unknown, collecting ? 0 : 1);
}

}  // namespace

void listen_to_python(const Process& process) {
    const python::Host& host = process.paths.python().host();
    if (host.kind == python::Host::Kind::known) python::listen_to_audit_events<start_listening, note_audit_event>(host);
    if (host.kind == python::Host::Kind::unknown) {
        watchdog::say({"this Python is not one that rollcall knows (", python::known_versions(),
                       "); calls are recorded without lines"});
    }
}

void note_python_handler(format::PathIndex path) noexcept {
    const SavedErrno saved;
    const Process& process = *this_thread.process;
    guarded([&] {
        if (const auto exception = exception_in_hand(process.paths.python()))
            note_exception(*exception, {.serial = process.recorder.header().calls, .path = path},
                           IncidentKind::handling);
    });
}

void note_python_state(const format::Record& during) noexcept {
    const PythonFrames& python = this_thread.process->paths.python();
    // The netCDF call around it has done so.
    if (is_netcdf(during.outer)) return;
    if (python.known()) guarded([&] { note_state(python, during); });
}

}  // namespace rollcall
