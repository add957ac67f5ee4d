// The source lines of one program or library.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>
#include <vector>

#include "load/machine_code.h"
#include "model/paths.h"

namespace rollcall::load {

// A C++ symbol as its source spells it, and any other as it is.
std::string readable(const std::string& symbol);

// A module that has been rebuilt since the run would give wrong lines, so it gives none.
class BinaryLines {
  public:
    explicit BinaryLines(const model::Module& module);

    // Outermost first. `next_symbol` is that of the next frame on the stack, if there is one.
    [[nodiscard]] std::vector<model::Site> frames(std::uint64_t return_address, std::string_view next_symbol) const;
    // As the linker knows it. Empty if the module does not say.
    [[nodiscard]] std::string symbol(std::uint64_t return_address) const;

  private:
    [[nodiscard]] std::vector<model::Site> inlined_frames(std::uint64_t return_address) const;

    std::string path_;
    bool installed_ = false;
    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    std::optional<Code> code_;  // set with `module_`
};

}  // namespace rollcall::load
