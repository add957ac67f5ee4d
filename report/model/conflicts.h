// The accesses of different ranks that reach the same elements, with nothing to order them.
#pragma once

#include <functional>

#include "model/geometry.h"
#include "model/job.h"

namespace rollcall::model {

// A dataset or an MPI file, across the ranks that accessed it.
struct SharedStore {
    struct Side {
        const Process* process;
        const StoreUse* use;
    };

    Store store;              // with the greatest extent that any rank saw
    std::vector<Side> sides;  // by rank
};
// Those that several ranks accessed.
std::vector<SharedStore> shared_stores(const Job& job);

struct RankPiece : Piece {
    Rank rank = 0;
    const Region* region = nullptr;

    // If not, a message may have come since the rank's last collective, and have ordered it after another's access.
    [[nodiscard]] bool is_dated() const { return region->series.first.collectives != 0; }
};

// Finds conflicts, within a limit on the work for one job.
class Conflicts {
  public:
    using Visit = std::function<void(const RankPiece& one, const RankPiece& other, const facts::Common& common)>;

    explicit Conflicts(std::span<const SharedStore> stores);

    // Each is false if it left some accesses out. Of writes that are alike, only the first meets the other writes.
    // Those that are not dated meet the others of their line that are not.
    bool each_between_writes(const SharedStore& store, const Visit& visit);
    // `one` is the write.
    bool each_with_read(const SharedStore& store, const Visit& visit);

  private:
    bool add_pieces_of(const SharedStore& store, std::vector<RankPiece>& pieces) const;
    bool sweep(std::vector<const RankPiece*>& group, bool with_reads, const Visit& visit);

    std::size_t pieces_of_region_;
    std::int64_t comparisons_left_ = 20'000'000;
};

// Everything that was written to a store, whenever that was.
struct Coverage {
    Coverage(const Job& job, const SharedStore& shared);

    std::vector<RankPiece> pieces;
    Slab area;                // all of a dataset, or an MPI file up to the last byte written
    bool is_complete = true;  // no write is missing, and no more can come
    bool would_fit = false;   // the sizes of the writes add up to the area's
};

}  // namespace rollcall::model
