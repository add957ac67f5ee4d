// One small table for each ABI. A test holds each against the real mpi.h.
#include "mpi/abi.h"

#include <string>

#include "common/abi_family.h"
#include "mpi/real_function.h"

namespace rollcall::mpi {
namespace {

// An executable holds its own copy of the predefined objects that it names, and that copy is the handle.
Word open_mpi_object(const std::string& name) {
    void* object = first_global(name.c_str());
    return reinterpret_cast<Word>(object != nullptr ? object : find_symbol(name.c_str(), landmark));
}

Abi open_mpi() {
    Abi abi{.handle_size = sizeof(Word),
            .world = open_mpi_object("ompi_mpi_comm_world"),
            .self = open_mpi_object("ompi_mpi_comm_self"),
            .comm_null = open_mpi_object("ompi_mpi_comm_null"),
            .request_null = open_mpi_object("ompi_request_null"),
            .type_null = open_mpi_object("ompi_mpi_datatype_null"),
            .least_type = 4096,
            .reductions = {},
            .in_place = 1,
            .status_ignore = 0,
            .any_source = -1,
            .any_tag = -1,
            .proc_null = -2,
            .root = -4,
            .thread_multiple = 3,
            .status_size = 24,
            .status_source = 0,
            .status_tag = 4,
            .lock_exclusive = 1,
            .mode_nocheck = 1,
            .mode_noprecede = 2,
            .mode_nosucceed = 16,
            .file_modes = {1, 2, 4, 8, 16, 32, 64, 128, 256},
            .topology_cart = 1,
            .topology_graph = 2,
            .err_arg = 13,
            .op_null = open_mpi_object("ompi_mpi_op_null"),
            .group_null = open_mpi_object("ompi_mpi_group_null"),
            .window_null = open_mpi_object("ompi_mpi_win_null"),
            .tag_ub_key = 0,
            .order_c = 0,
            .thread_funneled = 1,
            .combiners = {1, 2, 3, 5, 6, 8, 9, 18, 11, 12, 17},
            .slow_groups = true,
            .finalizes_world = false};
    for (std::size_t op = 0; op < abi.reductions.size(); ++op) {
        std::string name(format::reduction_names[op].substr(4));
        for (char& c : name) c = c == '_' ? c : static_cast<char>(c | 0x20);
        abi.reductions[op] = open_mpi_object("ompi_mpi_op_" + name);
    }
    return abi;
}

// Also Intel MPI and the other members of MPICH's ABI initiative.
Abi mpich() {
    Abi abi{.handle_size = sizeof(int),
            .world = 0x44000000,
            .self = 0x44000001,
            .comm_null = 0x04000000,
            .request_null = 0x2c000000,
            .type_null = 0x0c000000,
            .least_type = 0,
            .reductions = {},
            .in_place = ~Word{0},
            .status_ignore = 1,
            .any_source = -2,
            .any_tag = -1,
            .proc_null = -1,
            .root = -3,
            .thread_multiple = 3,
            .status_size = 20,
            .status_source = 8,
            .status_tag = 12,
            .lock_exclusive = 234,
            .mode_nocheck = 1024,
            .mode_noprecede = 8192,
            .mode_nosucceed = 16384,
            .file_modes = {1, 2, 4, 8, 16, 32, 64, 128, 256},
            .topology_cart = 2,
            .topology_graph = 1,
            .err_arg = 12,
            .op_null = 0x18000000,
            .group_null = 0x08000000,
            .window_null = 0x20000000,
            .tag_ub_key = 0x64400001,
            .order_c = 56,
            .thread_funneled = 1,
            .combiners = {2, 3, 4, 6, 7, 9, 10, 19, 12, 13, 18},
            .slow_groups = false,
            .finalizes_world = true};
    for (std::size_t op = 0; op < abi.reductions.size(); ++op) abi.reductions[op] = 0x58000001 + op;
    return abi;
}

// Version 1, of MPI 5. It fixes the constants, and not how the MPI behind them behaves.
Abi standard(bool is_open_mpi) {
    return {.handle_size = sizeof(Word),
            .world = 0x101,
            .self = 0x102,
            .comm_null = 0x100,
            .request_null = 0x180,
            .type_null = 0x200,
            .least_type = 0x201,
            .reductions = {0x23, 0x22, 0x21, 0x24, 0x30, 0x28, 0x31, 0x29, 0x32, 0x2a, 0x38, 0x39, 0x3c, 0x3d},
            .in_place = 1,
            .status_ignore = 0,
            .any_source = -1,
            .any_tag = -2,
            .proc_null = -3,
            .root = -4,
            .thread_multiple = 4096,
            .status_size = 32,
            .status_source = 0,
            .status_tag = 4,
            .lock_exclusive = 301,
            .mode_nocheck = 1024,
            .mode_noprecede = 2048,
            .mode_nosucceed = 16384,
            .file_modes = {2, 16, 256, 32, 4, 128, 8, 1, 64},
            .topology_cart = 211,
            .topology_graph = 212,
            .err_arg = 13,
            .op_null = 0x20,
            .group_null = 0x108,
            .window_null = 0x110,
            .tag_ub_key = 501,
            .order_c = 12,
            .thread_funneled = 1024,
            .combiners = {102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 116},
            .slow_groups = is_open_mpi,
            .finalizes_world = !is_open_mpi};
}

}  // namespace

int Abi::logged_file_mode(int mode) const {
    int logged = mode >> file_modes.size() << file_modes.size();
    for (std::size_t bit = 0; bit < file_modes.size(); ++bit) logged |= (mode & file_modes[bit]) != 0 ? 1 << bit : 0;
    return logged;
}

std::optional<Abi> detect_abi() {
    const auto library = module_at(find_symbol(landmark, landmark));
    if (!library) return std::nullopt;
    const auto find = [&](const char* name) { return symbol_seen_from(library->loaded_name, name); };
    switch (abi_family(find)) {
        case AbiFamily::open_mpi:
            return open_mpi();
        case AbiFamily::mpich:
            return mpich();
        case AbiFamily::standard:
            return standard(find("opal_progress") != nullptr);
        case AbiFamily::unknown:
            break;
    }
    return std::nullopt;
}

bool is_fault_tolerant() {
    // Open MPI's ULFM, which `--with-ft ulfm` turns on.
    const auto* enabled = reinterpret_cast<const bool*>(open_mpi_object("ompi_ftmpi_enabled"));
    return enabled != nullptr && *enabled;
}

}  // namespace rollcall::mpi
