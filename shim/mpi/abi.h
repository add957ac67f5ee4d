// What differs between the MPI ABIs. Handles are machine words, so one library serves them all.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "common/usually.h"
#include "format/terms.h"
#include "process/arguments.h"

namespace rollcall::mpi {

// The bits of a file's access mode in the log, lowest first, each without its MPI_MODE_.
inline constexpr std::array<std::string_view, 9> file_mode_names{
    "CREATE", "RDONLY", "WRONLY", "RDWR", "DELETE_ON_CLOSE", "UNIQUE_OPEN", "EXCL", "APPEND", "SEQUENTIAL"};

// The ways of making a datatype whose bytes rollcall can work out.
// clang-format off
enum class Combiner : std::uint8_t {
    dup, contiguous, vector, hvector, indexed, hindexed, indexed_block, hindexed_block, structure, subarray, resized};
// clang-format on

struct Abi {
    std::size_t handle_size;
    Word world, self, comm_null, request_null, type_null;
    Word least_type;  // where handles are words, no datatype's is smaller
    std::array<Word, format::reduction_names.size()> reductions;
    Word in_place, status_ignore;
    int any_source, any_tag, proc_null, root;
    int thread_multiple;
    std::size_t status_size, status_source, status_tag;
    int lock_exclusive, mode_nocheck, mode_noprecede, mode_nosucceed;
    std::array<int, file_mode_names.size()> file_modes;
    int topology_cart, topology_graph;
    int err_arg;
    Word op_null, group_null, window_null;
    int tag_ub_key, order_c, thread_funneled;
    std::array<int, 11> combiners;  // by `Combiner`
    // Open MPI translates ranks between groups in quadratic time.
    bool slow_groups;
    // MPICH's MPI_Finalize runs the callbacks of MPI_COMM_WORLD's attributes too, while calls are still possible.
    bool finalizes_world;

    // The same in every ABI here.
    static constexpr int undefined = -32766;
    static constexpr std::size_t status_words = 4;  // at most

    // An int handle leaves the upper half of its register undefined.
    [[nodiscard]] Word handle(Word argument) const {
        return handle_size == sizeof(Word) ? argument : static_cast<std::uint32_t>(argument);
    }
    [[nodiscard]] Word handle_at(Word array, std::size_t index = 0) const {
        return usually(handle_size == sizeof(Word)) ? reinterpret_cast<const Word*>(array)[index]
                                                    : reinterpret_cast<const std::uint32_t*>(array)[index];
    }
    // Not by memcpy, which a plain loop would become.
    [[gnu::always_inline]] void copy_few_handles(Word array, std::size_t count, volatile Word* to) const {
        for (std::size_t at = 0; at < count; ++at) to[at] = handle_at(array, at);
    }
    static constexpr std::size_t few_handles = 16;
    [[gnu::always_inline]] void copy_handles(Word array, std::size_t count, Word* to) const {
        if (count <= few_handles) [[likely]] {
            copy_few_handles(array, count, to);
        } else if (handle_size == sizeof(Word)) {
            std::copy_n(reinterpret_cast<const Word*>(array), count, to);
        } else {
            std::copy_n(reinterpret_cast<const std::uint32_t*>(array), count, to);
        }
    }
    // An int handle says what it stands for, as the null handle of its kind does.
    [[nodiscard]] bool may_be_of_kind(Word given, Word null) const {
        return handle_size == sizeof(Word) || ((given ^ null) >> 26U & 15U) == 0;
    }
    // Whether asking about the type is safe. A bad one is for the program's own call to complain of.
    [[nodiscard]] bool plausible_type(Word type) const {
        return type != type_null && (handle_size == sizeof(Word) ? type >= least_type : (type >> 26U & 15U) == 3);
    }
    // A receive's tag and a file's access mode, as the log has them under every ABI.
    [[nodiscard]] int logged_tag(int tag) const { return tag == any_tag ? format::any_tag : tag; }
    [[nodiscard]] int logged_file_mode(int mode) const;
};

// Nothing if no MPI is loaded, or one whose ABI is unknown.
std::optional<Abi> detect_abi();

// Whether the MPI, which must have started, lets a job go on when a rank dies.
bool is_fault_tolerant();

}  // namespace rollcall::mpi
