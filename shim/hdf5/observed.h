// One HDF5 operation while it is being recorded.
#pragma once

#include "hdf5/library.h"
#include "hdf5/objects.h"

namespace rollcall::hdf5 {

class Observed {
  public:
    Observed(Library& of, const Operation& what, Route& way, format::SiteIndex site)
        : library(of),
          operation(what),
          route(way),
          recorder(this_thread.recorder()),
          guard(recorder, *this_thread.thread, info(what.call).operation, site),
          record(guard.record) {}

    // Takes the lock. The call is logged on `scope`, and is the next collective of `sequence` if there is one.
    void enter(const format::Scope* scope, format::Scope* sequence, std::string_view text) {
        if (scope != nullptr) record.scope = scope->number;
        const auto held = recorder.hold();
        if (sequence != nullptr && record.signature == format::any_signature) sequence->flags |= format::Scope::loose;
        guard.enter(sequence, text);
    }

    // Makes the real call, and keeps HDF5's words if it fails.
    bool perform() {
        const bool succeeded = route.perform();
        if (!succeeded) [[unlikely]] {
            note_failure();
        }
        return succeeded;
    }

    void leave(bool succeeded) {
        const auto held = recorder.hold();
        guard.leave(succeeded ? 0 : -1);
    }

    void add_incident(format::IncidentKind kind, std::string_view text,
                      format::SiteIndex origin = format::SiteIndex::unknown, std::int64_t value = 0) {
        const auto held = recorder.hold();
        recorder.incidents.add(kind, record, text, origin, value);
    }

    Library& library;
    const Operation& operation;
    Route& route;
    Recorder& recorder;
    CallGuard guard;
    format::Record& record;

  private:
    void note_failure() noexcept;
};

// Times a read or an open with the cheapest clock, whose tick is a few milliseconds.
class Stopwatch {
  public:
    Stopwatch() : start_(now()) {}
    void note_if_slow(Observed& call, std::string_view file, std::string_view dataset) const;

  private:
    static std::int64_t now();
    std::int64_t start_;
};

Object* record_file_open(Observed& call);
void record_file_close(Observed& call);
Object* record_object_operation(Observed& call);
void record_transfer(Observed& call);

// Whether closing this object closes its file, or tries to. Needs the lock.
bool ends_file(const Object& object);
// H5close closes whatever is open.
void close_all_files(const Library& library, const format::Record& by);
// Gives a file that came through a fork a place in this process's log, and notes whether using it is unsafe.
void rehome(Observed& call, File& file);
// The file that the calling thread is opening, for the connector to shadow.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local const std::shared_ptr<File>* file_being_opened;
void note_library_start() noexcept;

}  // namespace rollcall::hdf5
