// One copy of HDF5 that has loaded the connector. A process may hold several, and they share this one plugin.
#pragma once

#include <string_view>

#include "observer/observer.h"

// After the table of calls, some of whose names they redefine.
#include <H5VLconnector_passthru.h>
#include <H5VLnative.h>

namespace rollcall::vol {

// clang-format off
#define ROLLCALL_PUBLIC_FUNCTIONS(X) \
    X(H5allocate_memory) X(H5get_libversion) X(H5is_library_terminating) X(H5VLconnector_str_to_info) \
    X(H5VLintrospect_get_conn_cls) X(H5VLregister_connector_by_name) X(H5VLregister_connector_by_value)
// clang-format on

class Host {
  public:
    // The copy that holds this address. Null if that is no HDF5 that can take the connector.
    static Host* at(const void* address) noexcept;

#define ROLLCALL_ROW(name) decltype(&::name) name = nullptr;
    ROLLCALL_PUBLIC_FUNCTIONS(ROLLCALL_ROW)
#undef ROLLCALL_ROW
    herr_t (*H5Pget_vol_info)(hid_t, void**) = nullptr;
    hid_t (*H5VL_pass_through_register)() = nullptr;  // 1.14 only

    // Internal, for properties that cannot be read or changed in public without copying a communicator.
    void* (*H5I_object)(hid_t) = nullptr;
    herr_t (*H5P_peek)(void*, const char*, void*) = nullptr;
    herr_t (*H5P_poke)(void*, const char*, const void*) = nullptr;

    [[nodiscard]] hid_t default_transfer_list() const { return *default_transfer_list_; }
    [[nodiscard]] bool is_collective(hid_t transfer_list) const;
    [[nodiscard]] bool is_shutting_down() const;

    // Both are null if calls only pass through.
    hdf5::Observer* observer = nullptr;
    hdf5::Library* library = nullptr;

  private:
    bool resolve(void* module);

    const hid_t* default_transfer_list_ = nullptr;
};

// Prints one line on standard error.
void complain(std::string_view problem, std::string_view detail = "");

}  // namespace rollcall::vol
