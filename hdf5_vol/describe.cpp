// From the connector's generic callbacks back to the calls that the program made.
#include "describe.h"

namespace rollcall::vol {

void Described::at(const Location* where) {
    if (where->type == H5VL_OBJECT_BY_NAME) {
        name = where->loc_data.loc_by_name.name;
        access = where->loc_data.loc_by_name.lapl_id;
    } else if (where->type == H5VL_OBJECT_BY_IDX) {
        name = where->loc_data.loc_by_idx.name;
        access = where->loc_data.loc_by_idx.lapl_id;
        set_number(static_cast<std::int64_t>(where->loc_data.loc_by_idx.n));
    }
}

void Described::attribute_create(const Location* where, const char* attribute_name, hid_t type_id, hid_t space_id,
                                 ...) {
    call = Call::H5Acreate2;
    opens = H5I_ATTR;
    at(where);
    attribute = attribute_name;
    type = type_id;
    space = space_id;
}

void Described::attribute_open(const Location* where, const char* attribute_name, hid_t access_list, ...) {
    call = Call::H5Aopen;
    opens = H5I_ATTR;
    access = access_list;
    at(where);
    attribute = attribute_name;
}

void Described::attribute_write(hid_t type_id, const void* data, ...) {
    call = Call::H5Awrite;
    type = type_id;
    values = data;
}

void Described::attribute_get(H5VL_attr_get_args_t* arguments, ...) {
    if (arguments->op_type == H5VL_ATTR_GET_INFO) {
        at(&arguments->args.get_info.loc_params);
        if (name != nullptr) call = Call::H5Aget_info_by_name;
        attribute = arguments->args.get_info.attr_name;
    } else if (arguments->op_type == H5VL_ATTR_GET_NAME) {
        at(&arguments->args.get_name.loc_params);
        if (name != nullptr) call = Call::H5Aget_name_by_idx;
    }
}

void Described::attribute_specific(const Location* where, H5VL_attr_specific_args_t* arguments, ...) {
    at(where);
    switch (arguments->op_type) {
        case H5VL_ATTR_DELETE:
            call = Call::H5Adelete;
            attribute = arguments->args.del.name;
            break;
        case H5VL_ATTR_DELETE_BY_IDX:
            call = Call::H5Adelete;
            set_number(static_cast<std::int64_t>(arguments->args.delete_by_idx.n));
            break;
        case H5VL_ATTR_EXISTS:
            call = Call::H5Aexists;
            attribute = arguments->args.exists.name;
            break;
        case H5VL_ATTR_ITER:
            call = Call::H5Aiterate2;
            break;
        case H5VL_ATTR_RENAME:
            call = Call::H5Arename;
            attribute = arguments->args.rename.old_name;
            second_text = arguments->args.rename.new_name;
            break;
    }
}

void Described::dataset_create(const Location* /*self*/, const char* path, hid_t /*link_list*/, hid_t type_id,
                               hid_t space_id, hid_t creation_list, hid_t access_list, ...) {
    call = Call::H5Dcreate2;
    opens = H5I_DATASET;
    name = path;
    type = type_id;
    space = space_id;
    creation = creation_list;
    access = access_list;
}

void Described::dataset_specific(H5VL_dataset_specific_args_t* arguments, ...) {
    refreshes = arguments->op_type == H5VL_DATASET_REFRESH;
    if (arguments->op_type == H5VL_DATASET_FLUSH) call = Call::H5Dflush;
    if (arguments->op_type != H5VL_DATASET_SET_EXTENT) return;
    call = Call::H5Dset_extent;
    extent = reinterpret_cast<const std::uint64_t*>(arguments->args.set_extent.size);
}

void Described::datatype_commit(const Location* /*self*/, const char* path, hid_t type_id, hid_t /*link_list*/,
                                hid_t /*creation_list*/, hid_t access_list, ...) {
    call = Call::H5Tcommit2;
    opens = H5I_DATATYPE;
    access = access_list;
    name = path;
    type = type_id;
}

void Described::datatype_specific(H5VL_datatype_specific_args_t* arguments, ...) {
    refreshes = arguments->op_type == H5VL_DATATYPE_REFRESH;
    if (arguments->op_type == H5VL_DATATYPE_FLUSH) call = Call::H5Tflush;
}

void Described::group_create(const Location* /*self*/, const char* path, hid_t /*link_list*/, hid_t /*creation_list*/,
                             hid_t access_list, ...) {
    call = Call::H5Gcreate2;
    opens = H5I_GROUP;
    access = access_list;
    name = path;
}

void Described::group_get(H5VL_group_get_args_t* arguments, ...) {
    if (arguments->op_type != H5VL_GROUP_GET_INFO) return;
    call = Call::H5Gget_info;
    at(&arguments->args.get_info.loc_params);
}

void Described::group_specific(H5VL_group_specific_args_t* arguments, ...) {
    refreshes = arguments->op_type == H5VL_GROUP_REFRESH;
    if (arguments->op_type == H5VL_GROUP_FLUSH) {
        call = Call::H5Gflush;
    } else if (arguments->op_type == H5VL_GROUP_MOUNT) {
        call = Call::H5Fmount;
        name = arguments->args.mount.name;
    } else if (arguments->op_type == H5VL_GROUP_UNMOUNT) {
        call = Call::H5Funmount;
        name = arguments->args.unmount.name;
    }
}

void Described::group_optional([[maybe_unused]] H5VL_optional_args_t* arguments, ...) {
#ifndef H5_NO_DEPRECATED_SYMBOLS
    if (arguments->op_type != H5VL_NATIVE_GROUP_ITERATE_OLD) return;
    call = Call::H5Giterate;
    at(&static_cast<H5VL_native_group_optional_args_t*>(arguments->args)->iterate_old.loc_params);
#endif
}

void Described::link_create(const Location* where, const H5VL_link_create_args_t* arguments) {
    if (arguments->op_type == H5VL_LINK_CREATE_HARD) {
        call = Call::H5Lcreate_hard;
        const auto& hard = arguments->args.hard;
        second = hard.curr_obj != nullptr ? tracked_of(hard.curr_obj) : location;
        at(&hard.curr_loc_params);
        second_name = name;
    } else if (arguments->op_type == H5VL_LINK_CREATE_SOFT) {
        call = Call::H5Lcreate_soft;
        text = arguments->args.soft.target;
    } else {
        // An external link is a byte of flags and two strings, the file and the object in it.
        const auto& link = arguments->args.ud;
        const std::string_view data(static_cast<const char*>(link.buf), link.buf != nullptr ? link.buf_size : 0);
        const bool external =
            link.type == H5L_TYPE_EXTERNAL && data.ends_with('\0') && data.find('\0', 1) < data.size() - 1;
        call = external ? Call::H5Lcreate_external : Call::H5Lcreate_ud;
        if (!external) set_number(link.type);
        text = external ? &data[1] : nullptr;
        second_text = external ? &data[data.find('\0', 1) + 1] : nullptr;
    }
    at(where);
}

void Described::link_get(const Location* where, H5VL_link_get_args_t* arguments, ...) {
    at(where);
    call = arguments->op_type == H5VL_LINK_GET_INFO   ? Call::H5Lget_info
           : arguments->op_type == H5VL_LINK_GET_NAME ? Call::H5Lget_name_by_idx
                                                      : Call::H5Lget_val;
}

void Described::link_specific(const Location* where, H5VL_link_specific_args_t* arguments, ...) {
    at(where);
    call = arguments->op_type == H5VL_LINK_DELETE   ? Call::H5Ldelete
           : arguments->op_type == H5VL_LINK_EXISTS ? Call::H5Lexists
           : arguments->args.iterate.recursive      ? Call::H5Lvisit
                                                    : Call::H5Literate;
}

void Described::object_open(const Location* where, H5I_type_t* type_opened, ...) {
    call = where->type == H5VL_OBJECT_BY_IDX ? Call::H5Oopen_by_idx : Call::H5Oopen;
    opened = type_opened;
    at(where);
}

void Described::object_get(const Location* where, H5VL_object_get_args_t* arguments, ...) {
    at(where);
    if (arguments->op_type == H5VL_OBJECT_GET_INFO && name != nullptr) call = Call::H5Oget_info_by_name3;
}

void Described::object_specific(const Location* where, H5VL_object_specific_args_t* arguments, ...) {
    at(where);
    switch (arguments->op_type) {
        case H5VL_OBJECT_CHANGE_REF_COUNT:
            call = arguments->args.change_rc.delta > 0 ? Call::H5Oincr_refcount : Call::H5Odecr_refcount;
            break;
        case H5VL_OBJECT_EXISTS:
            call = Call::H5Oexists_by_name;
            break;
        case H5VL_OBJECT_VISIT:
            call = Call::H5Ovisit3;
            break;
        case H5VL_OBJECT_FLUSH:
            call = Call::H5Oflush;
            break;
        case H5VL_OBJECT_REFRESH:
            refreshes = true;
            break;
        case H5VL_OBJECT_LOOKUP:
            break;
    }
}

void Described::object_optional(const Location* where, H5VL_optional_args_t* arguments, ...) {
    if (arguments->op_type != H5VL_NATIVE_OBJECT_SET_COMMENT) return;
    call = Call::H5Oset_comment;
    at(where);
    text = static_cast<H5VL_native_object_optional_args_t*>(arguments->args)->set_comment.comment;
}

}  // namespace rollcall::vol
