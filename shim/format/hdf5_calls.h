// The table of HDF5 calls. A call's number in the log is its row, so rows are only ever added at the end.
//
// A row is ROW(symbol, name of the operation, shape, traits, the role of each parameter), in the words of
// format/row.h. Versioned, `_async` and `_by_name` forms of a call share one operation, and so match across ranks.
#pragma once

// clang-format off

// A call and its `_async` form, which adds the caller's file, function and line in front and an event set behind.
#define ROLLCALL_ASYNC(ROW, symbol, async_symbol, operation, shape, traits, ...) \
    ROW(symbol, operation, shape, traits, __VA_ARGS__) \
    ROW(async_symbol, operation, shape, traits, unread, unread, unread, __VA_ARGS__, unread)

#define ROLLCALL_HDF5_CALLS(ROW) \
    ROLLCALL_ASYNC(ROW, H5Fcreate, H5Fcreate_async, H5Fcreate, h5_file_open, \
        blocks | collective | creates_scope | returns_id, name, flags, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Fopen, H5Fopen_async, H5Fopen, h5_file_open, \
        blocks | collective | creates_scope | returns_id, name, flags, access_list) \
    ROW(H5Fdelete, H5Fdelete, h5_file_delete, blocks | collective, name, access_list) \
    ROLLCALL_ASYNC(ROW, H5Freopen, H5Freopen_async, H5Freopen, h5_reopen, blocks | collective | returns_id, location) \
    ROLLCALL_ASYNC(ROW, H5Fflush, H5Fflush_async, H5Fflush, h5_flush, blocks | collective, location, unread) \
    ROW(H5Fmount, H5Fmount, h5_change, blocks | collective, location, name, unread, unread) \
    ROW(H5Funmount, H5Funmount, h5_change, blocks | collective, location, name) \
    ROLLCALL_ASYNC(ROW, H5Fclose, H5Fclose_async, H5Fclose, h5_close, blocks, location) \
    ROLLCALL_ASYNC(ROW, H5Dcreate2, H5Dcreate_async, H5Dcreate, h5_create, blocks | collective | returns_id, \
        location, name, datatype, dataspace, unread, creation_list, access_list) \
    ROW(H5Dcreate1, H5Dcreate, h5_create, blocks | collective | returns_id, \
        location, name, datatype, dataspace, creation_list) \
    ROW(H5Dcreate_anon, H5Dcreate, h5_create, blocks | collective | returns_id, \
        location, datatype, dataspace, creation_list, unread) \
    ROLLCALL_ASYNC(ROW, H5Dopen2, H5Dopen_async, H5Dopen, h5_open, blocks | returns_id, location, name, access_list) \
    ROW(H5Dopen1, H5Dopen, h5_open, blocks | returns_id, location, name) \
    ROLLCALL_ASYNC(ROW, H5Dread, H5Dread_async, H5Dread, h5_read, blocks, \
        location, datatype, memory_space, file_space, transfer_list, values) \
    ROLLCALL_ASYNC(ROW, H5Dread_multi, H5Dread_multi_async, H5Dread, h5_read, blocks, \
        location_count, locations, datatypes, memory_spaces, file_spaces, transfer_list, buffers) \
    ROLLCALL_ASYNC(ROW, H5Dwrite, H5Dwrite_async, H5Dwrite, h5_write, blocks, \
        location, datatype, memory_space, file_space, transfer_list, values) \
    ROLLCALL_ASYNC(ROW, H5Dwrite_multi, H5Dwrite_multi_async, H5Dwrite, h5_write, blocks, \
        location_count, locations, datatypes, memory_spaces, file_spaces, transfer_list, buffers) \
    ROLLCALL_ASYNC(ROW, H5Dset_extent, H5Dset_extent_async, H5Dset_extent, h5_change, blocks | collective, \
        location, extent) \
    ROW(H5Dextend, H5Dextend, h5_change, blocks | collective, location, extent) \
    ROW(H5Dflush, H5Dflush, h5_change, blocks | collective, location) \
    ROLLCALL_ASYNC(ROW, H5Dclose, H5Dclose_async, H5Dclose, h5_close, blocks, location) \
    ROLLCALL_ASYNC(ROW, H5Gcreate2, H5Gcreate_async, H5Gcreate, h5_create, blocks | collective | returns_id, \
        location, name, unread, unread, access_list) \
    ROW(H5Gcreate1, H5Gcreate, h5_create, blocks | collective | returns_id, location, name, unread) \
    ROW(H5Gcreate_anon, H5Gcreate, h5_create, blocks | collective | returns_id, location, unread, unread) \
    ROLLCALL_ASYNC(ROW, H5Gopen2, H5Gopen_async, H5Gopen, h5_open, blocks | returns_id, location, name, access_list) \
    ROW(H5Gopen1, H5Gopen, h5_open, blocks | returns_id, location, name) \
    ROW(H5Gflush, H5Gflush, h5_change, blocks | collective, location) \
    ROW(H5Gunlink, H5Ldelete, h5_change, blocks | collective, location, name) \
    ROW(H5Gmove, H5Lmove, h5_change, blocks | collective, location, name, second_name) \
    ROW(H5Gmove2, H5Lmove, h5_change, blocks | collective, location, name, second_location, second_name) \
    ROW(H5Glink, H5Glink, h5_change, blocks | collective, location, flags, text, name) \
    ROW(H5Glink2, H5Glink, h5_change, blocks | collective, unread, text, flags, location, name) \
    ROW(H5Gset_comment, H5Oset_comment, h5_change, blocks | collective, location, name, text) \
    ROLLCALL_ASYNC(ROW, H5Gget_info, H5Gget_info_async, H5Gget_info, h5_inquire, blocks, location, unread) \
    ROLLCALL_ASYNC(ROW, H5Gget_info_by_name, H5Gget_info_by_name_async, H5Gget_info, h5_inquire, blocks, \
        location, name, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Gclose, H5Gclose_async, H5Gclose, h5_close, blocks, location) \
    ROLLCALL_ASYNC(ROW, H5Tcommit2, H5Tcommit_async, H5Tcommit, h5_commit, blocks | collective, \
        location, name, datatype, unread, unread, access_list) \
    ROW(H5Tcommit1, H5Tcommit, h5_commit, blocks | collective, location, name, datatype) \
    ROW(H5Tcommit_anon, H5Tcommit, h5_commit, blocks | collective, location, datatype, unread, unread) \
    ROLLCALL_ASYNC(ROW, H5Topen2, H5Topen_async, H5Topen, h5_open, blocks | returns_id, location, name, access_list) \
    ROW(H5Topen1, H5Topen, h5_open, blocks | returns_id, location, name) \
    ROLLCALL_ASYNC(ROW, H5Tclose, H5Tclose_async, H5Tclose, h5_close, blocks, location) \
    ROLLCALL_ASYNC(ROW, H5Acreate2, H5Acreate_async, H5Acreate, h5_create, blocks | collective | returns_id, \
        location, attribute, datatype, dataspace, unread, unread) \
    ROW(H5Acreate1, H5Acreate, h5_create, blocks | collective | returns_id, \
        location, attribute, datatype, dataspace, unread) \
    ROLLCALL_ASYNC(ROW, H5Acreate_by_name, H5Acreate_by_name_async, H5Acreate, h5_create, \
        blocks | collective | returns_id, location, name, attribute, datatype, dataspace, unread, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Aopen, H5Aopen_async, H5Aopen, h5_open, blocks | returns_id, \
        location, attribute, access_list) \
    ROW(H5Aopen_name, H5Aopen, h5_open, blocks | returns_id, location, attribute) \
    ROW(H5Aopen_idx, H5Aopen, h5_open, blocks | returns_id, location, unread) \
    ROLLCALL_ASYNC(ROW, H5Aopen_by_name, H5Aopen_by_name_async, H5Aopen, h5_open, blocks | returns_id, \
        location, name, attribute, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Aopen_by_idx, H5Aopen_by_idx_async, H5Aopen, h5_open, blocks | returns_id, \
        location, name, unread, unread, index, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Awrite, H5Awrite_async, H5Awrite, h5_change, blocks | collective, \
        location, datatype, values) \
    ROLLCALL_ASYNC(ROW, H5Arename, H5Arename_async, H5Arename, h5_change, blocks | collective, \
        location, attribute, second_text) \
    ROLLCALL_ASYNC(ROW, H5Arename_by_name, H5Arename_by_name_async, H5Arename, h5_change, blocks | collective, \
        location, name, attribute, second_text, access_list) \
    ROW(H5Adelete, H5Adelete, h5_change, blocks | collective, location, attribute) \
    ROW(H5Adelete_by_name, H5Adelete, h5_change, blocks | collective, location, name, attribute, access_list) \
    ROW(H5Adelete_by_idx, H5Adelete, h5_change, blocks | collective, \
        location, name, unread, unread, index, access_list) \
    ROW(H5Aexists, H5Aexists, h5_inquire, blocks, location, attribute) \
    ROW(H5Aexists_async, H5Aexists, h5_inquire, blocks, unread, unread, unread, location, attribute, unread, unread) \
    ROW(H5Aexists_by_name, H5Aexists, h5_inquire, blocks, location, name, attribute, access_list) \
    ROW(H5Aiterate2, H5Aiterate, h5_iterate, blocks, location, unread, unread, unread, callback, callback_data) \
    ROW(H5Aiterate_by_name, H5Aiterate, h5_iterate, blocks, \
        location, name, unread, unread, unread, callback, callback_data, access_list) \
    ROLLCALL_ASYNC(ROW, H5Aclose, H5Aclose_async, H5Aclose, h5_close, blocks, location) \
    ROLLCALL_ASYNC(ROW, H5Lcreate_hard, H5Lcreate_hard_async, H5Lcreate_hard, h5_change, blocks | collective, \
        second_location, second_name, location, name, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Lcreate_soft, H5Lcreate_soft_async, H5Lcreate_soft, h5_change, blocks | collective, \
        text, location, name, unread, access_list) \
    ROW(H5Lcreate_external, H5Lcreate_external, h5_change, blocks | collective, \
        text, second_text, location, name, unread, access_list) \
    ROW(H5Lcreate_ud, H5Lcreate_ud, h5_change, blocks | collective, \
        location, name, flags, unread, unread, unread, access_list) \
    ROW(H5Lcopy, H5Lcopy, h5_change, blocks | collective, \
        second_location, second_name, location, name, unread, access_list) \
    ROW(H5Lmove, H5Lmove, h5_change, blocks | collective, \
        location, name, second_location, second_name, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Ldelete, H5Ldelete_async, H5Ldelete, h5_change, blocks | collective, \
        location, name, access_list) \
    ROLLCALL_ASYNC(ROW, H5Ldelete_by_idx, H5Ldelete_by_idx_async, H5Ldelete, h5_change, blocks | collective, \
        location, name, unread, unread, index, access_list) \
    ROW(H5Lexists, H5Lexists, h5_inquire, blocks, location, name, access_list) \
    ROW(H5Lexists_async, H5Lexists, h5_inquire, blocks, \
        unread, unread, unread, location, name, unread, access_list, unread) \
    ROW(H5Lget_info, H5Lget_info, h5_inquire, blocks, location, name, unread, access_list) \
    ROW(H5Lget_info1, H5Lget_info, h5_inquire, blocks, location, name, unread, access_list) \
    ROW(H5Lget_info2, H5Lget_info, h5_inquire, blocks, location, name, unread, access_list) \
    ROW(H5Lget_name_by_idx, H5Lget_name_by_idx, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, unread, access_list) \
    ROW(H5Literate, H5Literate, h5_iterate, blocks, location, unread, unread, unread, callback, callback_data) \
    ROW(H5Literate1, H5Literate, h5_iterate, blocks, location, unread, unread, unread, callback, callback_data) \
    ROW(H5Literate2, H5Literate, h5_iterate, blocks, location, unread, unread, unread, callback, callback_data) \
    ROW(H5Literate_async, H5Literate, h5_iterate, blocks, \
        unread, unread, unread, location, unread, unread, unread, unread, unread, unread) \
    ROW(H5Literate_by_name, H5Literate, h5_iterate, blocks, \
        location, name, unread, unread, unread, callback, callback_data, access_list) \
    ROW(H5Literate_by_name1, H5Literate, h5_iterate, blocks, \
        location, name, unread, unread, unread, callback, callback_data, access_list) \
    ROW(H5Literate_by_name2, H5Literate, h5_iterate, blocks, \
        location, name, unread, unread, unread, callback, callback_data, access_list) \
    ROW(H5Lvisit, H5Lvisit, h5_iterate, blocks, location, unread, unread, callback, callback_data) \
    ROW(H5Lvisit1, H5Lvisit, h5_iterate, blocks, location, unread, unread, callback, callback_data) \
    ROW(H5Lvisit2, H5Lvisit, h5_iterate, blocks, location, unread, unread, callback, callback_data) \
    ROLLCALL_ASYNC(ROW, H5Oopen, H5Oopen_async, H5Oopen, h5_open, blocks | returns_id, location, name, access_list) \
    ROLLCALL_ASYNC(ROW, H5Oopen_by_idx, H5Oopen_by_idx_async, H5Oopen, h5_open, blocks | returns_id, \
        location, name, unread, unread, index, access_list) \
    ROW(H5Oopen_by_addr, H5Oopen, h5_open, blocks | returns_id, location, unread) \
    ROW(H5Oopen_by_token, H5Oopen, h5_open, blocks | returns_id, location, unread, unread) \
    ROW(H5Rdereference1, H5Oopen, h5_open, blocks | returns_id, location, unread, unread) \
    ROW(H5Rdereference2, H5Oopen, h5_open, blocks | returns_id, location, access_list, unread, unread) \
    ROLLCALL_ASYNC(ROW, H5Ocopy, H5Ocopy_async, H5Ocopy, h5_change, blocks | collective, \
        second_location, second_name, location, name, unread, unread) \
    ROW(H5Olink, H5Lcreate_hard, h5_change, blocks | collective, second_location, location, name, unread, access_list) \
    ROW(H5Oincr_refcount, H5Oincr_refcount, h5_change, blocks | collective, location) \
    ROW(H5Odecr_refcount, H5Odecr_refcount, h5_change, blocks | collective, location) \
    ROW(H5Oset_comment, H5Oset_comment, h5_change, blocks | collective, location, text) \
    ROW(H5Oset_comment_by_name, H5Oset_comment, h5_change, blocks | collective, location, name, text, access_list) \
    ROLLCALL_ASYNC(ROW, H5Oflush, H5Oflush_async, H5Oflush, h5_change, blocks | collective, location) \
    ROW(H5Oget_info_by_name1, H5Oget_info, h5_inquire, blocks, location, name, unread, access_list) \
    ROW(H5Oget_info_by_name2, H5Oget_info, h5_inquire, blocks, location, name, unread, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Oget_info_by_name3, H5Oget_info_by_name_async, H5Oget_info, h5_inquire, blocks, \
        location, name, unread, unread, access_list) \
    ROW(H5Oexists_by_name, H5Oexists_by_name, h5_inquire, blocks, location, name, access_list) \
    ROW(H5Ovisit1, H5Ovisit, h5_iterate, blocks, location, unread, unread, callback, callback_data) \
    ROW(H5Ovisit2, H5Ovisit, h5_iterate, blocks, location, unread, unread, callback, callback_data, unread) \
    ROW(H5Ovisit3, H5Ovisit, h5_iterate, blocks, location, unread, unread, callback, callback_data, unread) \
    ROLLCALL_ASYNC(ROW, H5Oclose, H5Oclose_async, H5Oclose, h5_close, blocks, location) \
    ROW(H5Idec_ref, H5Idec_ref, h5_close, blocks, location) \
    ROW(H5Iget_file_id, H5Iget_file_id, h5_file_id, returns_id, location) \
    ROW(H5Pset_fapl_mpio, H5Pset_fapl_mpio, h5_set_communicator, blocks, location, comm, info) \
    ROW(H5Pset_mpi_params, H5Pset_mpi_params, h5_set_communicator, blocks, location, comm, info) \
    ROW(H5Pcopy, H5Pcopy, h5_copy_list, blocks | returns_id, location) \
    ROW(H5Fget_access_plist, H5Fget_access_plist, h5_copy_list, blocks | returns_id, location) \
    ROW(H5Pclose, H5Pclose, h5_close, blocks, location) \
    ROW(H5open, H5open, h5_library_open, blocks) \
    ROW(H5close, H5close, h5_library_close, blocks) \
    ROW(H5Aexists_by_name_async, H5Aexists, h5_inquire, blocks, \
        unread, unread, unread, location, name, attribute, unread, access_list, unread) \
    ROW(H5Aget_info_by_name, H5Aget_info, h5_inquire, blocks, location, name, attribute, unread, access_list) \
    ROW(H5Aget_info_by_idx, H5Aget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Aget_name_by_idx, H5Aget_name_by_idx, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, unread, access_list) \
    ROLLCALL_ASYNC(ROW, H5Gget_info_by_idx, H5Gget_info_by_idx_async, H5Gget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Lget_info_by_idx, H5Lget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Lget_info_by_idx1, H5Lget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Lget_info_by_idx2, H5Lget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Lget_val, H5Lget_val, h5_inquire, blocks, location, name, unread, unread, access_list) \
    ROW(H5Lget_val_by_idx, H5Lget_val, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, unread, access_list) \
    ROW(H5Lvisit_by_name, H5Lvisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, access_list) \
    ROW(H5Lvisit_by_name1, H5Lvisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, access_list) \
    ROW(H5Lvisit_by_name2, H5Lvisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, access_list) \
    ROW(H5Oget_info_by_name, H5Oget_info, h5_inquire, blocks, location, name, unread, access_list) \
    ROW(H5Oget_info_by_idx, H5Oget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Oget_info_by_idx1, H5Oget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, access_list) \
    ROW(H5Oget_info_by_idx2, H5Oget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, unread, access_list) \
    ROW(H5Oget_info_by_idx3, H5Oget_info, h5_inquire, blocks, \
        location, name, unread, unread, index, unread, unread, access_list) \
    ROW(H5Ovisit, H5Ovisit, h5_iterate, blocks, location, unread, unread, callback, callback_data) \
    ROW(H5Ovisit_by_name, H5Ovisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, access_list) \
    ROW(H5Ovisit_by_name1, H5Ovisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, access_list) \
    ROW(H5Ovisit_by_name2, H5Ovisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, unread, access_list) \
    ROW(H5Ovisit_by_name3, H5Ovisit, h5_iterate, blocks, \
        location, name, unread, unread, callback, callback_data, unread, access_list) \
    ROW(H5Tflush, H5Tflush, h5_change, blocks | collective, location) \
    ROW(H5Giterate, H5Giterate, h5_iterate, blocks, location, name, unread, callback, callback_data) \
    ROW(H5Dread_chunk, H5Dread_chunk, h5_read, blocks, location, unread, unread, unread, unread) \
    ROW(H5Dread_chunk1, H5Dread_chunk, h5_read, blocks, location, unread, unread, unread, unread) \
    ROW(H5Dread_chunk2, H5Dread_chunk, h5_read, blocks, location, unread, unread, unread, unread, unread) \
    ROW(H5Dwrite_chunk, H5Dwrite_chunk, h5_write, blocks, location, unread, unread, unread, unread, unread)

// clang-format on
