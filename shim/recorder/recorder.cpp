// Divides a memory budget among the log's sections.
#include "recorder/recorder.h"

#include <bit>
#include <new>

#include "format/settings.h"

namespace rollcall {
namespace {

using Sections = std::array<format::Extent, format::most_sections>;

// Fills in the sections and returns the size of the whole.
std::size_t lay_out(Sections& sections, std::size_t budget, bool is_thorough) {
    const auto scaled = [budget](std::size_t at_default) { return at_default * budget / format::default_memory; };
    std::size_t size = sizeof(format::Header);
    const auto add = [&](format::Section section, std::size_t element_size, std::size_t capacity) {
        format::Extent& extent = sections[section];
        extent.offset = (size + 63) / 64 * 64;
        extent.capacity = capacity;
        extent.element_size = element_size;
        size = extent.offset + extent.bytes();
    };
    add(format::scopes, sizeof(format::Scope), scaled(4096));
    add(format::retired, sizeof(format::Retired), 128);
    add(format::member_runs, sizeof(format::MemberRun), scaled(4096));
    add(format::channels, sizeof(format::Channel), scaled(4096));
    add(format::forms, sizeof(format::Form), std::min<std::size_t>(scaled(6144), UINT16_MAX));
    add(format::patterns, sizeof(format::Pattern), std::min<std::size_t>(scaled(256), UINT16_MAX / 2));
    add(format::handles, sizeof(format::Handle), scaled(8192));
    add(format::incidents, sizeof(format::Incident), 256);
    add(format::mistakes, sizeof(format::Mistake), 64);
    add(format::tallies, sizeof(format::Tally), 128);
    add(format::lapses, sizeof(format::Lapse), 80);
    add(format::window_spans, sizeof(format::WindowSpan), scaled(1024));
    add(format::window_accesses, sizeof(format::WindowAccess), scaled(2048));
    add(format::stack, sizeof(char), 4096);
    add(format::times, sizeof(format::TimeSpent), 256);
    add(format::late_stacks, sizeof(char), 16384);
    add(format::threads, sizeof(format::Thread), scaled(128));
    add(format::awaited, sizeof(std::uint64_t), scaled(12288));
    add(format::paths, sizeof(format::Path), scaled(32768));
    add(format::places, sizeof(format::Place), scaled(8192));
    add(format::modules, sizeof(format::Module), 256);
    add(format::strings, sizeof(char), scaled(128 * std::size_t{1024}));
    add(format::opening, sizeof(format::OpeningStep), scaled(is_thorough ? 32768 : 4096));
    add(format::stores, sizeof(format::Store), scaled(384));
    add(format::regions, sizeof(format::Region), scaled(576));
    add(format::lone_opens, sizeof(format::LoneOpen), scaled(256));
    add(format::checkpoints, sizeof(format::Checkpoint), scaled(2048));
    add(format::archive, sizeof(format::Record), scaled(32768));
    add(format::ring, sizeof(format::Record), std::bit_floor(scaled(16384)));
    add(format::journal, sizeof(format::JournalEntry), sections[format::ring].capacity);
    for (const format::Section section : {format::opening, format::checkpoints, format::archive, format::ring}) {
        sections[section].is_history = 1;
    }
    return size;
}

format::Header& new_header(std::span<std::byte> zeroed, std::size_t budget, bool is_thorough) {
    auto* header = new (zeroed.data()) format::Header;
    header->version = format::version;
    header->header_size = sizeof(format::Header);
    header->size = lay_out(header->sections, budget, is_thorough);
    return *header;
}

}  // namespace

std::size_t log_size(std::size_t budget, bool is_thorough) {
    Sections sections;
    return lay_out(sections, budget, is_thorough);
}

Recorder::Tables::Tables(format::Header& of)
    : header(of),
      ring(of),
      handles(of, format::handles),
      threads(of),
      scopes(of),
      incidents(of),
      mistakes(of),
      paths(of),
      regions(of, ring, scopes) {}

Recorder::Recorder(std::span<std::byte> zeroed, std::size_t budget, bool is_thorough)
    : tables_(new_header(zeroed, budget, is_thorough)) {}

}  // namespace rollcall
