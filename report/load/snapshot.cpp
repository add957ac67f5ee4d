// Reads the sections in an order that keeps what is concluded from them sound: the stage before the counts, so
// that the counts of a finalized rank are final, and the threads after both, so that a thread which has not moved
// vouches for them.
#include "load/snapshot.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "load/live_ring.h"

namespace rollcall::load {
namespace {

using format::Header;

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

std::vector<std::size_t> history_last(const Header& header) {
    std::vector<std::size_t> order(format::most_sections);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](std::size_t section) { return header.sections[section].is_history == 0; });
    return order;
}

}  // namespace

bool is_own_layout(const Header& header, std::uint64_t size) {
    const auto holds = [&](format::Section section, std::size_t row) {
        return header.sections[section].element_size == row && header.sections[section].capacity > 0;
    };
    return header.version == format::version && header.header_size == sizeof(Header) && sections_fit(header, size) &&
           holds(format::scopes, sizeof(format::Scope)) && holds(format::threads, sizeof(format::Thread)) &&
           holds(format::ring, sizeof(format::Record)) && holds(format::stack, 1) &&
           holds(format::journal, sizeof(format::JournalEntry));
}

bool sections_fit(const Header& header, std::uint64_t size) {
    return std::ranges::all_of(header.sections, [&](const format::Extent& extent) {
        return extent.capacity == 0 || (extent.offset >= header.header_size && extent.offset + extent.bytes() <= size);
    });
}

std::string snapshot(std::span<const std::byte> live, Detail detail) {
    if (live.size() < sizeof(Header)) return {};
    const auto& source = *reinterpret_cast<const Header*>(live.data());
    if (format::observe(source.magic) != format::magic) return {};
    Header header = source;
    if (!is_own_layout(header, live.size())) return {};

    SnapshotWriter writer;
    for (const std::size_t section : history_last(header)) {
        const format::Extent& extent = header.sections[section];
        const std::byte* table = live.data() + extent.offset;
        const std::uint64_t count =
            std::min<std::uint64_t>(format::observe(source.sections[section].used), extent.capacity);
        std::string rows;
        if (section == format::scopes) {
            append_scopes(rows, table, count);
        } else if (section == format::ring) {
            LatestCalls latest = latest_calls(live, header, detail.ring_slots);
            rows = std::move(latest.slots);
            if (!latest.are_all) header.flags |= Header::history_cut;
        } else if (section == format::journal) {
            continue;
        } else if ((section == format::archive || section == format::opening) && !detail.archive) {
            header.flags |= Header::archive_left;
        } else {
            append(rows, table, count * extent.element_size);
        }
        writer.add(section, rows, extent.element_size, extent.is_history != 0);
    }
    return writer.finish(header);
}

void SnapshotWriter::add(std::size_t section, std::string_view rows, std::uint32_t element_size, bool is_history) {
    const auto count = static_cast<std::uint32_t>(rows.empty() ? 0 : rows.size() / element_size);
    sections_[section] = {static_cast<std::uint32_t>(bytes_.size()), count, element_size, is_history ? 1U : 0U, count};
    bytes_.append(rows);
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
    if (!is_history) history_offset_ = bytes_.size();
}

std::string SnapshotWriter::finish(Header header) {
    header.magic = format::magic;
    header.version = format::version;
    header.size = bytes_.size();
    header.header_size = sizeof(Header);
    header.history_offset = history_offset_;
    header.sections = sections_;
    std::memcpy(bytes_.data(), &header, sizeof(header));
    seal(bytes_);
    return std::move(bytes_);
}

std::uint64_t summary_checksum(std::string_view summary) {
    return hash_text(summary.substr(offsetof(Header, header_size)));
}

void seal(std::span<char> snapshot) {
    Header header;
    std::memcpy(&header, snapshot.data(), sizeof(header));
    const std::string_view bytes(snapshot.data(), snapshot.size());
    const std::size_t history = std::clamp<std::size_t>(header.history_offset, sizeof(header), bytes.size());
    header.summary_checksum = summary_checksum(bytes.substr(0, history));
    header.history_checksum = hash_text(bytes.substr(history));
    std::memcpy(snapshot.data(), &header, sizeof(header));
}

}  // namespace rollcall::load
