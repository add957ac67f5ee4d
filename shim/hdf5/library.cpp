// Finds the HDF5 that each caller would have reached without us.
#include "hdf5/library.h"

#include <dlfcn.h>

#include <utility>

#include "common/saved_errno.h"
#include "loader/copies.h"
#include "loader/modules.h"
#include "loader/symbols.h"

namespace rollcall::hdf5 {
namespace {

// Any symbol that every HDF5 has and that we do not export.
constexpr const char* landmark = "H5Iget_type";

void* function_of(const std::string& loaded_name, const char* name) {
    if (!loaded_name.empty()) return symbol_seen_from(loaded_name, name);
    // HDF5 is linked into a program that exports it, where the program's own definitions come first.
    return first_global(name);
}

}  // namespace

Library::Library(std::size_t number, std::string loaded_name) : number_(number), loaded_name_(std::move(loaded_name)) {
#define ROLLCALL_ROW(name) queries_[static_cast<std::size_t>(Query::name)] = function_of(loaded_name_, #name);
    ROLLCALL_HDF5_QUERIES(ROLLCALL_ROW)
#undef ROLLCALL_ROW
}

std::optional<std::size_t> Library::copy_with(void* symbol) {
    const std::optional<Module> module = module_at(symbol);
    for (std::size_t index = 0; module && index < most_copies; ++index) {
        void* known = nullptr;
        if (!landmarks_[index].compare_exchange_strong(known, symbol) && known != symbol) continue;
        if (copies_[index] == nullptr) {
            // Kept loaded: its addresses are cached for good.
            if (dlopen(module->loaded_name.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlerror();
            auto* fresh = new Library(index + 1, module->loaded_name);
            Library* none = nullptr;
            if (!copies_[index].compare_exchange_strong(none, fresh)) delete fresh;
        }
        return index;
    }
    return std::nullopt;
}

Library* Library::search_from(std::uintptr_t address) noexcept {
    // Two callers can share a place, and the search costs microseconds, so each has a second place.
    std::atomic<std::uint64_t>& spare = by_caller_[address * 0xd1b54a32d192ed03U >> 54U];
    if (const std::uint64_t entry = spare.load(std::memory_order_acquire); entry >> 4U == address)
        return copy_of(entry);
    const SavedErrno saved;
    const std::optional<std::size_t> index = copy_with(landmark_for(address, landmark));
    if (!index) return nullptr;
    (place_of(address) == 0 ? place_of(address) : spare).store(address << 4U | (*index + 1), std::memory_order_release);
    return copies_[*index];
}

bool Library::learn_transfer_mode(Id list) {
    if (!usable(list)) return false;
    int collective = 0;
    ask(Query::H5Pget_dxpl_mpio, list, &collective);
    transfer_mode(list) = collective != 0 ? -list : list;
    return collective != 0;
}

void* Library::look_up(Call call, const char* symbol) noexcept {
    const SavedErrno saved;
    void* found = next_interposer(symbol, landmark);
    if (found == nullptr) found = symbol_seen_from(loaded_name_, symbol);
    real_[row_of(call)] = found;
    return found;
}

}  // namespace rollcall::hdf5
