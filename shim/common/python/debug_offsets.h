// Checks a layout against the table of offsets that opens `_PyRuntime` from CPython 3.13.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "common/python/layout.h"

namespace rollcall::python {

class DebugOffsets {
  public:
    // Nothing unless `runtime` starts with this version's table.
    static std::optional<DebugOffsets> at(const void* runtime, std::uint32_t version) {
        if (runtime == nullptr || series_of(version) < 0x030D) return {};
        const auto* words = static_cast<const std::uint64_t*>(runtime);
        if (std::memcmp(words, "xdebugpy", sizeof *words) != 0 || words[1] != version) return {};
        return DebugOffsets(words);
    }

    [[nodiscard]] bool free_threaded() const { return words_[2] != 0; }

    // Where `_PyRuntime` keeps the state of the thread that is shutting the interpreter down.
    [[nodiscard]] std::uint64_t finalizing_thread() const { return words_[4]; }

    // `layout` with the collector's flag where this build has it, or nothing if anything else has moved: the table
    // leaves out some fields that rollcall reads, and those could have moved too.
    [[nodiscard]] std::optional<Layout> confirm(Layout layout) const {
        const std::uint64_t gc_running = words_[layout.table.interpreter_gc] + words_[layout.table.gc + 1];
        constexpr int interpreter_size = 6;
        if (!agrees_with(layout) || gc_running >= words_[interpreter_size] || gc_running > UINT16_MAX) return {};
        layout.gc_running = static_cast<Offset>(gc_running);
        return layout;
    }

  private:
    explicit DebugOffsets(const std::uint64_t* words) : words_(words) {}

    [[nodiscard]] bool agrees_with(const Layout& layout) const {
        const Layout::Table& at = layout.table;
        const int header = layout.object_header;
        // `exc_info` is not listed, but `thread_id` is, four words after it.
        const int thread_id = layout.thread.handled + 32;
        const struct {
            int word, expected;
        } checks[] = {
            {at.thread + 3, layout.thread.interpreter},
            {at.thread + 4, layout.thread.frame},
            {at.thread_id, thread_id},
            {at.frame + 1, layout.frame.previous},
            {at.frame + 2, layout.frame.code},
            {at.frame + 3, layout.frame.instruction},
            {at.frame + 5, layout.frame.owner},
            {at.code + 1, layout.code.file},
            {at.code + 2, layout.code.name},
            {at.code + 4, layout.code.line_table},
            {at.code + 5, layout.code.first_line},
            {at.code + 9, layout.code.bytecode},
            {at.object, header},
            {at.type + 1, header + body::type_name},
            {at.type + 3, header + body::type_flags},
            {at.tuple + 1, layout.tuple_items},
            {at.str + 1, header + body::str_state},
            {at.str + 3, layout.str.ascii_data},
        };
        for (const auto& [word, expected] : checks) {
            if (words_[word] != static_cast<std::uint64_t>(expected)) return false;
        }
        return layout.code.copies == 0 ||
               (words_[at.frame + 7] == layout.frame.copy_index && words_[at.code + 10] == layout.code.copies);
    }

    const std::uint64_t* words_;
};

}  // namespace rollcall::python
