// The lives of datatypes, operations and groups, and which communicators and windows have been freed.
#pragma once

#include <unordered_map>
#include <vector>

#include "process/arguments.h"
#include "recorder/recorder.h"

namespace rollcall::mpi {

enum class ObjectKind : std::uint8_t { type, operation, group, communicator, window };

struct CallSite {
    Call call = Call::none;
    format::PathIndex path = format::PathIndex::unknown;
};

// A handle that is not listed is predefined, or came by a way that rollcall does not see. Nothing is said of those.
class Objects {
  public:
    enum class Life : std::uint8_t { usable, uncommitted, freed };

    struct Object {
        struct Share {
            format::Tally* tally;
            std::uint64_t references;
        };

        ObjectKind kind = ObjectKind::type;
        Life life = Life::usable;
        bool seen_made = false;  // or else only committed
        CallSite site;           // that made it, or freed it
        // MPI hands out one group many times, and each is to be freed.
        std::vector<Share> shares;
    };

    explicit Objects(format::Header& header) : tallies_(header, format::tallies) {}

    [[nodiscard]] const Object* find(const Held& held, ObjectKind kind, Word handle) const;

    // These two may throw.
    void made(const Held& held, ObjectKind kind, Word handle, CallSite site, Life life);
    void freed(const Held& held, ObjectKind kind, Word handle, CallSite site);
    // False if the type is not known to be alive.
    bool committed(const Held& held, Word type);
    void forget(const Held& held, Word handle);

  private:
    Object* entry_for(Word handle);
    format::Tally& tally_of(CallSite site);

    Pool<format::Tally> tallies_;
    std::unordered_map<Word, Object> known_;
    std::size_t freed_ = 0;  // of `known_`
};

}  // namespace rollcall::mpi
