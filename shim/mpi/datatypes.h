// The size and type signature of a count and a datatype.
#pragma once

#include "format/pattern.h"
#include "mpi/abi.h"
#include "recorder/recorder.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

// Either field may hold its "any" value: MPI_BYTE matches every type of its size, and MPI_PACKED anything.
struct Payload {
    std::int64_t bytes = 0;
    std::uint64_t signature = 0;

    [[nodiscard]] Payload times(std::int64_t count) const {
        if (bytes == format::any_bytes) return *this;
        const auto total = static_cast<std::int64_t>(static_cast<std::uint64_t>(bytes) * count);
        return {total, total != 0 ? signature : 0};
    }
    [[nodiscard]] bool matches(const Payload& other) const {
        if (bytes == format::any_bytes || other.bytes == format::any_bytes) return true;
        return bytes == other.bytes && (signature == other.signature || signature == format::any_signature ||
                                        other.signature == format::any_signature);
    }
};

inline constexpr Payload any_payload{format::any_bytes, format::any_signature};

class Datatypes {
  public:
    explicit Datatypes(const Abi& abi) : abi_(abi) {}

    // Pass only arguments that the standard says are significant: the others may be anything. The lock is given up
    // while a new type is described.
    [[gnu::always_inline]] Payload payload(Held& held, std::int64_t count, Word type) {
        if (count <= 0) return count == 0 ? Payload{} : any_payload;
        const Known* known = known_.find(type);
        return (known != nullptr ? *known : learn(held, type)).payload.times(count);
    }
    // One of the type, for a message. MPI may ignore the type where the count is 0, so it is then not asked about.
    [[gnu::always_inline]] format::Portion unit(Held& held, std::int64_t count, Word type) {
        const Known* known = known_.find(type);
        return known != nullptr ? known->unit : count > 0 ? learn(held, type).unit : format::Portion();
    }

    // The handle may come back as another type. False if it was never described.
    bool forget(const Held& /*held*/, Word type) {
        Known* known = known_.find(type);
        known_.erase(known);
        return known != nullptr || has_overflowed_;
    }

  private:
    static constexpr std::size_t most_types = 1024;

    struct Known {
        Payload payload = any_payload;
        format::Portion unit;
    };

    [[gnu::cold]] Known learn(Held& held, Word type);

    const Abi& abi_;
    bool has_overflowed_ = false;
    WordMap<Known> known_{most_types};
};

}  // namespace rollcall::mpi
