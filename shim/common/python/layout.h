// Where CPython keeps what rollcall reads, for each supported version.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>

namespace rollcall::python {

using Address = std::uintptr_t;
using Offset = std::uint16_t;

// How a code object's table of lines is encoded.
enum class LineTable : std::uint8_t { locations, ranges, increments };

// Byte offsets on x86-64. The comments give CPython's names. A field marked optional is 0 where CPython has none.
// tests/python/offsets.c prints a version's from its headers.
struct Layout {
    std::uint32_t version = 0;

    // sizeof(PyObject). Structures that differ in nothing else are described by `body`, below.
    Offset object_header = 0;
    Offset tuple_items = 0;  // ob_item
    Offset gc_running = 0;   // PyInterpreterState.gc.collecting
    Offset finalizing = 0;   // _PyRuntimeState._finalizing, where there is no table of offsets
    bool tagged_ints = false;
    bool exception_notes = true;  // without `notes`, an exception's later fields lie a word before `body`'s offsets
    LineTable lines = LineTable::locations;

    struct Thread {
        Offset interpreter = 0;       // interp
        Offset c_frame = 0;           // cframe, optional
        Offset frame = 0;             // current_frame, inside the cframe if there is one
        Offset handled = 0;           // exc_info
        Offset raised = 0;            // current_exception or curexc_value
        Offset raised_type = 0;       // curexc_type, optional
        Offset raised_traceback = 0;  // curexc_traceback, optional
    } thread;

    // _PyErr_StackItem
    struct Handled {
        Offset value = 0;     // exc_value
        Offset previous = 8;  // previous_item
    } handled;

    // Before 3.11 a frame is an object, and each has a call of the evaluator to itself.
    struct InterpreterFrame {
        Offset code = 0;  // f_executable or f_code
        Offset previous = 0;
        Offset instruction = 0;  // instr_ptr, prev_instr or f_lasti
        Offset lasti_bytes = 0;  // what f_lasti counts in, optional
        Offset owner = 0;        // optional
        Offset copy_index = 0;   // tlbc_index, optional
        Offset is_entry = 0;     // optional; later versions put a frame without code under an evaluation's first
    } frame;

    struct Code {
        Offset file = 0;             // co_filename
        Offset name = 0;             // co_name
        Offset line_table = 0;       // co_linetable or co_lnotab
        Offset first_line = 0;       // co_firstlineno
        Offset serial = 0;           // co_version; before 3.12, ob_size or co_code stands in
        Offset first_traceable = 0;  // _co_firsttraceable, optional
        Offset bytecode = 0;         // co_code_adaptive; before 3.11, the size of the object
        Offset copies = 0;           // co_tlbc, optional
    } code;

    struct Str {
        Offset ascii_data = 0;  // sizeof(PyASCIIObject)
        Offset other_data = 0;  // sizeof(PyCompactUnicodeObject)
        std::uint8_t kind_bit = 0;
    } str;

    // Indices of words in `_Py_DebugOffsets`, from 3.13. A section starts with the size of its structure.
    struct Table {
        std::uint8_t interpreter_gc = 0, thread = 0, thread_id = 0, frame = 0, code = 0, object = 0, type = 0,
                     tuple = 0, str = 0, gc = 0;
    } table;

    [[nodiscard]] constexpr bool frames_are_objects() const { return frame.lasti_bytes != 0; }
};

// The log carries a copy, for readers in other processes.
static_assert(std::is_trivially_copyable_v<Layout> && sizeof(Layout) <= 192);

// Offsets from the end of the object header that all supported versions share.
namespace body {
inline constexpr int type = -8;
inline constexpr int size = 0;  // ob_size, a str's length or an int's lv_tag
inline constexpr int int_digits = 8;
inline constexpr int bytes_data = 16;
inline constexpr int str_state = 16;
inline constexpr int type_name = 8;
inline constexpr int type_instance_size = 16;
inline constexpr int type_flags = 152;
inline constexpr int type_base = 240;
inline constexpr int exception_args = 8;
inline constexpr int exception_traceback = 24;
inline constexpr int os_error_number = 56;
inline constexpr int os_error_text = 64;
inline constexpr int os_error_file = 72;
inline constexpr int traceback_next = 0;
inline constexpr int traceback_frame = 8;
inline constexpr int traceback_instruction = 16;
inline constexpr int traceback_line = 20;
inline constexpr int frame_object_frame = 8;
}  // namespace body

// _PyCFrame.previous in 3.11.
inline constexpr int previous_c_frame = 16;

// 0x030C for any 3.12.
constexpr std::uint32_t series_of(std::uint32_t version) { return version >> 16; }

namespace detail {

inline constexpr Layout python_3_9{
    .object_header = 16,
    .tuple_items = 24,
    .gc_running = 816,
    .finalizing = 16,
    .tagged_ints = false,
    .exception_notes = false,
    .lines = LineTable::increments,
    .thread =
        {.interpreter = 16, .frame = 24, .handled = 144, .raised = 96, .raised_type = 88, .raised_traceback = 104},
    .handled = {.value = 8, .previous = 24},
    .frame = {.code = 32, .previous = 24, .instruction = 104, .lasti_bytes = 1},
    .code = {.file = 104, .name = 112, .line_table = 120, .first_line = 40, .serial = 48, .bytecode = 176},
    .str = {.ascii_data = 48, .other_data = 72, .kind_bit = 2},
};

inline constexpr Layout python_3_10{
    .object_header = 16,
    .tuple_items = 24,
    .gc_running = 816,
    .finalizing = 16,
    .tagged_ints = false,
    .exception_notes = false,
    .lines = LineTable::ranges,
    .thread = python_3_9.thread,
    .handled = python_3_9.handled,
    .frame = {.code = 32, .previous = 24, .instruction = 96, .lasti_bytes = 2},
    .code = python_3_9.code,
    .str = python_3_9.str,
};

inline constexpr Layout python_3_11{
    .object_header = 16,
    .tuple_items = 24,
    .gc_running = 848,
    .finalizing = 24,
    .tagged_ints = false,
    .thread = {.interpreter = 16,
               .c_frame = 56,
               .frame = 8,
               .handled = 120,
               .raised = 104,
               .raised_type = 96,
               .raised_traceback = 112},
    .frame = {.code = 32, .previous = 48, .instruction = 56, .owner = 69, .is_entry = 68},
    .code = {.file = 112,
             .name = 120,
             .line_table = 136,
             .first_line = 72,
             .serial = 16,
             .first_traceable = 168,
             .bytecode = 184},
    .str = {.ascii_data = 48, .other_data = 72, .kind_bit = 2},
};

inline constexpr Layout python_3_12{
    .object_header = 16,
    .tuple_items = 24,
    .gc_running = 312,
    .finalizing = 24,
    .tagged_ints = true,
    .thread = {.interpreter = 16, .c_frame = 56, .frame = 0, .handled = 104, .raised = 96},
    .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 70},
    .code = {.file = 112,
             .name = 120,
             .line_table = 136,
             .first_line = 68,
             .serial = 92,
             .first_traceable = 176,
             .bytecode = 192},
    .str = {.ascii_data = 40, .other_data = 56, .kind_bit = 2},
};

inline constexpr Layout python_3_13{
    .object_header = 16,
    .tuple_items = 24,
    .gc_running = 7600,
    .tagged_ints = true,
    .thread = {.interpreter = 16, .frame = 72, .handled = 120, .raised = 112},
    .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 70},
    .code = {.file = 112,
             .name = 120,
             .line_table = 136,
             .first_line = 68,
             .serial = 92,
             .first_traceable = 184,
             .bytecode = 200},
    .str = {.ascii_data = 40, .other_data = 56, .kind_bit = 2},
    .table = {10, 19, 24, 28, 34, 44, 46, 50, 67, 71},
};

inline constexpr Layout python_3_13t{
    .object_header = 32,
    .tuple_items = 40,
    .gc_running = 7600,
    .tagged_ints = true,
    .thread = python_3_13.thread,
    .frame = python_3_13.frame,
    .code = {.file = 128,
             .name = 136,
             .line_table = 152,
             .first_line = 84,
             .serial = 108,
             .first_traceable = 200,
             .bytecode = 216},
    .str = {.ascii_data = 56, .other_data = 72, .kind_bit = 2},
    .table = python_3_13.table,
};

inline constexpr Layout python_3_14{
    .object_header = 16,
    .tuple_items = 32,
    .gc_running = 7600,
    .tagged_ints = true,
    .thread = python_3_13.thread,
    .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 74},
    .code = {.file = 112,
             .name = 120,
             .line_table = 136,
             .first_line = 68,
             .serial = 92,
             .first_traceable = 192,
             .bytecode = 208},
    .str = python_3_13.str,
    .table = {11, 22, 27, 31, 39, 50, 52, 56, 77, 81},
};

inline constexpr Layout python_3_14t{
    .object_header = 32,
    .tuple_items = 48,
    .gc_running = 7600,
    .tagged_ints = true,
    .thread = python_3_13.thread,
    .frame = {.code = 0, .previous = 8, .instruction = 56, .owner = 78, .copy_index = 72},
    .code = {.file = 128,
             .name = 136,
             .line_table = 152,
             .first_line = 84,
             .serial = 108,
             .first_traceable = 208,
             .bytecode = 232,
             .copies = 224},
    .str = {.ascii_data = 56, .other_data = 72, .kind_bit = 8},
    .table = python_3_14.table,
};

inline constexpr Layout python_3_15{
    .object_header = 16,
    .tuple_items = 32,
    .gc_running = 7512,
    .tagged_ints = true,
    .thread = {.interpreter = 16, .frame = 72, .handled = 144, .raised = 136},
    .frame = python_3_14.frame,
    .code = python_3_14.code,
    .str = python_3_14.str,
    .table = {11, 22, 30, 39, 47, 58, 60, 68, 89, 94},
};

inline constexpr Layout python_3_15t{
    .object_header = 32,
    .tuple_items = 48,
    .gc_running = 7512,
    .tagged_ints = true,
    .thread = python_3_15.thread,
    .frame = python_3_14t.frame,
    .code = python_3_14t.code,
    .str = python_3_14t.str,
    .table = python_3_15.table,
};

struct Build {
    std::uint32_t series;
    bool free_threaded;
    Layout layout;
};

// Oldest first.
inline constexpr Build builds[] = {
    {0x0309, false, python_3_9},  {0x030A, false, python_3_10}, {0x030B, false, python_3_11},
    {0x030C, false, python_3_12}, {0x030D, false, python_3_13}, {0x030D, true, python_3_13t},
    {0x030E, false, python_3_14}, {0x030E, true, python_3_14t}, {0x030F, false, python_3_15},
    {0x030F, true, python_3_15t},
};

}  // namespace detail

// "3.9 to 3.15"
inline std::string known_versions() {
    const auto name = [](const detail::Build& build) { return "3." + std::to_string(build.series & 0xFF); };
    return name(*std::begin(detail::builds)) + " to " + name(*std::rbegin(detail::builds));
}

// `version` is the value of `Py_Version`. Nothing for an unknown version.
inline std::optional<Layout> layout_for(std::uint32_t version, bool free_threaded) {
    // Structures keep moving through the alphas and betas.
    constexpr std::uint32_t release_candidate = 0xC0;
    if ((version & 0xFF) < release_candidate) return {};

    for (const detail::Build& build : detail::builds) {
        if (build.series != series_of(version) || build.free_threaded != free_threaded) continue;
        Layout layout = build.layout;
        layout.version = version;
        return layout;
    }
    return {};
}

}  // namespace rollcall::python
