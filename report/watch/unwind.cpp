// Follows the tables that every x86-64 binary has for exceptions. libdw reads them; its own unwinder cannot go on
// without a frame pointer, which the kernel does not give for a thread that sleeps.
#include "watch/unwind.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

#include "watch/kernel.h"

namespace rollcall::watch {
namespace {

using Word = std::optional<std::uint64_t>;
constexpr std::size_t deepest_stack = 400;

Word arithmetic(unsigned operation, std::uint64_t a, std::uint64_t b) {
    switch (operation) {
        case DW_OP_plus:
            return a + b;
        case DW_OP_minus:
            return a - b;
        case DW_OP_and:
            return a & b;
        case DW_OP_shl:
            return a << (b % 64);
        case DW_OP_ge:
            return a >= b;
        default:
            return std::nullopt;
    }
}

// Knows what compilers and linkers use for frames: offsets, realigned stacks, signal frames and linkage stubs.
Word evaluate(std::span<const Dwarf_Op> expression, const Registers& registers, Word frame, const ThreadCopy& thread) {
    std::vector<std::uint64_t> stack;
    const auto pop = [&] {
        const std::uint64_t top = stack.back();
        stack.pop_back();
        return top;
    };
    const auto in_register = [&](std::uint64_t number, std::uint64_t offset) {
        return number < registers.size() && registers[number] ? Word(*registers[number] + offset) : std::nullopt;
    };
    for (const Dwarf_Op& step : expression) {
        Word value;
        if (step.atom == DW_OP_stack_value) continue;
        if (step.atom == DW_OP_call_frame_cfa) {
            value = frame;
        } else if (step.atom == DW_OP_bregx || step.atom == DW_OP_regx) {
            value = in_register(step.number, step.atom == DW_OP_bregx ? step.number2 : 0);
        } else if (step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31) {
            value = in_register(step.atom - DW_OP_breg0, step.number);
        } else if (step.atom >= DW_OP_lit0 && step.atom <= DW_OP_lit31) {
            value = step.atom - DW_OP_lit0;
        } else if (step.atom >= DW_OP_const1u && step.atom <= DW_OP_consts) {
            value = step.number;
        } else if (step.atom == DW_OP_plus_uconst && !stack.empty()) {
            value = pop() + step.number;
        } else if (step.atom == DW_OP_deref && !stack.empty()) {
            value = thread.word_at(pop());
        } else if (stack.size() >= 2) {
            const std::uint64_t right = pop();
            value = arithmetic(step.atom, pop(), right);
        }
        if (!value) return std::nullopt;
        stack.push_back(*value);
    }
    return stack.empty() ? std::nullopt : Word(stack.back());
}

class Unwinder {
  public:
    Unwinder(const ThreadCopy& thread, AddressSpace& space) : thread_(thread), space_(space) {}

    // Adds the frame that these registers belong to, and its callers. Returns whether it reached the outermost.
    bool add_frames(Registers registers, bool interrupted, std::vector<NativeFrame>& frames) {
        while (registers[instruction_pointer] && frames.size() < deepest_stack) {
            const std::uint64_t after = *registers[instruction_pointer] + (interrupted ? 1 : 0);
            const MappedCode* code = space_.code_at(after - 1);
            if (code == nullptr) return false;
            frames.push_back({code, after - code->bias, registers});
            Dwarf_Frame* rule = code->file->rule_at(after - 1 - code->bias);
            if (rule == nullptr) return false;
            if (rule_for(rule, instruction_pointer).empty()) return true;
            dwarf_frame_info(rule, nullptr, nullptr, &interrupted);
            const std::optional<Registers> caller = caller_of(rule, registers);
            if (!caller) return !registers[frame_pointer] && add_by_guess(rule, frames);
            registers = *caller;
        }
        return false;
    }

  private:
    // Empty for a register that the frame has not saved.
    static std::vector<Dwarf_Op> rule_for(Dwarf_Frame* rule, std::size_t number) {
        std::array<Dwarf_Op, 3> room{};
        Dwarf_Op* steps = nullptr;
        std::size_t count = 0;
        if (dwarf_frame_register(rule, static_cast<int>(number), room.data(), &steps, &count) != 0) return {};
        return {steps, steps + count};
    }

    [[nodiscard]] std::optional<Registers> caller_of(Dwarf_Frame* rule, const Registers& own) const {
        Dwarf_Op* steps = nullptr;
        std::size_t count = 0;
        const Word frame =
            dwarf_frame_cfa(rule, &steps, &count) == 0 ? evaluate({steps, count}, own, {}, thread_) : std::nullopt;
        if (!frame) return std::nullopt;
        const auto restored = [&](std::size_t number) -> Word {
            const std::vector<Dwarf_Op> saved = rule_for(rule, number);
            if (saved.empty()) return own[number];
            const Word result = evaluate(saved, own, frame, thread_);
            const bool is_value = saved.back().atom == DW_OP_stack_value || saved.back().atom == DW_OP_regx;
            return result && !is_value ? thread_.word_at(*result) : result;
        };
        Registers caller;
        for (const std::size_t number : preserved_registers) caller[number] = restored(number);
        caller[stack_pointer] = frame;
        caller[instruction_pointer] = restored(instruction_pointer);
        return caller;
    }

    // How many bytes the function's first `sub $N, %rsp` sets aside. Old return addresses may lie about in those.
    [[nodiscard]] std::uint64_t room_for_locals(const NativeFrame& frame) const {
        const auto function = frame.code->file->function_at(frame.return_address - 1);
        if (function.empty()) return 0;
        std::string start(std::min<std::uint64_t>(64, frame.return_address - function.front().start), '\0');
        if (!RemoteMemory{thread_.pid}.read(function.front().start + frame.code->bias, start.data(), start.size()))
            return 0;
        const std::size_t small = start.find("\x48\x83\xec");
        const std::size_t large = start.find("\x48\x81\xec");
        std::uint32_t size = 0;
        if (small != large)
            start.copy(reinterpret_cast<char*>(&size), small < large ? 1 : 4, std::min(small, large) + 3);
        return size;
    }

    [[nodiscard]] bool follows_a_call(Word address) const {
        std::array<std::uint8_t, 7> before{};
        if (!address || space_.code_at(*address - 1) == nullptr ||
            !RemoteMemory{thread_.pid}.read(*address - before.size(), before.data(), before.size()))
            return false;
        for (std::size_t at = 0; at + 1 < before.size(); ++at) {
            if (before[at] == 0xFF && (before[at + 1] & 0x38) == 0x10) return true;
        }
        return before[2] == 0xE8;
    }

    // The last frame is found from its frame pointer, which nothing has saved. That points beneath a return address,
    // above the function's locals, and a guess counts only if the tables lead from it to the stack's very end.
    bool add_by_guess(Dwarf_Frame* rule, std::vector<NativeFrame>& frames) {
        const std::size_t known = frames.size();
        Registers registers = frames.back().registers;
        const std::uint64_t lowest = registers[stack_pointer].value_or(0) + room_for_locals(frames.back());
        const std::uint64_t end = std::max(thread_.stack_start + thread_.stack.size(), lowest + 256);
        for (std::uint64_t guess = lowest; guess + 16 <= end && guesses_left_ > 0; guess += 8) {
            if (!follows_a_call(thread_.word_at(guess + 8))) continue;
            --guesses_left_;
            registers[frame_pointer] = guess;
            const std::optional<Registers> caller = caller_of(rule, registers);
            if (caller && add_frames(*caller, false, frames)) return true;
            frames.resize(known);
        }
        return false;
    }

    const ThreadCopy& thread_;
    AddressSpace& space_;
    int guesses_left_ = 16;
};

}  // namespace

NativeStack unwind(const ThreadCopy& thread, AddressSpace& space) {
    NativeStack stack;
    if (!thread.stack.empty()) stack.whole = Unwinder(thread, space).add_frames(thread.registers, true, stack.frames);
    return stack;
}

}  // namespace rollcall::watch
