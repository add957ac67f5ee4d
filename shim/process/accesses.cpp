// Chooses which values of a write to look at.
#include "process/accesses.h"

#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <climits>
#include <optional>

#include "common/saved_errno.h"

namespace rollcall {
namespace {

// Runs of values, evenly spread from the first to the last.
void add_digested(std::uint64_t count, std::uint64_t unit, std::vector<std::uint64_t>& ordinals) {
    constexpr std::uint64_t runs = 16;
    const std::uint64_t length = is_thorough() ? 4096 : 16;
    const bool all = count <= runs * length;
    for (std::uint64_t at = 0; at < std::min(count, runs * length); ++at)
        ordinals.push_back(unit * (all ? at : (count - length) * (at / length) / (runs - 1) + at % length));
}

void add_sampled(const format::Slab& slab, bool in_bytes, std::vector<std::uint64_t>& ordinals) {
    for (const format::Point& point : format::sample_points(slab, in_bytes)) {
        std::uint64_t ordinal = 0;
        for (std::size_t axis = 0; axis < (in_bytes ? 1 : format::most_axes); ++axis)
            ordinal = ordinal * slab[axis].size() + slab[axis].below(point[axis]);
        ordinals.push_back(ordinal);
    }
}

void read_values(format::Values& kept, const Accessed& accessed, bool in_bytes,
                 std::optional<std::size_t> first_sample) {
    const std::uint64_t unit = in_bytes ? format::file_word : 1;
    std::vector<std::uint64_t> ordinals;
    if (first_sample) add_sampled(accessed.access.slab, in_bytes, ordinals);
    const std::size_t samples = ordinals.size();
    add_digested(format::size_of(accessed.access.slab) / unit, unit, ordinals);
    for (std::uint64_t& ordinal : ordinals) ordinal += accessed.first_value;
    const std::vector<std::uint64_t> hashes = accessed.values->hashes(ordinals);

    const Held held = this_thread.recorder().hold();
    const std::uint64_t before = kept.digested;
    format::publish(kept.digested, std::uint64_t{0});
    if (hashes.size() <= samples) return;
    for (std::size_t at = 0; at < samples; ++at)
        kept.samples[first_sample.value_or(0) + at] = static_cast<std::uint16_t>(hashes[at]);
    for (const std::uint64_t hash : std::span(hashes).subspan(samples)) kept.digest = mix(kept.digest, hash);
    format::publish(kept.digested, before + hashes.size() - samples);
}

}  // namespace

bool note_access(format::Store& store, const format::Record& call, const Accessed& accessed) {
    format::Region* region = nullptr;
    std::uint64_t length = 0;
    {
        const Held held = this_thread.recorder().hold();
        region = held->regions.add(store, call, accessed.reads, accessed.part, accessed.access);
        if (region == nullptr) return false;
        region->element_size = accessed.element_size;
        length = region->series.length;
    }
    if (accessed.reads || accessed.values == nullptr || (length > 1 && region->values.digested == 0)) return true;
    const bool in_bytes = (store.flags & format::Store::in_bytes) != 0;
    if (length == 1 || (length <= format::most_samples && format::size_of(accessed.access.slab) == 1)) {
        read_values(region->values, accessed, in_bytes, length - 1);
    } else if (std::has_single_bit(length) || is_thorough()) {
        read_values(region->values, accessed, in_bytes, std::nullopt);
    }
    return true;
}

std::vector<char> copy_from(std::span<const std::uintptr_t> addresses, std::size_t size) {
    const SavedErrno saved;
    std::vector<char> bytes(addresses.size() * size);
    for (std::size_t next = 0; next < addresses.size();) {
        std::vector<iovec> pieces;
        iovec into{&bytes[next * size], 0};
        for (; next < addresses.size() && pieces.size() < IOV_MAX; ++next) {
            if (pieces.empty() || addresses[next] != addresses[next - 1] + size)
                pieces.push_back({reinterpret_cast<void*>(addresses[next]), 0});
            pieces.back().iov_len += size;
            into.iov_len += size;
        }
        if (process_vm_readv(getpid(), &into, 1, pieces.data(), pieces.size(), 0) != static_cast<ssize_t>(into.iov_len))
            return {};
    }
    return bytes;
}

}  // namespace rollcall
