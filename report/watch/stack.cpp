// Reads a stack from outside. No signal is sent: one would make a blocked read fail.
#include "watch/stack.h"

#include <elfutils/libdwfl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>

#include "common/python/interpreter.h"
#include "watch/kernel.h"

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

// Holds a running thread still for the moment it takes to copy its stack.
class Paused {
  public:
    explicit Paused(pid_t tid) : tid_(tid) {
        if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0) return;
        int status = 0;
        held_ = ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0 && waitpid(tid, &status, __WALL) == tid &&
                WIFSTOPPED(status);
        // A signal that arrived just then is the program's, and is handed back.
        if (held_ && status >> 16 == 0) signal_ = WSTOPSIG(status);
        if (!held_ || ptrace(PTRACE_GETREGS, tid, nullptr, &registers) != 0) return;
        // If it had just entered a call such as epoll_wait, our stop must not show as EINTR.
        constexpr long restart_unless_handled = -514;
        if (static_cast<long>(registers.orig_rax) >= 0 && static_cast<long>(registers.rax) == -EINTR) {
            registers.rax = restart_unless_handled;
            ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
        }
    }
    ~Paused() {
        if (held_) ptrace(PTRACE_DETACH, tid_, nullptr, static_cast<long>(signal_));
    }
    Paused(const Paused&) = delete;
    Paused& operator=(const Paused&) = delete;

    user_regs_struct registers{};

  private:
    pid_t tid_;
    bool held_ = false;
    int signal_ = 0;
};

struct Sample {
    pid_t tid = 0;
    user_regs_struct registers{};
    bool all_registers = false;
    std::string stack;
    std::string text;
    int frames = 0;

    void copy_stack(pid_t pid) {
        constexpr std::size_t most_bytes = 1 << 20;
        std::array<char, 512> block{};
        for (std::uint64_t at = registers.rsp; stack.size() < most_bytes; at = registers.rsp + stack.size()) {
            const std::size_t size = block.size() - at % block.size();
            if (!RemoteMemory{pid}.read(at, block.data(), size)) return;
            stack.append(block.data(), size);
        }
    }
};

Sample take_sample(pid_t pid, pid_t tid) {
    Sample sample{.tid = tid};
    // The kernel gives a sleeping thread's stack and instruction pointers, so that one is left alone.
    if (const std::optional<SystemCall> call = system_call_of(pid, tid)) {
        sample.registers.rsp = call->stack;
        sample.registers.rip = call->instruction;
        sample.copy_stack(pid);
    } else if (status_of(pid, tid).state == 'R') {
        const Paused paused(tid);
        sample.registers = paused.registers;
        sample.all_registers = true;
        sample.copy_stack(pid);
    }
    return sample;
}

const Dwfl_Thread_Callbacks sample_callbacks{
    .next_thread =
        [](Dwfl*, void* data, void** thread) {
            return std::exchange(*thread, data) == nullptr ? static_cast<Sample*>(data)->tid : 0;
        },
    .get_thread = nullptr,
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* data) {
            const Sample& sample = *static_cast<Sample*>(data);
            const std::uint64_t offset = address - sample.registers.rsp;
            return offset < sample.stack.size() &&
                   sample.stack.copy(reinterpret_cast<char*>(word), sizeof(*word), offset) == sizeof(*word);
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* data) {
            const Sample& sample = *static_cast<Sample*>(data);
            const user_regs_struct& r = sample.registers;
            // In DWARF's order.
            const std::array<Dwarf_Word, 17> words{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                                   r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
            if (sample.all_registers) return dwfl_thread_state_registers(thread, 0, words.size(), words.data());
            return dwfl_thread_state_registers(thread, 7, 1, &words[7]) &&
                   dwfl_thread_state_registers(thread, 16, 1, &words[16]);
        },
    .detach = nullptr,
    .thread_detach = nullptr};

int add_frame(Dwfl_Frame* frame, void* data) {
    Sample& sample = *static_cast<Sample*>(data);
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    if (is_exact) ++address;  // sites are return addresses
    Dwfl_Module* module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address - 1);
    Dwarf_Addr bias = 0;
    if (module != nullptr && dwfl_module_getelf(module, &bias) != nullptr) {
        const char* path = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
        if (path[0] == '/') sample.text += fmt::format("{}\t{}\n", path, address - bias);
    }
    return ++sample.frames < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

std::string native_stack(pid_t pid, pid_t tid) {
    Sample sample = take_sample(pid, tid);
    static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                          .find_debuginfo = dwfl_build_id_find_debuginfo,
                                          .section_address = nullptr,
                                          .debuginfo_path = nullptr};
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
    if (sample.stack.empty() || !session || dwfl_linux_proc_report(session.get(), pid) != 0 ||
        dwfl_report_end(session.get(), nullptr, nullptr) != 0)
        return {};
    if (dwfl_attach_state(session.get(), nullptr, pid, &sample_callbacks, &sample))
        dwfl_getthread_frames(session.get(), tid, add_frame, &sample);
    return sample.text;
}

}  // namespace

std::string stack_of(const format::Header& process, const format::Thread& thread) {
    if (!is_within_reach(process.pid_namespace)) return {};
    const std::string text = python_stack(process, thread);
    return text.empty() ? native_stack(process.pid, thread.tid) : text;
}

}  // namespace rollcall::watch
