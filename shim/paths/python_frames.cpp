// Walks the interpreter's frames, and decodes each instruction's line once.
#include "paths/python_frames.h"

#include <dlfcn.h>
#include <link.h>

namespace rollcall {
namespace {

constexpr std::size_t most_python_frames = 128;

std::uint64_t key_of(const python::Frame& frame) { return mix(frame.instruction, frame.identity); }

bool is_in_evaluator(std::uintptr_t address) {
    static const auto start = reinterpret_cast<std::uintptr_t>(python::detail::symbol("_PyEval_EvalFrameDefault"));
    static const std::size_t size = [] {
        Dl_info module{};
        void* symbol = nullptr;
        dladdr1(reinterpret_cast<void*>(start), &module, &symbol, RTLD_DL_SYMENT);
        return symbol != nullptr ? static_cast<const ElfW(Sym)*>(symbol)->st_size : 0;
    }();
    return address - start < size;
}

// Before 3.11 a frame does not say where it is on the C stack, but each has a call of the evaluator to itself. If those
// do not add up, as when the compiler has moved rare parts of that function away, the frames are kept together.
void place_by_evaluator(std::vector<PlacedFrame>& frames, std::span<const InterpreterCall> calls) {
    std::vector<std::uintptr_t> evaluations;
    for (const InterpreterCall& call : calls) {
        if (is_in_evaluator(call.return_address)) evaluations.push_back(call.stack);
    }
    for (std::size_t at = 0; at < frames.size(); ++at) {
        frames[at].stack = evaluations.size() == frames.size() ? evaluations[at] : calls.front().stack;
    }
}

}  // namespace

PythonFrames::PythonFrames(Recorder& recorder)
    : recorder_(recorder),
      host_(python::find_host()),
      interpreter_(host_.layout, {}),
      places_(recorder.header().sections[format::places].capacity) {
    static_assert(sizeof(python::Layout) <= sizeof(format::Header::python_layout));
    if (known()) std::memcpy(recorder.header().python_layout.data(), &host_.layout, sizeof(python::Layout));
}

std::uint64_t PythonFrames::hash(python::Address thread_state) const {
    // Each frame that is shown may have one beside it that marks an entry from C, and one that is hidden.
    return interpreter_.fingerprint(thread_state, 3 * (most_python_frames + 1));
}

std::vector<PlacedFrame> PythonFrames::frames(python::Address thread_state, std::span<const InterpreterCall> calls) {
    std::vector<PlacedFrame> frames;
    std::size_t placed = 0;
    interpreter_.walk(
        thread_state,
        [&](const python::Frame& frame) {
            const bool fits = frames.size() < most_python_frames;
            frames.push_back({fits ? place_of(frame) : format::PlaceIndex::gap, 0});
            return fits;
        },
        [&](python::Address stack) {
            for (; placed < frames.size(); ++placed) frames[placed].stack = stack;
        });
    // Where these belong is not known, since the walk was cut short.
    for (; placed < frames.size(); ++placed) frames[placed].stack = UINTPTR_MAX;
    if (host_.layout.frames_are_objects() && !calls.empty()) place_by_evaluator(frames, calls);
    return frames;
}

format::PlaceIndex PythonFrames::add(const Held& held, const python::Location& location) {
    if (location.file.empty()) return format::PlaceIndex::gap;
    return held->paths.add(format::Place{.file = held->paths.add(location.file),
                                         .function = held->paths.add(location.function),
                                         .line = static_cast<std::uint32_t>(location.line),
                                         .first_column = location.columns.first,
                                         .end_column = location.columns.end});
}

format::PlaceIndex PythonFrames::place_of(const python::Frame& frame) {
    if (const Held held = recorder_.hold(); const format::PlaceIndex* known = places_.find(key_of(frame)))
        return *known;
    const python::Location location = interpreter_.locate(frame).value_or(python::Location{});
    const Held held = recorder_.hold();
    const format::PlaceIndex place = add(held, location);
    if (places_.full()) places_.clear();
    places_.insert(key_of(frame), place);
    return place;
}

}  // namespace rollcall
