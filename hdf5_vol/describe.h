// Says what each callback's arguments mean, in the terms that the symbol wrappers use too.
#pragma once

#include "wrapper.h"

namespace rollcall::vol {

using Location = H5VL_loc_params_t;

// Its call is `none` for an operation that is not recorded. The functions take their callback's first arguments.
struct Described : hdf5::Operation {
    Described() = default;
    Described(const Described&) = delete;

    void at(const Location* where);
    void set_number(std::int64_t value) { number = &(number_ = value); }

    void attribute_create(const Location* where, const char* attribute_name, hid_t type_id, hid_t space_id, ...);
    void attribute_open(const Location* where, const char* attribute_name, hid_t access_list, ...);
    void attribute_write(hid_t type_id, const void* data, ...);
    void attribute_get(H5VL_attr_get_args_t* arguments, ...);
    void attribute_specific(const Location* where, H5VL_attr_specific_args_t* arguments, ...);
    void dataset_create(const Location*, const char* path, hid_t, hid_t type_id, hid_t space_id, hid_t creation_list,
                        hid_t access_list, ...);
    void dataset_specific(H5VL_dataset_specific_args_t* arguments, ...);
    void datatype_commit(const Location*, const char* path, hid_t type_id, hid_t, hid_t, hid_t access_list, ...);
    void datatype_specific(H5VL_datatype_specific_args_t* arguments, ...);
    void group_create(const Location*, const char* path, hid_t, hid_t, hid_t access_list, ...);
    void group_get(H5VL_group_get_args_t* arguments, ...);
    void group_specific(H5VL_group_specific_args_t* arguments, ...);
    void group_optional(H5VL_optional_args_t* arguments, ...);
    void link_create(const Location* where, const H5VL_link_create_args_t* arguments);
    void link_get(const Location* where, H5VL_link_get_args_t* arguments, ...);
    void link_specific(const Location* where, H5VL_link_specific_args_t* arguments, ...);
    void object_open(const Location* where, H5I_type_t* type_opened, ...);
    void object_get(const Location* where, H5VL_object_get_args_t* arguments, ...);
    void object_specific(const Location* where, H5VL_object_specific_args_t* arguments, ...);
    void object_optional(const Location* where, H5VL_optional_args_t* arguments, ...);

    template <Call which, H5I_type_t what>
    void open_by_name(const Location* /*self*/, const char* path, hid_t access_list, ...) {
        call = which;
        opens = what;
        name = path;
        access = access_list;
    }

    H5I_type_t opens = H5I_BADID;
    const H5I_type_t* opened = &opens;
    bool refreshes = false;  // HDF5 closes the object during the call, and wraps it anew

  private:
    std::int64_t number_ = 0;
};

}  // namespace rollcall::vol
