// What this rank does on each of its windows: checks its epochs, and logs the bytes that it offers and accesses.
#pragma once

#include <deque>
#include <unordered_map>

#include "mpi/access_log.h"
#include "mpi/datatypes.h"
#include "mpi/epochs.h"
#include "mpi/layout.h"

namespace rollcall::mpi {

struct CountAndType {
    std::int64_t count = 0;
    Word type = 0;

    bool operator==(const CountAndType&) const = default;
};

// A put, a get or one of the atomic calls.
struct Transfer {
    CallAt at;
    format::AccessMode mode = format::AccessMode::read;
    std::int32_t target = 0;
    std::int64_t displacement = 0;
    CountAndType at_target;
    CountAndType at_origin;  // the data that is sent or, if none is, fetched
};

class OneSided {
  public:
    OneSided(const Abi& abi, format::Header& header, Datatypes& datatypes, Layouts& layouts)
        : accesses(header), abi_(abi), datatypes_(datatypes), layouts_(layouts), spans_(header, format::window_spans) {}

    // `size` is negative for a dynamic window, whose displacements are addresses.
    void open(const Held& held, const format::Scope& scope, std::int64_t size, std::int64_t unit);
    void close(const Held& held, const format::Scope& scope);

    // These two come before MPI has the call, since it may end the job over it.
    void synchronise(const Held& held, const format::Scope& scope, const Synchronisation& call);
    void transfer(Held& held, const format::Scope& scope, const Transfer& call);
    void end_exposure(const Held& held, const format::Scope& scope);

    // A call has failed, so it is no longer known which epochs are open.
    void doubt(const Held& held, format::ScopeNumber scope);
    void forget_type(const Held& /*held*/, Word type) { extents_.erase(extents_.find(type)); }
    void distrust_type(const Held& /*held*/, Word type) {
        if (extents_.find(type) == nullptr) extents_.insert(type, {});
    }

    AccessLog accesses;

  private:
    // Of one element of a type.
    struct TypeExtent {
        std::int64_t first = 0;
        std::int64_t bytes = 0;  // from the first to the last
        std::int64_t step = 0;
    };
    struct Window {
        explicit Window(const format::Members& members) : epochs(members), farthest(members.size) {}

        OpenEpochs epochs;
        bool in_doubt = false;
        std::int64_t unit = 0;  // this rank's, or 0 in a dynamic window
        // The last row also serves the targets for which there was none left.
        std::vector<format::WindowSpan*> rows;
        WordMap<format::WindowSpan*> farthest;  // by target
        AccessLog::Counts counts;
    };

    Window* find(format::ScopeNumber scope);
    format::WindowSpan* new_row(Window& window);
    TypeExtent extent_of(Held& held, Word type);
    void check_sides(Held& held, const format::Scope& scope, const Transfer& call);
    void note_reach(const Held& held, const format::Scope& scope, Window& window, const Transfer& call,
                    const TypeExtent& element);
    void log_access(Held& held, const format::Scope& scope, const Transfer& call);

    const Abi& abi_;
    Datatypes& datatypes_;
    Layouts& layouts_;
    std::unordered_map<format::ScopeNumber, Window> windows_;
    std::pair<format::ScopeNumber, Window*> latest_{};
    WordMap<TypeExtent> extents_{256};
    Pool<format::WindowSpan> spans_;
    std::deque<format::WindowSpan*> of_freed_windows_;  // the oldest first
};

}  // namespace rollcall::mpi
