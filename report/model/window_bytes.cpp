// Accesses are sorted into sets that were under way at once, and each set is swept in order of address.
#include "model/window_bytes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>

namespace rollcall::model {
namespace {

using PartKey = std::pair<std::uint64_t, std::int32_t>;  // a window, and a position in it
struct OwnedPart {
    const Process* owner;
    const WindowPart* part;
};

std::map<PartKey, OwnedPart> parts_of(const Job& job) {
    std::map<PartKey, OwnedPart> parts;
    for (const Process& process : job.processes) {
        for (const WindowPart& part : process.one_sided.parts) parts[{part.window, part.position}] = {&process, &part};
    }
    return parts;
}

// A wild displacement must not wrap round into the window.
std::int64_t byte_at(std::int64_t steps, std::int64_t unit, std::int64_t bytes) {
    using Limits = std::numeric_limits<std::int64_t>;
    std::int64_t at = 0;
    if (__builtin_mul_overflow(steps, unit, &at) || __builtin_add_overflow(at, bytes, &at))
        return steps < 0 ? Limits::min() : Limits::max();
    return at;
}

// A window and a target; then how the accesses are concurrent, and two numbers that tell such sets apart.
using SetKey = std::tuple<PartKey, Concurrency, std::uint64_t, std::uint64_t>;
using AccessSets = std::map<SetKey, std::vector<Conflict::Side>>;

// Which of its target's calls of MPI_Win_post, by serial, an origin's nth epoch on that target belongs to.
class Exposures {
  public:
    explicit Exposures(const Job& job) {
        for (const Process& process : job.processes) {
            for (const WindowAccess& row : process.one_sided.accesses) {
                if (row.mode == AccessMode::exposure)
                    posts_[{&process, row.window, row.target, row.epoch}] = row.serial;
            }
        }
    }
    [[nodiscard]] std::optional<Serial> post(const Process& target, const WindowAccess& access,
                                             std::int32_t origin) const {
        const auto found = posts_.find({&target, access.window, origin, access.epoch});
        return found != posts_.end() ? std::optional(found->second) : std::nullopt;
    }

  private:
    std::map<std::tuple<const Process*, std::uint64_t, std::int32_t, std::uint64_t>, Serial> posts_;
};

// The ranks that may have been told something without a call: by a flag that another rank wrote into their window.
std::set<std::pair<const Process*, std::uint64_t>> written_after_barriers(const Job& job,
                                                                          const std::map<PartKey, OwnedPart>& parts) {
    std::set<std::pair<const Process*, std::uint64_t>> written;
    for (const Process& process : job.processes) {
        for (const WindowAccess& access : process.one_sided.accesses) {
            const auto target = parts.find({access.window, access.target});
            const bool writes = is_one_of(access.mode, {AccessMode::write, AccessMode::atomic_write});
            if (writes && is_one_of(access.concurrency, {Concurrency::barrier, Concurrency::none}) &&
                target != parts.end())
                written.emplace(target->second.owner, access.epoch);
        }
    }
    return written;
}

AccessSets concurrent_sets(const Job& job, const std::map<PartKey, OwnedPart>& parts) {
    const Exposures exposures(job);
    const auto written = written_after_barriers(job, parts);
    AccessSets sets;
    for (const Process& process : job.processes) {
        std::map<std::uint64_t, std::int32_t> positions;
        for (const WindowPart& part : process.one_sided.parts) positions[part.window] = part.position;
        for (const WindowAccess& access : process.one_sided.accesses) {
            const auto target = parts.find({access.window, access.target});
            const auto own = positions.find(access.window);
            if (access.mode == AccessMode::exposure || target == parts.end() || own == positions.end()) continue;
            const auto add = [&](Concurrency how, std::uint64_t epoch, std::uint64_t origin = 0) {
                sets[{target->first, how, epoch, origin}].push_back({&process, &access});
            };
            add(Concurrency::none, access.remote_round, own->second);
            if (access.concurrency == Concurrency::start) {
                if (const auto post = exposures.post(*target->second.owner, access, own->second))
                    add(Concurrency::start, *post);
            } else if (access.concurrency == Concurrency::fence ||
                       (access.concurrency == Concurrency::barrier && !written.contains({&process, access.epoch}))) {
                add(access.concurrency, access.epoch);
            }
        }
    }
    return sets;
}

bool is_atomic(AccessMode mode) { return is_one_of(mode, {AccessMode::atomic_read, AccessMode::atomic_write}); }
bool only_reads(AccessMode mode) { return is_one_of(mode, {AccessMode::read, AccessMode::atomic_read}); }

// A call that brings data back has been to its target by the time that the data is here.
bool has_fetched_before(const WindowAccess& earlier, const WindowAccess& later) {
    return info(earlier.call).has(Arg::receive_buffer) &&
           (earlier.local_round != later.local_round || makes_request(earlier.call));
}

struct AccessedBlock {
    WindowBytes bytes;
    Conflict::Side side;
};

bool clash(const AccessedBlock& one, const AccessedBlock& other, bool across_origins) {
    const WindowAccess& a = *one.side.access;
    const WindowAccess& b = *other.side.access;
    if ((one.side.origin != other.side.origin) != across_origins) return false;
    if (only_reads(a.mode) && only_reads(b.mode)) return false;
    if (!across_origins && (a.serial == b.serial || (a.serial < b.serial ? has_fetched_before(a, b)  //
                                                                         : has_fetched_before(b, a))))
        return false;
    // Atomicity holds only among elements of one predefined type.
    return !is_atomic(a.mode) || !is_atomic(b.mode) || (a.element != 0 && b.element != 0 && a.element != b.element);
}

std::vector<AccessedBlock> blocks_by_address(const std::vector<Conflict::Side>& set, std::int64_t unit) {
    constexpr std::size_t most_blocks = 1 << 16;
    const std::size_t share = std::max<std::size_t>(most_blocks / set.size(), 1);
    std::vector<AccessedBlock> blocks;
    for (const Conflict::Side& side : set) {
        const WindowAccess& access = *side.access;
        const std::int64_t start = byte_at(access.displacement, unit, access.first);
        for (std::size_t block = 0; block < std::min<std::size_t>(access.blocks, share); ++block) {
            const std::int64_t first = byte_at(static_cast<std::int64_t>(block), access.stride, start);
            blocks.push_back({{first, byte_at(1, access.length, first)}, side});
        }
    }
    std::ranges::stable_sort(blocks, {}, [](const AccessedBlock& block) { return block.bytes.first; });
    return blocks;
}

// Calls `found(one, other)` for blocks that overlap and clash.
template <class Found>
void sweep_blocks(const std::vector<AccessedBlock>& blocks, bool across_origins, Found found) {
    // Thousands may read or add to one counter. A few of each mode stand for the rest.
    constexpr std::ptrdiff_t most_alike = 8;
    std::vector<const AccessedBlock*> open;
    for (const AccessedBlock& block : blocks) {
        std::erase_if(open, [&](const AccessedBlock* old) { return old->bytes.end <= block.bytes.first; });
        for (const AccessedBlock* old : open) {
            if (clash(*old, block, across_origins)) found(*old, block);
        }
        const auto mode = [](const AccessedBlock* each) { return each->side.access->mode; };
        if (std::ranges::count(open, mode(&block), mode) < most_alike) open.push_back(&block);
    }
}

}  // namespace

std::vector<Overrun> overruns(const Job& job) {
    const auto parts = parts_of(job);
    std::vector<Overrun> found;
    for (const Process& process : job.processes) {
        for (const Reach& reach : process.one_sided.reaches) {
            const auto target = parts.find({reach.window, reach.target});
            if (target == parts.end()) continue;
            const auto [owner, part] = target->second;
            const WindowBytes bytes{byte_at(reach.displacement, part->unit, reach.first),
                                    byte_at(reach.displacement, part->unit, reach.end)};
            if (bytes.first < 0 || bytes.end > part->size) found.push_back({&process, &reach, owner, part, bytes});
        }
    }
    return found;
}

std::vector<Conflict> conflicts(const Job& job) {
    constexpr std::size_t most = 4;
    const auto parts = parts_of(job);
    std::vector<Conflict> found;
    std::set<std::pair<PathId, PathId>> seen;
    for (const auto& [key, set] : concurrent_sets(job, parts)) {
        if (set.size() < 2) continue;
        const OwnedPart target = parts.at(std::get<PartKey>(key));
        const auto add = [&](const AccessedBlock& one, const AccessedBlock& other) {
            if (found.size() == most ||
                !seen.insert(std::minmax(one.side.access->path, other.side.access->path)).second)
                return;
            const auto order = [](const Conflict::Side& side) {
                return std::pair(side.origin->rank, side.access->serial);
            };
            const auto [first, second] = std::ranges::minmax(one.side, other.side, {}, order);
            found.push_back(
                {first, second, target.owner, {other.bytes.first, std::min(one.bytes.end, other.bytes.end)}});
        };
        sweep_blocks(blocks_by_address(set, target.part->unit), std::get<Concurrency>(key) != Concurrency::none, add);
    }
    return found;
}

}  // namespace rollcall::model
