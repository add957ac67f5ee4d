// Divides a memory budget among the log's sections.
#include "recorder/recorder.h"

#include <bit>
#include <new>

#include "format/settings.h"

namespace rollcall {
namespace {

// Fills in the sections and returns the size of the whole.
std::size_t lay_out(std::array<format::Extent, format::section_count>& sections, std::size_t budget) {
    const auto scaled = [budget](std::size_t at_default) { return at_default * budget / format::default_memory; };
    sections[format::scopes].capacity = scaled(4096);
    sections[format::retired].capacity = 128;
    sections[format::member_runs].capacity = scaled(4096);
    sections[format::channels].capacity = scaled(4096);
    sections[format::handles].capacity = scaled(8192);
    sections[format::incidents].capacity = 96;
    sections[format::sites].capacity = std::min<std::size_t>(scaled(4096), UINT16_MAX);
    sections[format::strings].capacity = scaled(128 * std::size_t{1024});
    sections[format::stack].capacity = 4096;
    sections[format::threads].capacity = std::min<std::size_t>(scaled(128), UINT8_MAX);
    sections[format::checkpoints].capacity = scaled(2048);
    sections[format::archive].capacity = scaled(32768);
    sections[format::ring].capacity = std::bit_floor(scaled(16384));
    std::size_t size = sizeof(format::Header);
    for (std::size_t section = 0; section < sections.size(); ++section) {
        sections[section].offset = (size + 63) / 64 * 64;
        size = sections[section].offset + sections[section].capacity * format::element_size[section];
    }
    return size;
}

format::Header& new_header(std::span<std::byte> zeroed, std::size_t budget) {
    auto* header = new (zeroed.data()) format::Header;
    header->version = format::version;
    header->size = lay_out(header->sections, budget);
    // Site 0 and string 0 stand for "unknown".
    header->sections[format::sites].used = 1;
    header->sections[format::strings].used = 1;
    return *header;
}

}  // namespace

std::size_t log_size(std::size_t budget) {
    std::array<format::Extent, format::section_count> sections;
    return lay_out(sections, budget);
}

Recorder::Recorder(std::span<std::byte> zeroed, std::size_t budget)
    : header(new_header(zeroed, budget)),
      ring(header),
      scopes(header),
      handles(header, format::handles),
      threads(header, format::threads),
      incidents(header) {}

format::Thread* Recorder::add_thread(std::int32_t tid) {
    format::Thread* thread = threads.take();
    if (thread == nullptr) return nullptr;
    thread->tid = tid;
    return thread;
}

void Recorder::remove_thread(format::Thread& thread) {
    thread.tid = 0;
    thread.depth = 0;
    thread.polling = 0;
    thread.python_state = 0;
    format::publish(thread.progress, thread.progress + 1);
    threads.give_back(thread);
}

}  // namespace rollcall
