// Walks the interpreter's frames, and decodes each instruction's line once.
#include "paths/python_frames.h"

namespace rollcall {
namespace {

constexpr std::size_t most_python_frames = 128;

std::uint64_t key_of(const python::Frame& frame) { return mix(frame.instruction, frame.identity); }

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
    std::uint64_t hash = 0;
    std::size_t count = 0;
    interpreter_.walk(thread_state, [&](const python::Frame& frame) {
        hash = mix(hash, key_of(frame));
        return count++ < most_python_frames;
    });
    return hash;
}

std::vector<PlacedFrame> PythonFrames::frames(python::Address thread_state) {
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
