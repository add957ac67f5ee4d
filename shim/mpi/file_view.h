// Turns the bytes that a rank sees through its view of an MPI file into patterns of the file's own bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "format/slab.h"
#include "mpi/layout.h"

namespace rollcall::mpi {

class FileView {
  public:
    // The whole file, as bytes.
    FileView() = default;
    FileView(std::int64_t displacement, std::int64_t etype_size, const ElementLayout& filetype);

    // False if the filetype is too irregular to follow.
    [[nodiscard]] bool is_known() const { return known_; }
    // Where an offset, which counts etypes, lies among the bytes of the view.
    [[nodiscard]] std::uint64_t byte_of(std::uint64_t offset) const { return offset * etype_size_; }

    struct Part {
        format::Slab slab;
        std::uint64_t first_byte = 0;  // of the access
        bool is_in_order = true;       // no other part's bytes come between its own
    };
    // Those of an access. The view must be known.
    void add_parts(std::uint64_t first, std::uint64_t bytes, std::vector<Part>& parts) const;

  private:
    void add_within_tile(std::uint64_t tile, std::uint64_t from, std::uint64_t to, std::uint64_t done,
                         std::vector<Part>& parts) const;

    bool known_ = true;
    std::uint64_t displacement_ = 0;
    std::uint64_t etype_size_ = 1;
    std::vector<format::Slab> tile_;  // one filetype, in order; empty if the view has no gaps
    std::uint64_t tile_bytes_ = 0;
    std::uint64_t extent_ = 0;
};

}  // namespace rollcall::mpi
