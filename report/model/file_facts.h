// What the rules about wrong files have found out.
#pragma once

#include <optional>

#include "model/file_use.h"
#include "model/rank_set.h"

namespace rollcall::model::facts {

// Who wrote where in a store, for a picture. All are plain boxes.
struct RegionMap {
    struct Written {
        Rank rank;
        Slab box;
    };

    Slab area;
    std::vector<Written> written;
    std::vector<Slab> overlaps;
    std::vector<Slab> holes;
    bool is_cut = false;  // there were more than these
};

// The elements that two accesses have in common.
struct Common {
    Slab bounds;
    std::uint64_t size = 0;  // less than that of the bounds, if there are gaps
};

struct Overlap {
    enum class Values : std::uint8_t { unknown, same, different };

    Store store;
    RankSet ranks;  // that wrote `common`
    Common common;
    Call call = Call::none;
    Values values = Values::unknown;
    bool may_be_ordered = false;  // by messages, which are not followed
    bool is_whole = false;        // each of them wrote all of the dataset
    bool elsewhere = false;       // ranks overlap in other places too
    bool would_fit = false;       // the ranks' writes add up to the whole, so their sizes are right
    std::vector<Slab> holes = {};
    RegionMap map = {};
};

struct UnorderedRead {
    Store store;
    Rank reader = 0;
    Rank writer = 0;
    Common common;
    bool after_one_sync = false;
    Call call = Call::none;
};

struct LostWrite {
    enum class Cause : std::uint8_t { unknown, negative_count, negative_offset, storage, read_only, selection };

    Call call = Call::none;
    std::string file;
    std::string dataset;
    RankSet ranks;
    bool is_short = false;
    bool in_other_files = false;  // too, on other ranks
    bool may_be_handled = false;  // the error came as an exception, or the program had turned its printing off
    Cause cause = Cause::unknown;
    std::int64_t number = 0;  // that was negative
};

struct SharedSerialFile {
    std::string file;
    RankSet ranks;
    std::optional<Rank> last;  // whose file replaced the others'; none if they had it open at once
    bool by_netcdf = false;
};

struct DroppedRegions {
    RankSet ranks;  // whose logs were full; none if there were more regions than a report compares
    std::string file;
};

}  // namespace rollcall::model::facts
