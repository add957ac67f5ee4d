// Marks the calls that a longjmp leaves, as an error handler's may. Until the thread makes another call or reuses that
// part of its stack, nothing else shows that it no longer waits in them.
#include <bit>
#include <csetjmp>

#include "loader/symbols.h"
#include "process/exports.h"
#include "process/process.h"

namespace rollcall {
namespace {

// glibc scrambles it with a secret of the process, which each thread has a copy of.
std::uintptr_t stack_pointer_in(const __jmp_buf_tag& target) {
    constexpr int slot = 6;
    constexpr int rotation = 17;
    std::uintptr_t secret = 0;
    asm("mov %%fs:0x30, %0" : "=r"(secret));
    return std::rotr(static_cast<std::uintptr_t>(target.__jmpbuf[slot]), rotation) ^ secret;
}

// A signal handler may be the one that jumps, so this takes no lock. The thread's next call ends the marked ones.
void mark_left_calls(const __jmp_buf_tag& target) {
    const Local& local = this_thread;
    if (local.thread == nullptr || local.paths == nullptr) return;
    const std::uintptr_t landing = stack_pointer_in(target);
    // A jump to or from another stack is a coroutine's, which will be resumed.
    const StackBounds bounds = local.paths->bounds;
    if (!bounds.contains(landing)) return;
    for (format::Frame& frame : std::span(local.thread->frames).first(local.thread->depth)) {
        if (bounds.contains(frame.stack) && frame.stack < landing) frame.return_address = 0;
    }
}

class Jump {
  public:
    constexpr explicit Jump(const char* name) : name_(name) {}

    void look_up() { next_ = reinterpret_cast<Function>(next_global(name_)); }

    void operator()(__jmp_buf_tag* target, int value) {
        // Another library's constructor may jump before ours has run.
        if (next_ == nullptr) look_up();
        mark_left_calls(*target);
        next_(target, value);
    }

  private:
    using Function = void (*)(__jmp_buf_tag*, int);

    const char* name_;
    Function next_ = nullptr;
};

}  // namespace

// The C library's header may rename these functions, so each is spelled for the assembler. The next definition is found
// at the start, since a signal handler must not ask the loader.
#define ROLLCALL_JUMP(name, symbol)                                                 \
    static constinit Jump next_##name(symbol);                                      \
    [[gnu::constructor]] static void look_up_##name() { next_##name.look_up(); }    \
    ROLLCALL_EXPORT void jump_##name(__jmp_buf_tag* target, int value) asm(symbol); \
    void jump_##name(__jmp_buf_tag* target, int value) { next_##name(target, value); }

ROLLCALL_JUMP(plain, "longjmp")
ROLLCALL_JUMP(without_mask, "_longjmp")
ROLLCALL_JUMP(with_mask, "siglongjmp")
ROLLCALL_JUMP(checked, "__longjmp_chk")

}  // namespace rollcall
