// The table of HDF5 calls. A call's number in the log is its row, so rows are only ever added at the end.
//
// A row is X(symbol, number of arguments, name of the operation, shape, arguments). Versioned, `_async` and
// `_by_name` forms of a call share one operation, and so match each other across ranks. Each argument is one letter:
//
//   l n  location and a name under it     L N  the second location and name, of a copy, move, link or mount
//   a A  attribute name, its new name     y    other text that must agree
//   t s  datatype, dataspace              c    creation properties       p  access properties
//   f    file flags or an int to agree    e    new extent                i  an index that must agree
//   b    the values written               X    transfer properties       k  how many datasets `l` points to
//   o    an iteration's callback, which the callback's data follows      _  not looked at
#pragma once

// clang-format off

// A call and its `_async` form, which adds three arguments in front and one behind.
#define ROLLCALL_ASYNC(X, symbol, async, n, n4, operation, shape, arguments) \
    X(symbol, n, operation, shape, arguments) X(async##_async, n4, operation, shape, "___" arguments "_")

#define ROLLCALL_HDF5_CALLS(X) \
    ROLLCALL_ASYNC(X, H5Fcreate, H5Fcreate, 4, 8, H5Fcreate, h5_file_open, "nf_p") \
    ROLLCALL_ASYNC(X, H5Fopen, H5Fopen, 3, 7, H5Fopen, h5_file_open, "nfp") \
    X(H5Fdelete, 2, H5Fdelete, h5_file_delete, "np") \
    ROLLCALL_ASYNC(X, H5Freopen, H5Freopen, 1, 5, H5Freopen, h5_reopen, "l") \
    ROLLCALL_ASYNC(X, H5Fflush, H5Fflush, 2, 6, H5Fflush, h5_flush, "l_") \
    X(H5Fmount, 4, H5Fmount, h5_change, "ln__") \
    X(H5Funmount, 2, H5Funmount, h5_change, "ln") \
    ROLLCALL_ASYNC(X, H5Fclose, H5Fclose, 1, 5, H5Fclose, h5_close, "l") \
    ROLLCALL_ASYNC(X, H5Dcreate2, H5Dcreate, 7, 11, H5Dcreate, h5_create, "lnts_c_") \
    X(H5Dcreate1, 5, H5Dcreate, h5_create, "lntsc") \
    X(H5Dcreate_anon, 5, H5Dcreate, h5_create, "ltsc_") \
    ROLLCALL_ASYNC(X, H5Dopen2, H5Dopen, 3, 7, H5Dopen, h5_open, "lnp") \
    X(H5Dopen1, 2, H5Dopen, h5_open, "ln") \
    ROLLCALL_ASYNC(X, H5Dread, H5Dread, 6, 10, H5Dread, h5_read, "l___X_") \
    ROLLCALL_ASYNC(X, H5Dread_multi, H5Dread_multi, 7, 11, H5Dread, h5_read, "kl___X_") \
    ROLLCALL_ASYNC(X, H5Dwrite, H5Dwrite, 6, 10, H5Dwrite, h5_write, "l___X_") \
    ROLLCALL_ASYNC(X, H5Dwrite_multi, H5Dwrite_multi, 7, 11, H5Dwrite, h5_write, "kl___X_") \
    ROLLCALL_ASYNC(X, H5Dset_extent, H5Dset_extent, 2, 6, H5Dset_extent, h5_change, "le") \
    X(H5Dextend, 2, H5Dextend, h5_change, "le") \
    X(H5Dflush, 1, H5Dflush, h5_change, "l") \
    ROLLCALL_ASYNC(X, H5Dclose, H5Dclose, 1, 5, H5Dclose, h5_close, "l") \
    ROLLCALL_ASYNC(X, H5Gcreate2, H5Gcreate, 5, 9, H5Gcreate, h5_create, "ln___") \
    X(H5Gcreate1, 3, H5Gcreate, h5_create, "ln_") \
    X(H5Gcreate_anon, 3, H5Gcreate, h5_create, "l__") \
    ROLLCALL_ASYNC(X, H5Gopen2, H5Gopen, 3, 7, H5Gopen, h5_open, "lnp") \
    X(H5Gopen1, 2, H5Gopen, h5_open, "ln") \
    X(H5Gflush, 1, H5Gflush, h5_change, "l") \
    X(H5Gunlink, 2, H5Ldelete, h5_change, "ln") \
    X(H5Gmove, 3, H5Lmove, h5_change, "lnN") \
    X(H5Gmove2, 4, H5Lmove, h5_change, "lnLN") \
    X(H5Glink, 4, H5Glink, h5_change, "lfyn") \
    X(H5Glink2, 5, H5Glink, h5_change, "_yfln") \
    X(H5Gset_comment, 3, H5Oset_comment, h5_change, "lny") \
    ROLLCALL_ASYNC(X, H5Gget_info, H5Gget_info, 2, 6, H5Gget_info, h5_inquire, "l_") \
    ROLLCALL_ASYNC(X, H5Gget_info_by_name, H5Gget_info_by_name, 4, 8, H5Gget_info, h5_inquire, "ln_p") \
    ROLLCALL_ASYNC(X, H5Gclose, H5Gclose, 1, 5, H5Gclose, h5_close, "l") \
    ROLLCALL_ASYNC(X, H5Tcommit2, H5Tcommit, 6, 10, H5Tcommit, h5_commit, "lnt___") \
    X(H5Tcommit1, 3, H5Tcommit, h5_commit, "lnt") \
    X(H5Tcommit_anon, 4, H5Tcommit, h5_commit, "lt__") \
    ROLLCALL_ASYNC(X, H5Topen2, H5Topen, 3, 7, H5Topen, h5_open, "lnp") \
    X(H5Topen1, 2, H5Topen, h5_open, "ln") \
    ROLLCALL_ASYNC(X, H5Tclose, H5Tclose, 1, 5, H5Tclose, h5_close, "l") \
    ROLLCALL_ASYNC(X, H5Acreate2, H5Acreate, 6, 10, H5Acreate, h5_create, "lats__") \
    X(H5Acreate1, 5, H5Acreate, h5_create, "lats_") \
    ROLLCALL_ASYNC(X, H5Acreate_by_name, H5Acreate_by_name, 8, 12, H5Acreate, h5_create, "lnats___") \
    ROLLCALL_ASYNC(X, H5Aopen, H5Aopen, 3, 7, H5Aopen, h5_open, "lap") \
    X(H5Aopen_name, 2, H5Aopen, h5_open, "la") \
    X(H5Aopen_idx, 2, H5Aopen, h5_open, "l_") \
    ROLLCALL_ASYNC(X, H5Aopen_by_name, H5Aopen_by_name, 5, 9, H5Aopen, h5_open, "lna_p") \
    ROLLCALL_ASYNC(X, H5Aopen_by_idx, H5Aopen_by_idx, 7, 11, H5Aopen, h5_open, "ln__i_p") \
    ROLLCALL_ASYNC(X, H5Awrite, H5Awrite, 3, 7, H5Awrite, h5_change, "ltb") \
    ROLLCALL_ASYNC(X, H5Arename, H5Arename, 3, 7, H5Arename, h5_change, "laA") \
    ROLLCALL_ASYNC(X, H5Arename_by_name, H5Arename_by_name, 5, 9, H5Arename, h5_change, "lnaA_") \
    X(H5Adelete, 2, H5Adelete, h5_change, "la") \
    X(H5Adelete_by_name, 4, H5Adelete, h5_change, "lna_") \
    X(H5Adelete_by_idx, 6, H5Adelete, h5_change, "ln__i_") \
    X(H5Aexists, 2, H5Aexists, h5_inquire, "la") \
    X(H5Aexists_async, 7, H5Aexists, h5_inquire, "___la__") \
    X(H5Aexists_by_name, 4, H5Aexists, h5_inquire, "lnap") \
    X(H5Aiterate2, 6, H5Aiterate, h5_iterate, "l___o_") \
    X(H5Aiterate_by_name, 8, H5Aiterate, h5_iterate, "ln___o_p") \
    ROLLCALL_ASYNC(X, H5Aclose, H5Aclose, 1, 5, H5Aclose, h5_close, "l") \
    ROLLCALL_ASYNC(X, H5Lcreate_hard, H5Lcreate_hard, 6, 10, H5Lcreate_hard, h5_change, "LNln__") \
    ROLLCALL_ASYNC(X, H5Lcreate_soft, H5Lcreate_soft, 5, 9, H5Lcreate_soft, h5_change, "yln__") \
    X(H5Lcreate_external, 6, H5Lcreate_external, h5_change, "yAln__") \
    X(H5Lcreate_ud, 7, H5Lcreate_ud, h5_change, "lnf____") \
    X(H5Lcopy, 6, H5Lcopy, h5_change, "LNln__") \
    X(H5Lmove, 6, H5Lmove, h5_change, "lnLN__") \
    ROLLCALL_ASYNC(X, H5Ldelete, H5Ldelete, 3, 7, H5Ldelete, h5_change, "ln_") \
    ROLLCALL_ASYNC(X, H5Ldelete_by_idx, H5Ldelete_by_idx, 6, 10, H5Ldelete, h5_change, "ln__i_") \
    X(H5Lexists, 3, H5Lexists, h5_inquire, "lnp") \
    X(H5Lexists_async, 8, H5Lexists, h5_inquire, "___ln_p_") \
    X(H5Lget_info, 4, H5Lget_info, h5_inquire, "ln_p") \
    X(H5Lget_info1, 4, H5Lget_info, h5_inquire, "ln_p") \
    X(H5Lget_info2, 4, H5Lget_info, h5_inquire, "ln_p") \
    X(H5Lget_name_by_idx, 8, H5Lget_name_by_idx, h5_inquire, "ln__i__p") \
    X(H5Literate, 6, H5Literate, h5_iterate, "l___o_") \
    X(H5Literate1, 6, H5Literate, h5_iterate, "l___o_") \
    X(H5Literate2, 6, H5Literate, h5_iterate, "l___o_") \
    X(H5Literate_async, 10, H5Literate, h5_iterate, "___l______") \
    X(H5Literate_by_name, 8, H5Literate, h5_iterate, "ln___o_p") \
    X(H5Literate_by_name1, 8, H5Literate, h5_iterate, "ln___o_p") \
    X(H5Literate_by_name2, 8, H5Literate, h5_iterate, "ln___o_p") \
    X(H5Lvisit, 5, H5Lvisit, h5_iterate, "l__o_") \
    X(H5Lvisit1, 5, H5Lvisit, h5_iterate, "l__o_") \
    X(H5Lvisit2, 5, H5Lvisit, h5_iterate, "l__o_") \
    ROLLCALL_ASYNC(X, H5Oopen, H5Oopen, 3, 7, H5Oopen, h5_open, "lnp") \
    ROLLCALL_ASYNC(X, H5Oopen_by_idx, H5Oopen_by_idx, 6, 10, H5Oopen, h5_open, "ln__ip") \
    X(H5Oopen_by_addr, 2, H5Oopen, h5_open, "l_") \
    X(H5Oopen_by_token, 3, H5Oopen, h5_open, "l__") \
    X(H5Rdereference1, 3, H5Oopen, h5_open, "l__") \
    X(H5Rdereference2, 4, H5Oopen, h5_open, "lp__") \
    ROLLCALL_ASYNC(X, H5Ocopy, H5Ocopy, 6, 10, H5Ocopy, h5_change, "LNln__") \
    X(H5Olink, 5, H5Lcreate_hard, h5_change, "Lln__") \
    X(H5Oincr_refcount, 1, H5Oincr_refcount, h5_change, "l") \
    X(H5Odecr_refcount, 1, H5Odecr_refcount, h5_change, "l") \
    X(H5Oset_comment, 2, H5Oset_comment, h5_change, "ly") \
    X(H5Oset_comment_by_name, 4, H5Oset_comment, h5_change, "lny_") \
    ROLLCALL_ASYNC(X, H5Oflush, H5Oflush, 1, 5, H5Oflush, h5_change, "l") \
    X(H5Oget_info_by_name1, 4, H5Oget_info, h5_inquire, "ln_p") \
    X(H5Oget_info_by_name2, 5, H5Oget_info, h5_inquire, "ln__p") \
    ROLLCALL_ASYNC(X, H5Oget_info_by_name3, H5Oget_info_by_name, 5, 9, H5Oget_info, h5_inquire, "ln__p") \
    X(H5Oexists_by_name, 3, H5Oexists_by_name, h5_inquire, "lnp") \
    X(H5Ovisit1, 5, H5Ovisit, h5_iterate, "l__o_") \
    X(H5Ovisit2, 6, H5Ovisit, h5_iterate, "l__o__") \
    X(H5Ovisit3, 6, H5Ovisit, h5_iterate, "l__o__") \
    ROLLCALL_ASYNC(X, H5Oclose, H5Oclose, 1, 5, H5Oclose, h5_close, "l") \
    X(H5Idec_ref, 1, H5Idec_ref, h5_close, "l") \
    X(H5Iget_file_id, 1, H5Iget_file_id, h5_file_id, "l") \
    X(H5Pset_fapl_mpio, 3, H5Pset_fapl_mpio, h5_set_communicator, "l__") \
    X(H5Pset_mpi_params, 3, H5Pset_mpi_params, h5_set_communicator, "l__") \
    X(H5Pcopy, 1, H5Pcopy, h5_copy_list, "l") \
    X(H5Fget_access_plist, 1, H5Fget_access_plist, h5_copy_list, "l") \
    X(H5Pclose, 1, H5Pclose, h5_close, "l") \
    X(H5open, 0, H5open, h5_library_open, "") \
    X(H5close, 0, H5close, h5_library_close, "") \
    X(H5Aexists_by_name_async, 9, H5Aexists, h5_inquire, "___lna_p_") \
    X(H5Aget_info_by_name, 5, H5Aget_info, h5_inquire, "lna_p") \
    X(H5Aget_info_by_idx, 7, H5Aget_info, h5_inquire, "ln__i_p") \
    X(H5Aget_name_by_idx, 8, H5Aget_name_by_idx, h5_inquire, "ln__i__p") \
    ROLLCALL_ASYNC(X, H5Gget_info_by_idx, H5Gget_info_by_idx, 7, 11, H5Gget_info, h5_inquire, "ln__i_p") \
    X(H5Lget_info_by_idx, 7, H5Lget_info, h5_inquire, "ln__i_p") \
    X(H5Lget_info_by_idx1, 7, H5Lget_info, h5_inquire, "ln__i_p") \
    X(H5Lget_info_by_idx2, 7, H5Lget_info, h5_inquire, "ln__i_p") \
    X(H5Lget_val, 5, H5Lget_val, h5_inquire, "ln__p") \
    X(H5Lget_val_by_idx, 8, H5Lget_val, h5_inquire, "ln__i__p") \
    X(H5Lvisit_by_name, 7, H5Lvisit, h5_iterate, "ln__o_p") \
    X(H5Lvisit_by_name1, 7, H5Lvisit, h5_iterate, "ln__o_p") \
    X(H5Lvisit_by_name2, 7, H5Lvisit, h5_iterate, "ln__o_p") \
    X(H5Oget_info_by_name, 4, H5Oget_info, h5_inquire, "ln_p") \
    X(H5Oget_info_by_idx, 7, H5Oget_info, h5_inquire, "ln__i_p") \
    X(H5Oget_info_by_idx1, 7, H5Oget_info, h5_inquire, "ln__i_p") \
    X(H5Oget_info_by_idx2, 8, H5Oget_info, h5_inquire, "ln__i__p") \
    X(H5Oget_info_by_idx3, 8, H5Oget_info, h5_inquire, "ln__i__p") \
    X(H5Ovisit, 5, H5Ovisit, h5_iterate, "l__o_") \
    X(H5Ovisit_by_name, 7, H5Ovisit, h5_iterate, "ln__o_p") \
    X(H5Ovisit_by_name1, 7, H5Ovisit, h5_iterate, "ln__o_p") \
    X(H5Ovisit_by_name2, 8, H5Ovisit, h5_iterate, "ln__o__p") \
    X(H5Ovisit_by_name3, 8, H5Ovisit, h5_iterate, "ln__o__p") \
    X(H5Tflush, 1, H5Tflush, h5_change, "l") \
    X(H5Giterate, 5, H5Giterate, h5_iterate, "ln_o_") \
    X(H5Dread_chunk, 5, H5Dread_chunk, h5_read, "l____") \
    X(H5Dread_chunk1, 5, H5Dread_chunk, h5_read, "l____") \
    X(H5Dread_chunk2, 6, H5Dread_chunk, h5_read, "l_____") \
    X(H5Dwrite_chunk, 6, H5Dwrite_chunk, h5_write, "l_____")

// clang-format on
