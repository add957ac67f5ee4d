// Shows test_interpreter.py, as JSON through ctypes, what the Python reader sees.
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <random>
#include <string>
#include <string_view>
#include <thread>

#include "common/python/host.h"

namespace {

using namespace rollcall::python;

const Host host = find_host();
thread_local std::string answer;

struct ProcessMemory {
    pid_t pid;

    bool read(Address from, void* into, std::size_t size) const {
        const iovec local{into, size};
        const iovec remote{reinterpret_cast<void*>(from), size};
        return process_vm_readv(pid, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
    }
};

// Stands for a process that changes between any two reads.
struct DamagedMemory {
    std::mt19937* random;

    bool read(Address from, void* into, std::size_t size) const {
        if (!ProcessMemory{getpid()}.read(from, into, size)) return false;
        if ((*random)() % 64 == 0) static_cast<unsigned char*>(into)[(*random)() % size] ^= 1U << (*random)() % 8;
        return true;
    }
};

std::string json(std::string_view text) {
    std::string quoted = "\"";
    for (const unsigned char byte : text) {
        char escape[8];
        std::snprintf(escape, sizeof escape, byte < 0x20 || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
        quoted += escape;
    }
    return quoted + '"';
}

std::string json(const std::optional<Location>& location) {
    if (!location) return "null";
    return "[" + json(location->file) + "," + json(location->function) + "," + std::to_string(location->line) + "]";
}

std::string json(const std::optional<Exception>& exception) {
    if (!exception) return "null";
    return "[" + json(exception->type) + "," + json(exception->message) + "," + json(exception->raised_at) + "]";
}

template <class Memory>
const char* report(Memory memory, Address state) {
    const Interpreter interpreter(host.layout, memory);
    std::string stack;
    std::string frames;
    interpreter.walk(state, [&](const Frame& frame) {
        const char* separator = stack.empty() ? "" : ",";
        stack += separator + json(interpreter.locate(frame));
        frames += separator + ("[" + std::to_string(frame.code) + "," + std::to_string(frame.instruction) + "," +
                               std::to_string(frame.identity) + "]");
        return true;
    });
    const auto is_library = [](std::string_view file) { return file.starts_with("library/"); };
    answer = "{\"stack\":[" + stack + "],\"frames\":[" + frames + "]";
    answer += ",\"exception\":" + json(interpreter.exception(state, is_library));
    answer += ",\"collecting\":" + std::to_string(interpreter.collecting_garbage(state));
    answer += ",\"shutting_down\":" + std::to_string(host.shutting_down());
    answer += ",\"thread_state\":" + std::to_string(state) + "}";
    return answer.c_str();
}

enum class Daemon { absent, waiting, asked, done };
std::atomic<Daemon> daemon_stage = Daemon::absent;

void await(Daemon stage) {
    while (daemon_stage != stage) usleep(1000);
}

}  // namespace

extern "C" {

const char* probe_host() {
    constexpr const char* kinds[] = {"absent", "unknown", "known"};
    answer = "[" + json(kinds[static_cast<int>(host.kind)]) + "," + std::to_string(host.version) + "," +
             std::to_string(host.free_threaded) + "]";
    return answer.c_str();
}

// By the names that offsets.c prints.
const char* probe_offsets() {
    const Layout& layout = host.layout;
    const int without_notes = layout.exception_notes ? 0 : 8;
#define FIELD(name) {#name, layout.name}
#define BODY(name) {"body::" #name, body::name}
#define LATE(name)                                 \
    {                                              \
        "body::" #name, body::name - without_notes \
    }
    const std::pair<const char*, int> offsets[] = {FIELD(object_header),
                                                   FIELD(tuple_items),
                                                   FIELD(gc_running),
                                                   FIELD(finalizing),
                                                   FIELD(thread.interpreter),
                                                   FIELD(thread.c_frame),
                                                   FIELD(thread.frame),
                                                   FIELD(thread.handled),
                                                   FIELD(thread.raised),
                                                   FIELD(thread.raised_type),
                                                   FIELD(thread.raised_traceback),
                                                   FIELD(handled.value),
                                                   FIELD(handled.previous),
                                                   FIELD(frame.code),
                                                   FIELD(frame.previous),
                                                   FIELD(frame.instruction),
                                                   FIELD(frame.owner),
                                                   FIELD(frame.copy_index),
                                                   FIELD(frame.is_entry),
                                                   FIELD(code.file),
                                                   FIELD(code.name),
                                                   FIELD(code.line_table),
                                                   FIELD(code.first_line),
                                                   FIELD(code.serial),
                                                   FIELD(code.first_traceable),
                                                   FIELD(code.bytecode),
                                                   FIELD(code.copies),
                                                   FIELD(str.ascii_data),
                                                   FIELD(str.other_data),
                                                   FIELD(table.interpreter_gc),
                                                   FIELD(table.thread),
                                                   FIELD(table.thread_id),
                                                   FIELD(table.frame),
                                                   FIELD(table.code),
                                                   FIELD(table.object),
                                                   FIELD(table.type),
                                                   FIELD(table.tuple),
                                                   FIELD(table.str),
                                                   FIELD(table.gc),
                                                   BODY(bytes_data),
                                                   BODY(str_state),
                                                   BODY(type_name),
                                                   BODY(type_instance_size),
                                                   BODY(type_flags),
                                                   BODY(type_base),
                                                   BODY(exception_args),
                                                   BODY(traceback_next),
                                                   BODY(traceback_frame),
                                                   BODY(traceback_instruction),
                                                   BODY(traceback_line),
                                                   BODY(frame_object_frame),
                                                   LATE(exception_traceback),
                                                   LATE(os_error_number),
                                                   LATE(os_error_text),
                                                   LATE(os_error_file)};
    answer = "{";
    for (const auto& [name, offset] : offsets) answer += json(name) + ":" + std::to_string(offset) + ",";
    answer.back() = '}';
    return answer.c_str();
}

bool probe_has_layout(std::uint32_t version, bool free_threaded) {
    return layout_for(version, free_threaded).has_value();
}

bool probe_accepts_table(const void* runtime) {
    const auto table = DebugOffsets::at(runtime, host.version);
    return table && table->confirm(host.layout);
}

const char* probe_own() { return report(OwnMemory{}, host.thread_state()); }

const char* probe_through_kernel() { return report(ProcessMemory{getpid()}, host.thread_state()); }

const char* probe_process(pid_t pid, Address state) { return report(ProcessMemory{pid}, state); }

const char* probe_damaged(unsigned seed) {
    std::mt19937 random(seed);
    return report(DamagedMemory{&random}, host.thread_state());
}

const char* probe_foreign_thread() {
    answer = [] {
        std::string result;
        std::thread([&] { result = probe_own(); }).join();
        return result;
    }();
    return answer.c_str();
}

const char* probe_locate(Address code, Address instruction, std::uint64_t identity) {
    answer = json(Interpreter(host.layout, ProcessMemory{getpid()}).locate({code, instruction, identity}));
    return answer.c_str();
}

const char* probe_locate_offset(Address code, int offset) {
    answer = json(Interpreter(host.layout, OwnMemory{}).locate({code, code + host.layout.code.bytecode + offset, 0}));
    return answer.c_str();
}

int probe_count_frames(int limit) {
    int count = 0;
    Interpreter(host.layout, OwnMemory{}).walk(host.thread_state(), [&](const Frame&) { return ++count < limit; });
    return count;
}

// The last answer given in this thread, for when the caller was C code that dropped it.
const char* probe_last() { return answer.c_str(); }

void probe_print() {
    std::puts(probe_own());
    std::fflush(stdout);
}

// A daemon thread sits here, without the GIL, while the interpreter goes away.
void probe_print_when_asked() {
    daemon_stage = Daemon::waiting;
    await(Daemon::asked);
    probe_print();
    daemon_stage = Daemon::done;
    for (;;) pause();
}

void probe_await_daemon() { await(Daemon::waiting); }

void probe_ask_daemon() {
    daemon_stage = Daemon::asked;
    await(Daemon::done);
}

}  // extern "C"
