// Reads a CPython interpreter's state without the GIL, without calling into it and without changing it.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/python/layout.h"
#include "common/python/line_table.h"
#include "common/python/message.h"
#include "common/python/objects.h"
#include "format/hash.h"

namespace rollcall::python {

// A `Memory` has `bool read(Address, void* into, std::size_t) const`. This one is for the calling thread's own
// frames, which cannot change under it. The watchdog supplies one that reads another process.
struct OwnMemory {
    static bool read(Address from, void* into, std::size_t size) {
        std::memcpy(into, reinterpret_cast<const void*>(from), size);
        return true;
    }
};

struct Frame {
    Address code = 0;
    Address instruction = 0;
    // Differs between two code objects that had the same address at different times.
    std::uint64_t identity = 0;
};

struct Location {
    std::string file;
    std::string function;
    // 0 for an instruction that belongs to no line.
    int line = 0;
    Columns columns;
};

struct Exception {
    std::string type;
    std::string message;
    Location raised_at;
};

// Keeps a reference to the layout. Every function accepts a thread state of 0.
template <class Memory>
class Interpreter {
  public:
    Interpreter(const Layout& layout, Memory memory) : layout_(layout), objects_(layout, memory) {}

    // Calls `visit(const Frame&)` from the innermost frame outwards until it returns false.
    template <class Visit>
    void walk(Address thread_state, Visit visit) const {
        walk(thread_state, visit, [](Address) {});
    }

    // Also calls `entered_at(Address)` after the frames that one call from C is running, with that call's place on
    // the C stack. Where frames are objects that place is not known, and it is never called.
    template <class Visit, class EnteredAt>
    void walk(Address thread_state, Visit visit, EnteredAt entered_at) const {
        if (layout_.frames_are_objects()) [[unlikely]]
            return walk_objects(thread_state, visit);
        Address holder = layout_.thread.c_frame != 0 ? load(thread_state, layout_.thread.c_frame) : thread_state;
        Address frame = load(holder, layout_.thread.frame);
        Address milestone = 0;
        for (int depth = 0; frame != 0 && depth < max_chain; ++depth, frame = load(frame, layout_.frame.previous)) {
            // A torn read can close a loop, and visiting it up to `max_chain` would be slow (Brent's method).
            if (frame == milestone) return;
            if ((depth & (depth - 1)) == 0) milestone = frame;

            // Frames that mark an entry from C have no code, and most of their fields are uninitialised.
            const auto owner = load<std::uint8_t>(frame, layout_.frame.owner);
            if (owner >= owned_by_interpreter) {
                entered_at(frame);
                continue;
            }

            const Address code = code_of(frame);
            if (code == 0) return;
            const Address instruction = instruction_of(frame, code);
            // Python hides a frame until its prologue has run. The trampoline under `__init__` is all prologue.
            const bool shown = owner == owned_by_generator ||
                               unit_of(code, instruction) >= load<std::int32_t>(code, layout_.code.first_traceable);
            if (shown && !visit(Frame{code, instruction, identity_of(code)})) return;
            if (layout_.frame.is_entry != 0 && load<std::uint8_t>(frame, layout_.frame.is_entry) != 0) {
                entered_at(std::exchange(holder, load(holder, previous_c_frame)));
            }
        }
    }

    // A hash of where the innermost frames are, hidden ones included. It takes half the time of a walk.
    [[nodiscard]] std::uint64_t fingerprint(Address thread_state, std::size_t most) const {
        std::uint64_t hash = 0;
        const auto add = [&hash](Address instruction, std::uint64_t identity)
                             __attribute__((always_inline)) { hash = mix(hash, instruction + identity); };
        if (layout_.frames_are_objects()) [[unlikely]] {
            walk_objects(thread_state,
                         [&](const Frame& frame) { return add(frame.instruction, frame.identity), --most > 0; });
            return hash;
        }
        const Address holder = layout_.thread.c_frame != 0 ? load(thread_state, layout_.thread.c_frame) : thread_state;
        for (Address frame = load(holder, layout_.thread.frame); frame != 0 && most > 0; --most) {
            const bool has_code = load<std::uint8_t>(frame, layout_.frame.owner) < owned_by_interpreter;
            if (const Address code = has_code ? code_of(frame) : 0) add(instruction_of(frame, code), identity_of(code));
            frame = load(frame, layout_.frame.previous);
        }
        return hash;
    }

    // Nothing if the code object cannot be read or, going by a non-zero `identity`, has been replaced.
    [[nodiscard]] std::optional<Location> locate(const Frame& frame) const {
        if (frame.identity != 0 && frame.identity != identity_of(frame.code)) return {};
        return locate_unit(frame.code, unit_of(frame.code, frame.instruction));
    }

    // The exception that the thread is handling or propagating. `is_library(std::string_view file)` marks frames
    // that `raised_at` should pass over.
    template <class IsLibrary>
    [[nodiscard]] std::optional<Exception> exception(Address thread_state, IsLibrary is_library) const {
        Raised raised = propagating(thread_state);
        if (raised.type == 0) raised = handled(thread_state);
        return describe(raised, thread_state, is_library);
    }

    // The exception among the arguments of the audit event `sys.excepthook`: (hook, type, value, traceback).
    template <class IsLibrary>
    [[nodiscard]] std::optional<Exception> uncaught(Address arguments, IsLibrary is_library) const {
        const std::vector<Address> items = objects_.items(arguments, 4);
        return items.size() == 4 ? describe({items[1], items[2], items[3]}, 0, is_library) : std::nullopt;
    }

    // CPython keeps one flag for the whole interpreter, so the collection may be another thread's.
    [[nodiscard]] bool collecting_garbage(Address thread_state) const {
        return load<std::int32_t>(load(thread_state, layout_.thread.interpreter), layout_.gc_running) != 0;
    }

  private:
    struct Raised {
        Address type = 0;
        Address value = 0;
        Address traceback = 0;
    };

    static constexpr std::uint8_t owned_by_generator = 1;
    static constexpr std::uint8_t owned_by_interpreter = 3;

    // A list that changes while another process reads it can seem endless, and a length can be any number.
    static constexpr int max_chain = 1 << 14;
    static constexpr std::size_t max_name_points = 4096;
    static constexpr std::size_t max_line_table_bytes = 1 << 22;

    template <class T = Address>
    [[nodiscard, gnu::always_inline]] T load(Address base, std::ptrdiff_t offset) const {
        return objects_.template load<T>(base, offset);
    }

    // An instruction is given the address that it would have if the bytecode followed its code object.
    template <class Visit>
    void walk_objects(Address thread_state, Visit visit) const {
        Address frame = load(thread_state, layout_.thread.frame);
        Address milestone = 0;
        for (int depth = 0; frame != 0 && frame != milestone && depth < max_chain; ++depth) {
            if ((depth & (depth - 1)) == 0) milestone = frame;
            const Address code = code_of(frame);
            const std::int64_t last = load<std::int32_t>(frame, layout_.frame.instruction);
            const Address instruction = code + layout_.code.bytecode + last * layout_.frame.lasti_bytes;
            if (code == 0 || !visit(Frame{code, instruction, identity_of(code)})) return;
            frame = load(frame, layout_.frame.previous);
        }
    }

    // From 3.14 the low bits of the pointer say how the reference is counted.
    [[nodiscard, gnu::always_inline]] Address code_of(Address frame) const {
        return load(frame, layout_.frame.code) & ~Address{3};
    }

    // In 3.14t each thread runs its own copy of the bytecode. The answer points into the original, so that a call
    // site is the same in every thread and outlives the copy.
    [[nodiscard, gnu::always_inline]] Address instruction_of(Address frame, Address code) const {
        const Address instruction = load(frame, layout_.frame.instruction);
        if (layout_.frame.copy_index == 0) return instruction;
        const std::ptrdiff_t index = load<std::int32_t>(frame, layout_.frame.copy_index);
        if (index == 0) return instruction;
        // The array's first word is its length.
        const Address copy = load(load(code, layout_.code.copies), (index + 1) * std::ptrdiff_t{sizeof(Address)});
        return instruction - copy + code + layout_.code.bytecode;
    }

    [[nodiscard, gnu::always_inline]] std::int64_t unit_of(Address code, Address instruction) const {
        return static_cast<std::int64_t>(instruction - code - layout_.code.bytecode) / code_unit_bytes;
    }

    [[nodiscard, gnu::always_inline]] std::uint64_t identity_of(Address code) const {
        const std::uint64_t numbers = std::uint64_t{load<std::uint32_t>(code, layout_.code.first_line)} << 32 |
                                      load<std::uint32_t>(code, layout_.code.serial);
        constexpr std::uint64_t scramble = 0x9E3779B97F4A7C15;
        return (numbers * scramble) ^ load(code, layout_.code.file) ^ std::rotl(load(code, layout_.code.name), 21) ^
               std::rotl(load(code, layout_.code.line_table), 42);
    }

    [[nodiscard]] std::optional<Location> locate_unit(Address code, std::int64_t unit) const {
        if (!objects_.is(code, "code")) return {};
        auto file = objects_.str(load(code, layout_.code.file), max_name_points);
        auto function = objects_.str(load(code, layout_.code.name), max_name_points);
        const auto table = objects_.bytes(load(code, layout_.code.line_table), max_line_table_bytes);
        if (!file || !function || !table) return {};
        const Position position =
            position_at(layout_.lines, *table, load<std::int32_t>(code, layout_.code.first_line), unit)
                .value_or(Position{});
        return Location{std::move(*file), std::move(*function), position.line, position.columns};
    }

    [[nodiscard]] std::optional<Location> locate_entry(Address entry) const {
        const Address object = objects_.field(entry, body::traceback_frame);
        const Address frame = layout_.frames_are_objects() ? object : objects_.field(object, body::frame_object_frame);
        const auto offset = objects_.template field<std::int32_t>(entry, body::traceback_instruction);
        auto location = locate_unit(code_of(frame), offset / code_unit_bytes);
        // Usually -1, for "work it out". A line that is given wins: generated code points to its source this way.
        const auto line = objects_.template field<std::int32_t>(entry, body::traceback_line);
        if (location && line > 0) location->line = line;
        return location;
    }

    // Outermost first.
    [[nodiscard]] std::vector<Address> entries_of(Address traceback) const {
        std::vector<Address> entries;
        if (!objects_.is(traceback, "traceback")) return entries;
        const Address type = objects_.type_of(traceback);
        for (int depth = 0; traceback != 0 && objects_.type_of(traceback) == type && depth < max_chain; ++depth) {
            entries.push_back(traceback);
            traceback = objects_.field(traceback, body::traceback_next);
        }
        return entries;
    }

    template <class IsLibrary>
    [[nodiscard]] std::optional<Exception> describe(Raised raised, Address thread_state, IsLibrary is_library) const {
        if (!objects_.has_flag(raised.type, TypeFlag::exception)) return {};

        std::optional<Location> origin;
        const auto look_further = [&](std::optional<Location> location) {
            if (!location) return true;
            const bool in_library = is_library(std::string_view(location->file));
            if (!origin || !in_library) origin = std::move(location);
            return in_library;
        };
        std::vector<Address> entries = entries_of(raised.traceback);
        // An exception has no traceback until it leaves the C function that raised it.
        if (entries.empty()) walk(thread_state, [&](const Frame& frame) { return look_further(locate(frame)); });
        while (!entries.empty() && look_further(locate_entry(entries.back()))) entries.pop_back();

        return Exception{objects_.name_of(raised.type), message_of(objects_, raised.value),
                         origin.value_or(Location{})};
    }

    [[nodiscard]] Raised from_instance(Address value) const {
        if (!objects_.is(value, TypeFlag::exception)) return {};
        return {objects_.type_of(value), value, objects_.late_field(value, body::exception_traceback)};
    }

    [[nodiscard]] Raised propagating(Address thread_state) const {
        const Address value = load(thread_state, layout_.thread.raised);
        if (layout_.thread.raised_type == 0) return from_instance(value);
        return {load(thread_state, layout_.thread.raised_type), value,
                load(thread_state, layout_.thread.raised_traceback)};
    }

    // Each running generator pushes an item, whose value is null or None unless it handles something.
    [[nodiscard]] Raised handled(Address thread_state) const {
        Address item = load(thread_state, layout_.thread.handled);
        for (int depth = 0; item != 0 && depth < max_chain; ++depth, item = load(item, layout_.handled.previous)) {
            if (const Raised raised = from_instance(load(item, layout_.handled.value)); raised.type != 0) return raised;
        }
        return {};
    }

    const Layout& layout_;
    Objects<Memory> objects_;
};

}  // namespace rollcall::python
