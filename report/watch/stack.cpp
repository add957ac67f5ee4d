// Reads a stack from outside, and writes it as text.
#include "watch/stack.h"

#include <spdlog/fmt/fmt.h>

#include "common/python/interpreter.h"
#include "watch/kernel.h"
#include "watch/unwind.h"

namespace rollcall::watch {
namespace {

constexpr int most_frames = 24;

std::string python_stack(const format::Header& process, const format::Thread& thread) {
    python::Layout layout;
    std::memcpy(static_cast<void*>(&layout), process.python_layout.data(), sizeof(layout));
    if (layout.version == 0 || thread.python_state == 0) return {};
    const python::Interpreter interpreter(layout, RemoteMemory{process.pid});
    std::string text;
    // The frames of a running interpreter change under us, and a walk may come to nothing.
    for (int attempt = 0; attempt < 20 && text.empty(); ++attempt) {
        int frames = 0;
        interpreter.walk(thread.python_state, [&](const python::Frame& frame) {
            const auto place = interpreter.locate(frame);
            if (place) text += fmt::format("{}\t{}\t{}\n", place->file, place->line, place->function);
            return ++frames < most_frames;
        });
    }
    return text;
}

std::string native_stack(pid_t pid, pid_t tid, Pause pause) {
    ThreadCopy thread{.pid = pid, .tid = tid};
    pause == Pause::if_running ? copy_threads({&thread, 1}) : copy_if_asleep(thread);
    if (thread.stack.empty()) return {};
    ElfFiles files;
    AddressSpace space(pid, files);
    std::string text;
    int frames = 0;
    for (const NativeFrame& frame : unwind(thread, space).frames) {
        if (frame.code->path.starts_with('/') && !frame.code->replaced && ++frames <= most_frames)
            text += fmt::format("{}\t{}:{}\n", frame.code->path, frame.return_address, frame.code->file->stamp());
    }
    return text;
}

}  // namespace

std::string stack_of(const format::Header& process, const format::Thread& thread, Pause pause) {
    if (!is_within_reach(process.pid_namespace)) return {};
    const std::string text = python_stack(process, thread);
    return text.empty() ? native_stack(process.pid, thread.tid, pause) : text;
}

}  // namespace rollcall::watch
