// Checks a layout against the table of offsets that opens `_PyRuntime` in CPython 3.13 and 3.14.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "common/python/layout.h"

namespace rollcall::python {

class DebugOffsets {
  public:
    // Nothing unless `runtime` starts with the table of a version whose table is known.
    static std::optional<DebugOffsets> at(const void* runtime, std::uint32_t version) {
        const std::uint32_t series = series_of(version);
        if (runtime == nullptr || (series != 0x030D && series != 0x030E)) return {};
        const auto* words = static_cast<const std::uint64_t*>(runtime);
        if (std::memcmp(words, "xdebugpy", sizeof *words) != 0 || words[1] != version) return {};
        return DebugOffsets(words, series == 0x030D ? sections_3_13 : sections_3_14);
    }

    [[nodiscard]] bool free_threaded() const { return words_[2] != 0; }

    // Where `_PyRuntime` keeps the state of the thread that is shutting the interpreter down.
    [[nodiscard]] std::uint64_t finalizing_thread() const { return words_[4]; }

    // `layout` with the collector's flag where this build has it, or nothing if anything else has moved: the table
    // leaves out some fields that rollcall reads, and those could have moved too.
    [[nodiscard]] std::optional<Layout> confirm(Layout layout) const {
        const std::uint64_t gc_running = words_[at_.interpreter_gc] + words_[at_.gc + 1];
        constexpr int interpreter_size = 6;
        if (!agrees_with(layout) || gc_running >= words_[interpreter_size] || gc_running > UINT16_MAX) return {};
        layout.gc_running = static_cast<Offset>(gc_running);
        return layout;
    }

  private:
    // Indices of words. A section starts with the size of its structure.
    struct Sections {
        int interpreter_gc, thread, frame, code, object, type, tuple, str, gc;
    };
    static constexpr Sections sections_3_13{10, 19, 28, 34, 44, 46, 50, 67, 71};
    static constexpr Sections sections_3_14{11, 22, 31, 39, 50, 52, 56, 77, 81};

    DebugOffsets(const std::uint64_t* words, const Sections& sections) : words_(words), at_(sections) {}

    [[nodiscard]] bool agrees_with(const Layout& layout) const {
        const int header = layout.object_header;
        // `exc_info` is not listed, but `thread_id` is, four words after it.
        const int thread_id = layout.thread.handled + 32;
        const struct {
            int word, expected;
        } checks[] = {
            {at_.thread + 3, layout.thread.interpreter},
            {at_.thread + 4, layout.thread.frame},
            {at_.thread + 5, thread_id},
            {at_.frame + 1, layout.frame.previous},
            {at_.frame + 2, layout.frame.code},
            {at_.frame + 3, layout.frame.instruction},
            {at_.frame + 5, layout.frame.owner},
            {at_.code + 1, layout.code.file},
            {at_.code + 2, layout.code.name},
            {at_.code + 4, layout.code.line_table},
            {at_.code + 5, layout.code.first_line},
            {at_.code + 9, layout.code.bytecode},
            {at_.object, header},
            {at_.type + 1, header + body::type_name},
            {at_.type + 3, header + body::type_flags},
            {at_.tuple + 1, layout.tuple_items},
            {at_.str + 1, header + body::str_state},
            {at_.str + 3, layout.str.ascii_data},
        };
        for (const auto& [word, expected] : checks) {
            if (words_[word] != static_cast<std::uint64_t>(expected)) return false;
        }
        return layout.code.copies == 0 ||
               (words_[at_.frame + 7] == layout.frame.copy_index && words_[at_.code + 10] == layout.code.copies);
    }

    const std::uint64_t* words_;
    Sections at_;
};

}  // namespace rollcall::python
