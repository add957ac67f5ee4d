// Goes from the symbol `_PyRuntime` through the lists of interpreters and threads.
#include "attach/python_process.h"

#include <spdlog/fmt/fmt.h>

#include <cstdio>

#include "attach/processes.h"
#include "common/python/debug_offsets.h"
#include "model/sites.h"
#include "watch/kernel.h"

namespace rollcall::attach {
namespace {

// `interpreters.head` and `threads.head`. From 3.13 the runtime opens with a table that gives them.
struct ListHeads {
    std::uint32_t series;
    std::uint64_t first_interpreter;
    std::uint64_t first_thread;
};
constexpr std::array<ListHeads, 4> list_heads{{{0x0309, 32, 8}, {0x030A, 32, 8}, {0x030B, 40, 16}, {0x030C, 40, 72}}};
constexpr std::size_t first_interpreter_in_table = 5;
constexpr std::size_t first_thread_in_table = 9;

// Before 3.11 only the file's name gives the version.
std::uint32_t version_in_name(const std::string& name) {
    constexpr std::uint32_t final_release = 0xF0;
    const std::size_t at = name.find("python3.");
    if (at == std::string::npos) return 0;
    return 3U << 24U | std::strtoul(&name[at + 8], nullptr, 10) << 16U | final_release;
}

// As the thread knows itself, which differs in a container.
pid_t own_id_of(pid_t tid) {
    const std::string ids = status_line(tid, "NSpid:");
    return ids.empty() ? tid : static_cast<pid_t>(std::strtol(&ids[ids.rfind('\t') + 1], nullptr, 10));
}

}  // namespace

PythonProcess::PythonProcess(pid_t pid, watch::AddressSpace& space) : pid_(pid) {
    for (const watch::MappedCode& mapped : space.all_code()) {
        const std::string name(model::base_name(mapped.path));
        if (!mapped.is_program && !name.starts_with("libpython")) continue;
        const watch::MappedCode& code = *space.code_at(mapped.start);
        const std::optional<std::uint64_t> runtime = code.file->address_of("_PyRuntime");
        if (!runtime) continue;
        runtime_ = *runtime + code.bias;
        std::uint32_t version = version_in_name(name);
        if (const std::optional<std::uint64_t> exact = code.file->address_of("Py_Version"))
            watch::RemoteMemory{pid}.read(*exact + code.bias, &version, sizeof(version));
        choose_layout(version);
        return;
    }
}

void PythonProcess::choose_layout(std::uint32_t version) {
    std::array<std::uint64_t, 192> start{};
    if (!watch::RemoteMemory{pid_}.read(runtime_, start.data(), sizeof(start))) return;
    const auto table = python::DebugOffsets::at(start.data(), version);
    std::optional<python::Layout> layout = python::layout_for(version, table && table->free_threaded());
    const auto* heads = std::ranges::find(list_heads, python::series_of(version), &ListHeads::series);
    if (layout && table) layout = table->confirm(*layout);
    if (!layout || (!table && heads == list_heads.end())) return;
    layout_ = *layout;
    first_interpreter_ = table ? start[first_interpreter_in_table] : heads->first_interpreter;
    first_thread_ = table ? start[first_thread_in_table] : heads->first_thread;
}

python::Address PythonProcess::thread_state(pid_t tid) const {
    constexpr int most_threads = 4096;
    constexpr std::ptrdiff_t next_thread = 8;
    const python::Objects memory(layout_, watch::RemoteMemory{pid_});
    const auto id_of = [&](python::Address state) {
        // `native_thread_id` is five words after `exc_info`. Before 3.11 there is only `thread_id`, which points to the
        // C library's record of the thread.
        constexpr std::ptrdiff_t old_thread_id = 176;
        constexpr std::ptrdiff_t id_in_pthread = 720;
        return python::series_of(layout_.version) >= 0x030B
                   ? memory.load<pid_t>(state, layout_.thread.handled + 40)
                   : memory.load<pid_t>(memory.load(state, old_thread_id), id_in_pthread);
    };
    const pid_t wanted = own_id_of(tid);
    // The newest interpreter comes first. Where there are several, the main one's frames are missed.
    const python::Address interpreter = memory.load(runtime_, static_cast<std::ptrdiff_t>(first_interpreter_));
    python::Address state = memory.load(interpreter, static_cast<std::ptrdiff_t>(first_thread_));
    for (int count = 0; state != 0 && count < most_threads; ++count, state = memory.load(state, next_thread)) {
        if (id_of(state) == wanted) return state;
    }
    return 0;
}

std::vector<PythonFrame> PythonProcess::frames(pid_t tid) const {
    constexpr std::size_t most_frames = 200;
    std::vector<PythonFrame> found;
    if (!is_known()) return found;
    std::size_t placed = 0;
    python::Interpreter(layout_, watch::RemoteMemory{pid_})
        .walk(
            thread_state(tid),
            [&](const python::Frame& frame) {
                found.push_back({frame});
                return found.size() < most_frames;
            },
            [&](python::Address stack) {
                for (; placed < found.size(); ++placed) found[placed].entered_at = stack;
            });
    return found;
}

std::optional<python::Location> PythonProcess::locate(const python::Frame& frame) const {
    return python::Interpreter(layout_, watch::RemoteMemory{pid_}).locate(frame);
}

}  // namespace rollcall::attach
