// No read can fault, whatever the tables say and whatever the stack holds.
#include "paths/stack_walk.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

namespace rollcall {
namespace {

constexpr std::uintptr_t word_size = sizeof(std::uintptr_t);

}  // namespace

StackBounds StackBounds::of_this_thread() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + size};
}

StackWalk::StackWalk(Caller caller, StackBounds bounds)
    : first_(caller.address()),
      bounds_(bounds),
      return_address_(caller.return_address()),
      stack_pointer_(first_ + 2 * word_size),
      frame_pointer_at_(first_) {}

// A frame's words are not the program's variables, which is all that AddressSanitizer allows.
[[gnu::no_sanitize_address]] std::optional<std::uintptr_t> StackWalk::peek(std::uintptr_t address) const {
    if (address < first_ || address % word_size != 0) return std::nullopt;
    if (bounds_.contains(first_) && bounds_.contains(address)) {
        const std::uintptr_t value = *reinterpret_cast<const std::uintptr_t*>(address);
        return value;
    }
    // Nothing says where a coroutine's stack ends, so the kernel is asked to read it.
    std::uintptr_t value = 0;
    const iovec into{&value, word_size};
    const iovec from{reinterpret_cast<void*>(address), word_size};
    return process_vm_readv(getpid(), &into, 1, &from, 1, 0) == word_size ? std::optional(value) : std::nullopt;
}

std::optional<std::uintptr_t> StackWalk::read(std::uintptr_t address) {
    const std::optional<std::uintptr_t> value = peek(address);
    if (value) words_.push_back({reinterpret_cast<const std::uintptr_t*>(address), *value});
    return value;
}

// GCC copies the return address into the realigned frame, and pushes the true top along with the other registers. So
// the top is the one of those that points just past the same return address.
std::optional<std::uintptr_t> StackWalk::saved_top(std::uintptr_t frame_pointer) {
    constexpr std::uintptr_t most_registers = 7;
    constexpr std::uintptr_t widest_alignment = 4096;
    const std::optional<std::uintptr_t> copy = peek(frame_pointer + word_size);
    for (std::uintptr_t pushed = 1; copy && pushed <= most_registers; ++pushed) {
        const std::uintptr_t address = frame_pointer - pushed * word_size;
        const std::uintptr_t top = peek(address).value_or(0);
        const bool near = top > frame_pointer + 2 * word_size && top - frame_pointer <= 2 * widest_alignment;
        if (near && peek(top - word_size) == copy) return read(address);
    }
    return std::nullopt;
}

std::optional<std::uintptr_t> StackWalk::top_of(const FrameRule& rule) {
    using enum FrameRule::Top;
    if (rule.top == above_stack_pointer) return stack_pointer_ + rule.distance;
    if (rule.top != above_frame_pointer && rule.top != saved) return std::nullopt;
    const std::optional<std::uintptr_t> frame_pointer = read(frame_pointer_at_);
    if (!frame_pointer) return std::nullopt;
    if (rule.top == above_frame_pointer) return *frame_pointer + rule.distance;
    frame_pointer_at_ = *frame_pointer;
    return saved_top(*frame_pointer);
}

bool StackWalk::step(const FrameRule& rule) {
    const std::optional<std::uintptr_t> top = top_of(rule);
    const std::optional<std::uintptr_t> next = top && *top > stack_pointer_ ? read(*top - word_size) : std::nullopt;
    if (!top || !next) return false;
    if (rule.frame_pointer == FrameRule::FramePointer::saved) frame_pointer_at_ = *top + rule.frame_pointer_at;
    if (rule.frame_pointer == FrameRule::FramePointer::lost) frame_pointer_at_ = 0;
    stack_pointer_ = *top;
    return_address_ = *next;
    return true;
}

}  // namespace rollcall
