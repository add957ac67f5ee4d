// Finds the user's line in Python, and what the interpreter is in the middle of.
#pragma once

#include "python/host.h"
#include "recorder/recorder.h"
#include "sites/site_cache.h"
#include "sites/site_table.h"

namespace rollcall {

class PythonSites {
  public:
    PythonSites(Recorder& recorder, SiteCache& cache, SiteTable& table);

    // The first frame outside h5py, mpi4py and their like.
    format::SiteIndex find(format::Thread& thread);

    [[nodiscard]] std::uint64_t thread_state() const { return known() ? host_.thread_state() : 0; }
    [[nodiscard]] bool shutting_down() const { return known() && host_.shutting_down(); }

    // Adds an incident for an exception in flight, the garbage collector or interpreter shutdown. The collector's
    // has the value 1 if it was only a reference count that reached 0.
    void note_state(const format::Record& during);

  private:
    using Interpreter = python::Interpreter<python::OwnMemory>;

    [[nodiscard]] bool known() const { return host_.kind == python::Host::Kind::known; }
    std::optional<format::SiteIndex> learn(const python::Frame& frame, std::uint64_t key) noexcept;
    bool drops_file(std::uint64_t state, const format::Record& during);
    void note_exception(const python::Exception& exception, const format::Record& during);
    // Its incident has no call, and the serial of the last one.
    static void note_uncaught(python::Address arguments);

    Recorder& recorder_;
    SiteCache& cache_;
    SiteTable& table_;
    python::Host host_;
    Interpreter interpreter_;
    std::atomic<bool> other_opener_ = false;  // a parallel file was opened without h5py.File
};

}  // namespace rollcall
