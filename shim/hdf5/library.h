// One loaded copy of HDF5. A process may hold several, such as an h5py wheel's beside netCDF's.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "observer/observer.h"
#include "recorder/recorder.h"
#include "recorder/word_map.h"

namespace rollcall::hdf5 {

// Of a compound type.
using MemberNames = std::set<std::string>;

// The functions that rollcall calls. They are the same from 1.10 to 2.x, save that some may be absent.
// clang-format off
#define ROLLCALL_HDF5_QUERIES(X) \
    X(H5Iget_type) X(H5Iget_ref) X(H5Iis_valid) X(H5Ewalk2) X(H5free_memory) \
    X(H5Tget_class) X(H5Tget_size) X(H5Tget_sign) X(H5Tget_order) X(H5Tget_nmembers) X(H5Tget_member_name) \
    X(H5Tget_member_type) X(H5Tget_member_offset) X(H5Tget_super) X(H5Tis_variable_str) X(H5Tclose) \
    X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints) X(H5Sclose) \
    X(H5Sget_select_npoints) X(H5Sget_select_bounds) X(H5Sget_select_type) X(H5Sis_regular_hyperslab) \
    X(H5Sget_regular_hyperslab) X(H5Sget_select_hyper_nblocks) X(H5Sget_select_hyper_blocklist) \
    X(H5Sget_select_elem_pointlist) X(H5Eset_auto1) X(H5Eset_auto2) \
    X(H5Pget_layout) X(H5Pget_chunk) X(H5Pget_nfilters) X(H5Pget_filter2) X(H5Pget_alloc_time) X(H5Pclose) \
    X(H5Pget_fclose_degree) X(H5Pget_all_coll_metadata_ops) X(H5Pget_dxpl_mpio) X(H5Pset_dxpl_mpio) \
    X(H5Pfill_value_defined) X(H5Pget_fill_value) \
    X(H5Pget_driver) X(H5FDdriver_query) X(H5I_object) X(H5P_exist_plist) X(H5P_peek) \
    X(H5Dget_create_plist) X(H5Dget_space) X(H5Dget_offset) X(H5Aget_space) X(H5Aget_type) \
    X(H5Oget_info2) X(H5Oget_info3) X(H5Fget_name) X(H5Pget_elink_file_cache_size) X(H5Pget_vol_cap_flags)
// clang-format on

enum class Query : std::uint8_t {
#define ROLLCALL_ROW(name) name,
    ROLLCALL_HDF5_QUERIES(ROLLCALL_ROW) count
#undef ROLLCALL_ROW
};

// A file access list that holds a communicator.
struct AccessList {
    // Noted at once, since the program may free its own communicator before it uses the list.
    std::optional<format::Members> members;
    format::Handle* handle = nullptr;
    const void* process = nullptr;  // whose log the handle is in
};

class Library {
  public:
    Library(std::size_t number, std::string loaded_name);

    // The copy that code at this address is linked to. Null if none is loaded.
    [[gnu::always_inline]] static Library* called_from(std::uintptr_t address) noexcept {
        const std::uint64_t entry = place_of(address).load(std::memory_order_acquire);
        return entry >> 4U == address ? copy_of(entry) : search_from(address);
    }
    // That copy's H5open, or null unless the caller is known and the copy has started.
    [[gnu::always_inline]] static void* open_once_started(std::uintptr_t address) {
        const std::uint64_t copy = place_of(address).load(std::memory_order_acquire) ^ address << 4U;
        return usually(copy <= most_copies) ? opens_[copy].load(std::memory_order_relaxed) : nullptr;
    }
    [[nodiscard]] bool has_started() const { return opens_[number_] != nullptr; }
    void set_started(bool started) { opens_[number_] = started ? real(Call::H5open, "H5open") : nullptr; }

    [[nodiscard]] bool has(Query query) const { return queries_[static_cast<std::size_t>(query)] != nullptr; }
    template <class Result = int, class... Arguments>
    Result ask(Query query, Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(queries_[static_cast<std::size_t>(query)])(arguments...);
    }
    // Whether a property list can be asked about without HDF5 printing an error.
    [[nodiscard]] bool usable(Id list) const { return list > 0 && ask(Query::H5Iis_valid, list) > 0; }

    // The real function behind a wrapper, or null.
    [[gnu::always_inline]] void* real(Call call, const char* symbol) noexcept {
        void* found = known_real(call);
        return found != nullptr ? found : look_up(call, symbol);
    }
    // Null until `real` has found it.
    [[nodiscard, gnu::always_inline]] void* known_real(Call call) const {
        return real_[row_of(call)].load(std::memory_order_relaxed);
    }

    // What the symbol wrappers track, by id.
    WordMap<Object*>& objects(const Held& /*held*/) { return objects_; }
    std::unordered_map<Id, AccessList>& access_lists(const Held& /*held*/) { return access_lists_; }
    // Null if it is not tracked.
    [[gnu::always_inline]] Object* object(const Held& /*held*/, Id id) const {
        Object** found = objects_.find(id);
        return found != nullptr ? *found : nullptr;
    }

    std::atomic<bool> in_use = false;  // until then no id needs looking up, and the recorder need not start
    std::atomic<bool> started_before_mpi = false;
    std::atomic<bool> prints_errors = true;  // a program that turns this off means to handle them itself

    // Whether a transfer list asks for collective mode. HDF5 takes a fifth of a small write's time to say.
    bool is_collective(Id list) {
        if (list <= 0) return false;
        const Id known = transfer_mode(list).load(std::memory_order_relaxed);
        return known != list && (known == -list || learn_transfer_mode(list));
    }
    void forget_transfer_mode(Id list) { transfer_mode(list) = 0; }
    // Ids start again when HDF5 does.
    void forget_transfer_modes() { std::ranges::fill(transfer_modes_, 0); }

  private:
    static constexpr std::size_t most_copies = 15;
    static constexpr auto first_row = static_cast<std::size_t>(Call::family_hdf5);
    static constexpr std::size_t rows = static_cast<std::size_t>(Call::limit) - first_row;
    static std::size_t row_of(Call call) { return static_cast<std::size_t>(call) - first_row; }

    static std::atomic<std::uint64_t>& place_of(std::uintptr_t address) {
        return by_caller_[static_cast<std::uint32_t>(address) * 0x61c88647U >> 22U];
    }
    static Library* copy_of(std::uint64_t entry) { return copies_[(entry & 15U) - 1].load(std::memory_order_relaxed); }
    static Library* search_from(std::uintptr_t address) noexcept;
    static std::optional<std::size_t> copy_with(void* symbol);

    std::atomic<Id>& transfer_mode(Id list) { return transfer_modes_[list % transfer_modes_.size()]; }
    bool learn_transfer_mode(Id list);
    void* look_up(Call call, const char* symbol) noexcept;

    static inline std::array<std::atomic<void*>, most_copies> landmarks_;
    static inline std::array<std::atomic<Library*>, most_copies> copies_;
    // A return address, shifted, and the number of its copy.
    static inline std::array<std::atomic<std::uint64_t>, 1024> by_caller_;
    // By a copy's number: its H5open, while it is started.
    static inline std::array<std::atomic<void*>, 1 + most_copies> opens_;

    std::size_t number_;  // 1 + its index
    std::string loaded_name_;
    WordMap<Object*> objects_{SIZE_MAX};
    std::unordered_map<Id, AccessList> access_lists_;
    std::array<std::atomic<Id>, 16> transfer_modes_{};  // a list's id, negated if it is collective
    std::array<void*, static_cast<std::size_t>(Query::count)> queries_{};
    std::array<std::atomic<void*>, rows> real_{};
};

// Closes an id of our own.
class OwnId {
  public:
    OwnId(const Library& library, Query close, Id id) : library_(library), close_(close), id_(id) {}
    ~OwnId() {
        if (id_ > 0) library_.ask(close_, id_);
    }
    OwnId(const OwnId&) = delete;
    OwnId& operator=(const OwnId&) = delete;

    [[nodiscard]] Id get() const { return id_; }

  private:
    const Library& library_;
    Query close_;
    Id id_;
};

}  // namespace rollcall::hdf5
