// One loaded copy of HDF5. A process may hold several, such as an h5py wheel's beside netCDF's.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <unordered_map>

#include "format/log.h"
#include "hdf5/observer.h"

namespace rollcall::hdf5 {

// The functions that rollcall calls. They are the same from 1.10 to 2.x, save that some may be absent.
// clang-format off
#define ROLLCALL_HDF5_QUERIES(X) \
    X(H5Iget_type) X(H5Iget_ref) X(H5Iis_valid) X(H5Ewalk2) X(H5free_memory) \
    X(H5Tget_class) X(H5Tget_size) X(H5Tget_sign) X(H5Tget_order) X(H5Tget_nmembers) X(H5Tget_member_name) \
    X(H5Tget_member_type) X(H5Tget_member_offset) X(H5Tget_super) X(H5Tis_variable_str) X(H5Tclose) \
    X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints) X(H5Sclose) \
    X(H5Pget_layout) X(H5Pget_chunk) X(H5Pget_nfilters) X(H5Pget_filter2) X(H5Pget_alloc_time) X(H5Pclose) \
    X(H5Pget_fclose_degree) X(H5Pget_all_coll_metadata_ops) X(H5Pget_dxpl_mpio) \
    X(H5Dget_create_plist) X(H5Dget_space) X(H5Dget_offset) X(H5Aget_space) X(H5Oget_info2) X(H5Oget_info3)
// clang-format on

enum class Query : std::uint8_t {
#define ROLLCALL_ROW(name) name,
    ROLLCALL_HDF5_QUERIES(ROLLCALL_ROW) count
#undef ROLLCALL_ROW
};

// A file access list that holds a communicator.
struct AccessList {
    std::uintptr_t communicator = 0;
    format::Handle* handle = nullptr;
    const void* process = nullptr;  // whose log the handle is in
};

class Library {
  public:
    explicit Library(std::string loaded_name);

    // The copy that code at this address is linked to. Null if none is loaded.
    static Library* called_from(std::uintptr_t address) noexcept;

    [[nodiscard]] bool has(Query query) const { return queries_[static_cast<std::size_t>(query)] != nullptr; }
    template <class Result = int, class... Arguments>
    Result ask(Query query, Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(queries_[static_cast<std::size_t>(query)])(arguments...);
    }
    // Whether a property list can be asked about without HDF5 printing an error.
    [[nodiscard]] bool usable(Id list) const { return list > 0 && ask(Query::H5Iis_valid, list) > 0; }

    // The real function behind a wrapper, or null.
    void* real(Call call, const char* symbol) noexcept {
        void* found = real_[static_cast<std::size_t>(call) - first_hdf5_call].load(std::memory_order_relaxed);
        return found != nullptr ? found : look_up(call, symbol);
    }

    // What the symbol wrappers track. These need the recorder's lock.
    std::unordered_map<Id, Object*> objects;
    std::unordered_map<Id, AccessList> access_lists;
    std::atomic<bool> in_use = false;  // until then no id needs looking up, and the recorder need not start

  private:
    void* look_up(Call call, const char* symbol) noexcept;

    std::string loaded_name_;
    std::array<void*, static_cast<std::size_t>(Query::count)> queries_{};
    std::array<std::atomic<void*>, call_limit - first_hdf5_call> real_{};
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
