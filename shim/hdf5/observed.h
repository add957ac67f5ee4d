// One HDF5 operation while it is being recorded.
#pragma once

#include "hdf5/library.h"
#include "hdf5/objects.h"
#include "process/threads.h"
#include "recorder/call_guard.h"

namespace rollcall::hdf5 {

// Keeps HDF5's own words for an error.
[[gnu::cold]] void note_failure(const Library& library, const format::Record& failed,
                                const char* file_to_open) noexcept;
[[gnu::cold]] void note_lost_write(const format::Record& failed, const Object& dataset) noexcept;
// A flush or a close writes what HDF5 had kept in its caches. It may also be refused, which loses nothing.
[[gnu::cold]] void note_failed_flush(const format::Record& failed, const Object& object) noexcept;

// The calling thread must be recording.
class Observed : public CallGuard {
  public:
    [[gnu::always_inline]] Observed(Library& of, Call call, Caller caller)
        : Observed(path_of(caller), of, call, caller) {}

    [[nodiscard, gnu::always_inline]] static Held hold() { return this_thread.recorder().hold(); }

    // The call is logged on `scope`, and is the next collective of `sequence` if there is one.
    [[gnu::always_inline]] void begin(const format::Scope* scope, format::Scope* sequence, std::string_view text) {
        if (scope != nullptr) record.scope = scope->number;
        const Held held = hold();
        // The first rank to use a file after MPI_Finalize ends the job, before the others can make the same call.
        if (sequence == nullptr || held->header.stage == format::Stage::finalized) return enter(held, text);
        if (record.signature == format::any_signature) sequence->flags |= format::Scope::loose;
        enter(held, *sequence, text);
    }

    // Makes the real call.
    bool perform(Route& route, const char* file_to_open = nullptr) {
        const bool succeeded = route.perform();
        if (!succeeded) note_failure(library, record, file_to_open);
        return succeeded;
    }

    [[gnu::always_inline]] void end(bool succeeded) { leave(succeeded); }

    Library& library;

  private:
    // The path is found before the depth is read, since that may end calls that a longjmp has left.
    [[gnu::always_inline]] Observed(format::PathIndex path, Library& of, Call call, Caller caller)
        : CallGuard(this_thread.recorder(), *this_thread.thread, caller, info(call).operation, path,
                    this_thread.thread->depth),
          library(of) {
        if (record.depth == 0) return;
        // An operation that netCDF makes belongs to the netCDF call around it, and has that call's path.
        const format::Record& around = this_thread.thread->frames[record.depth - 1].record;
        if (!is_netcdf(around.call)) return;
        record.outer = around.call;
        record.path = around.path;
        record.flags |= format::Record::by_hdf5;
    }
};

// Times a read or an open with the cheapest clock, whose tick is a few milliseconds.
class Stopwatch {
  public:
    explicit Stopwatch(bool runs) : start_(runs ? now() : 0) {}
    void note_if_slow(const format::Record& call, const std::string& file, const std::string& dataset) const {
        constexpr std::int64_t slow_ms = 20;
        if (const std::int64_t elapsed = start_ != 0 ? now() - start_ : 0; elapsed >= slow_ms) [[unlikely]] {
            note(call, file, dataset, elapsed);
        }
    }

  private:
    static std::int64_t now();
    static void note(const format::Record& call, const std::string& file, const std::string& dataset,
                     std::int64_t elapsed);

    std::int64_t start_;
};

Object* record_file_open(Observed& call, const Operation& operation, Route& route);
void record_file_close(Observed& call, const Operation& operation, Route& route);
Object* record_object_operation(Observed& call, const Operation& operation, Route& route);

// Whether the file came through a fork, or has outlived MPI.
inline bool is_unusual(const File& file) { return file.process != this_thread.process || file.open_at_finalize; }
void note_unusual_use(const format::Record& during, const Object& object, bool by_library) noexcept;

// The ranks of a communicator, if MPI is running.
std::optional<format::Members> members_of(std::uintptr_t communicator);

// Whether closing this object closes its file, or tries to.
bool ends_file(const Held& held, const Object& object);
// H5close closes whatever is open.
void close_all_files(const Library& library, const format::Record& by);
// The file that the calling thread is opening, for the connector to shadow.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local const std::shared_ptr<File>* file_being_opened;
void note_library_start(Library& library) noexcept;

}  // namespace rollcall::hdf5
