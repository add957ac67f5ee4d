// Reads the sections in an order that keeps what is concluded from them sound: the stage before the counts, so
// that the counts of a finalized rank are final, and the threads after both, so that a thread which has not moved
// vouches for them.
#include "load/snapshot.h"

#include <cstring>

namespace rollcall::load {
namespace {

using format::Header;

// The most that a writer has written beyond the ring's published end.
constexpr std::uint64_t ring_margin = 16;

void append(std::string& out, const void* data, std::size_t size) {
    std::atomic_thread_fence(std::memory_order_acquire);
    out.append(static_cast<const char*>(data), size);
}

void append_scopes(std::string& out, const std::byte* table, std::uint64_t count) {
    for (std::uint64_t index = 0; index < count; ++index) {
        format::Scope scope;
        for (int attempt = 0; attempt == 0 || (attempt < 100 && scope.check != scope.expected_check()); ++attempt) {
            std::atomic_thread_fence(std::memory_order_acquire);
            std::memcpy(&scope, table + index * sizeof(scope), sizeof(scope));
        }
        append(out, &scope, sizeof(scope));
    }
}

// Returns how many slots were copied, and sets `cut` if there had been more.
std::uint64_t append_ring(std::string& out, const std::byte* ring, const std::uint64_t& head, std::uint64_t capacity,
                          std::size_t wanted, bool& cut) {
    const std::uint64_t end = format::observe(head);
    const std::uint64_t count = std::min({end, capacity, std::uint64_t{wanted}});
    const std::size_t start = out.size();
    for (std::uint64_t place = end - count; place != end; ++place)
        append(out, ring + place % capacity * sizeof(format::Record), sizeof(format::Record));
    const std::uint64_t reach = format::observe(head) + ring_margin - (end - count);
    const std::uint64_t overwritten = reach > capacity ? std::min(count, reach - capacity) : 0;
    out.erase(start, overwritten * sizeof(format::Record));
    cut = count - overwritten < end;
    return count - overwritten;
}

}  // namespace

bool sections_fit(const Header& header, std::uint64_t size) {
    for (std::size_t section = 0; section < format::section_count; ++section) {
        const format::Extent& extent = header.sections[section];
        const std::uint64_t end = extent.offset + extent.capacity * format::element_size[section];
        if (extent.offset < sizeof(Header) || end > size) return false;
    }
    return true;
}

std::string snapshot(std::span<const std::byte> live, Detail detail) {
    if (live.size() < sizeof(Header)) return {};
    const auto& source = *reinterpret_cast<const Header*>(live.data());
    if (format::observe(source.magic) != format::magic) return {};
    Header header = source;
    if (header.version != format::version || !sections_fit(header, live.size())) return {};

    std::string out(sizeof(Header), '\0');
    for (std::size_t section = 0; section < format::section_count; ++section) {
        format::Extent& extent = header.sections[section];
        const std::byte* table = live.data() + extent.offset;
        const std::uint64_t& used = source.sections[section].used;
        std::uint64_t count = std::min<std::uint64_t>(format::observe(used), extent.capacity);
        const std::size_t offset = out.size();
        if (section == format::scopes) {
            append_scopes(out, table, count);
        } else if (section == format::ring) {
            bool cut = false;
            count = append_ring(out, table, used, extent.capacity, detail.ring_slots, cut);
            if (cut) header.flags |= Header::history_cut;
        } else if (section == format::archive && !detail.archive) {
            header.flags |= Header::archive_left;
            count = 0;
        } else {
            append(out, table, count * format::element_size[section]);
        }
        extent = {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(count), count};
        out.resize((out.size() + 7) / 8 * 8);
    }
    header.size = out.size();
    std::memcpy(out.data(), &header, sizeof(header));
    seal(out);
    return out;
}

std::uint64_t summary_checksum(std::string_view summary) { return hash_text(summary.substr(offsetof(Header, job))); }

void seal(std::span<char> snapshot) {
    Header header;
    std::memcpy(&header, snapshot.data(), sizeof(header));
    const std::string_view bytes(snapshot.data(), snapshot.size());
    const std::size_t history =
        std::clamp<std::size_t>(header.sections[format::checkpoints].offset, sizeof(header), bytes.size());
    header.summary_checksum = summary_checksum(bytes.substr(0, history));
    header.history_checksum = hash_text(bytes.substr(history));
    std::memcpy(snapshot.data(), &header, sizeof(header));
}

}  // namespace rollcall::load
