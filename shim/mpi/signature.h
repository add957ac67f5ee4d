// A type signature as one number, which depends on the order of the elements and not on how often they repeat.
//
// Take the polynomial that has a term for each element, at the power of its offset in the packed data, and divide it by
// x^bytes - 1. Repeating the data multiplies both by the same. So two signatures are equal if their sizes and these
// numbers are, however counts and types were used to spell them.
#pragma once

#include <string_view>

#include "format/pattern.h"

namespace rollcall::mpi {

// That of data which matches any other of its size.
format::Pattern untyped_pattern(std::int64_t bytes, std::string_view name = {});
// `count` elements of one kind.
format::Pattern plain_pattern(format::Element element, std::int64_t size, std::int64_t count = 1,
                              std::string_view name = {});

// The pattern of a struct.
class PatternBuilder {
  public:
    // `bytes` is a multiple of the part's own.
    void append(const format::Pattern& part, std::int64_t bytes);
    [[nodiscard]] format::Pattern finish() const;

  private:
    void append_run(format::ElementRun run, std::int64_t repeats);

    format::Pattern whole_;
    format::Pattern first_;
    std::uint64_t polynomial_ = 0;
    bool is_uniform_ = true;  // every part repeats the same elements
    bool is_untyped_ = false;
};

}  // namespace rollcall::mpi
