// Gives our wrapper to a program that asks the MPI library itself for a function, as ctypes and Julia do. If only some
// ranks' calls went past us, the others would seem to have made theirs alone.
#include <dlfcn.h>

#include "loader/dynamic_section.h"
#include "mpi/real_function.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

void* wrapper_or_own(void* handle, const char* name) {
    void* found = next_dlsym()(handle, name);
    if (found == nullptr) return nullptr;
    guarded([&] {
        const SavedErrno saved;
        void* wrapper = defined_in(module_at(reinterpret_cast<void*>(wrapper_or_own)).value(), name);
        if (wrapper != nullptr && found == find_symbol(name, landmark)) found = wrapper;
    });
    return found;
}

}  // namespace

// AddressSanitizer comes here before it has started, when no function that it intercepts may be called.
extern "C" [[gnu::used, gnu::no_sanitize("address", "undefined")]] Dlsym choose_dlsym(void* handle, const char* name) {
    const bool of_mpi = handle != RTLD_DEFAULT && handle != RTLD_NEXT && name[0] == 'M' && name[1] == 'P' &&
                        name[2] == 'I' && name[3] == '_';
    return of_mpi ? wrapper_or_own : next_dlsym();
}

}  // namespace rollcall::mpi

// What dlsym finds depends on who called it, so the real one must be reached by a jump.
asm(R"(
    .pushsection .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    endbr64
    push %rdi; .cfi_adjust_cfa_offset 8
    push %rsi; .cfi_adjust_cfa_offset 8
    push %rax; .cfi_adjust_cfa_offset 8
    call choose_dlsym
    pop %rsi; .cfi_adjust_cfa_offset -8
    pop %rsi; .cfi_adjust_cfa_offset -8
    pop %rdi; .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
    .size dlsym, . - dlsym
    .popsection
)");
