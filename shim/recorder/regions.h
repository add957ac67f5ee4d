// The tables of who wrote where. Rows are never given back: the first writes of a job show its faults as well as any.
#pragma once

#include <string_view>

#include "format/log.h"
#include "recorder/ring.h"
#include "recorder/scopes.h"
#include "recorder/word_map.h"

namespace rollcall {

class Regions {
  public:
    Regions(format::Header& header, Ring& ring, Scopes& scopes);

    // The row of a store in this file, made on first use. `object` is 0 for the file itself. Null if there is no room.
    format::Store* store(const format::Scope& file, std::uint64_t object, std::string_view dataset);

    // An access with no pattern yet, made by the call that the thread is inside.
    format::Access now(const format::Record& call);
    // Of MPI_COMM_WORLD.
    std::uint64_t world_collectives();

    // Extends the latest series of this call's line and `part`, or begins another. Null if there is no room.
    format::Region* add(format::Store& store, const format::Record& call, bool reads, std::uint32_t part,
                        const format::Access& access);
    [[nodiscard]] bool has_room(const format::Store& store) const;
    // Some write to the store is too irregular for the log.
    void drop(format::Store& store);

    // Null if there is no room, or the row would add nothing.
    format::LoneOpen* add(const format::LoneOpen& open);
    [[nodiscard]] bool wants_open(bool writes);
    [[nodiscard]] bool has_opens() const { return opens_.room() < opens_.capacity(); }

  private:
    const format::Scope* scope_of(const format::Record& call);
    bool may_order(const format::Record& call);

    format::Header& header_;
    Ring& ring_;
    Scopes& scopes_;
    Pool<format::Store> stores_;
    Pool<format::Region> regions_;
    Pool<format::LoneOpen> opens_;
    WordMap<format::Store*> by_key_;
    WordMap<format::Region*> latest_;

    // The latest call that can order ranks, among those up to `scanned_`.
    std::uint64_t scanned_ = 0;
    std::uint64_t collectives_ = 0;
    std::uint64_t position_ = 0;
    const format::Scope* last_scope_ = nullptr;
};

}  // namespace rollcall
