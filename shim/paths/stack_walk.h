// Goes up the calling thread's stack, and keeps every word that decided its way.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/caller.h"
#include "paths/frame_rule.h"

namespace rollcall {

struct StackBounds {
    std::uintptr_t low = 0;
    std::uintptr_t high = 0;

    static StackBounds of_this_thread();
    [[nodiscard]] bool contains(std::uintptr_t address) const { return low <= address && address < high; }
};

struct StackWord {
    const std::uintptr_t* at;
    std::uintptr_t value;
};

// Another walk from the same frame and return address goes the same way if it finds the same `words()`. Each of those
// is where it is because of the ones before it, so they can be read safely for as long as they match.
class StackWalk {
  public:
    StackWalk(Caller caller, StackBounds bounds);

    [[nodiscard]] std::uintptr_t return_address() const { return return_address_; }
    // The lowest address of the frame that it returns to.
    [[nodiscard]] std::uintptr_t stack_pointer() const { return stack_pointer_; }
    [[nodiscard]] const std::vector<StackWord>& words() const { return words_; }

    // Goes to the caller of that frame. False if it cannot be found.
    bool step(const FrameRule& rule);

  private:
    [[nodiscard]] std::optional<std::uintptr_t> peek(std::uintptr_t address) const;
    std::optional<std::uintptr_t> read(std::uintptr_t address);
    std::optional<std::uintptr_t> top_of(const FrameRule& rule);
    std::optional<std::uintptr_t> saved_top(std::uintptr_t frame_pointer);

    std::uintptr_t first_;
    StackBounds bounds_;
    std::uintptr_t return_address_;
    std::uintptr_t stack_pointer_;
    // Most code keeps data in that register, so it is read only when a rule needs it. 0 if it is lost.
    std::uintptr_t frame_pointer_at_;
    std::vector<StackWord> words_;
};

}  // namespace rollcall
