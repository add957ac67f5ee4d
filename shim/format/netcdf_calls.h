// The table of netCDF's and PnetCDF's calls. A call's number in the log comes from its row, so rows are only ever added
// at the end.
//
// A row is ROW(forms, name, tail of the name, shape, traits, the role of each parameter), in the words of format/row.h.
// It stands for every typed form of the call: `nc_put_vara` is also `nc_put_vara_double`, and `ncmpi_put_vara` with the
// tail `_all` is also `ncmpi_put_vara_double_all`. A typed form may lack the row's last parameters.
#pragma once

// clang-format off

// The types in the names of a row's forms, besides the form that has none.
#define ROLLCALL_UNTYPED(FORM, ...)
#define ROLLCALL_NUMBERS(FORM, ...) \
    FORM(schar, __VA_ARGS__) FORM(uchar, __VA_ARGS__) FORM(short, __VA_ARGS__) FORM(ushort, __VA_ARGS__) \
    FORM(int, __VA_ARGS__) FORM(uint, __VA_ARGS__) FORM(long, __VA_ARGS__) FORM(longlong, __VA_ARGS__) \
    FORM(ulonglong, __VA_ARGS__) FORM(float, __VA_ARGS__) FORM(double, __VA_ARGS__)
#define ROLLCALL_ATT_TYPES(FORM, ...) ROLLCALL_NUMBERS(FORM, __VA_ARGS__) FORM(ubyte, __VA_ARGS__)
#define ROLLCALL_NCMPI_TYPES(FORM, ...) ROLLCALL_NUMBERS(FORM, __VA_ARGS__) FORM(text, __VA_ARGS__)
#define ROLLCALL_NC_TYPES(FORM, ...) \
    ROLLCALL_ATT_TYPES(FORM, __VA_ARGS__) FORM(text, __VA_ARGS__) FORM(string, __VA_ARGS__)

// A transfer of a whole variable, of one value, of an array, of a strided one and of a mapped one.
#define ROLLCALL_SELECTIONS(ROW, forms, name, tail, shape, traits, ...) \
    ROW(forms, name##_var, tail, shape, traits, __VA_ARGS__) \
    ROW(forms, name##_var1, tail, shape, traits, __VA_ARGS__, unread) \
    ROW(forms, name##_vara, tail, shape, traits, __VA_ARGS__, unread, unread) \
    ROW(forms, name##_vars, tail, shape, traits, __VA_ARGS__, unread, unread, unread) \
    ROW(forms, name##_varm, tail, shape, traits, __VA_ARGS__, unread, unread, unread, unread)

// PnetCDF adds a list of arrays, a file view, and several variables at once.
#define ROLLCALL_NCMPI_TRANSFERS(ROW, verb, tail, shape, traits) \
    ROLLCALL_SELECTIONS(ROW, NCMPI_TYPES, ncmpi_##verb, tail, shape, traits, ncid, varid, unread, unread, unread) \
    ROW(NCMPI_TYPES, ncmpi_##verb##_varn, tail, shape, traits, \
        ncid, varid, unread, unread, unread, unread, unread, unread) \
    ROW(UNTYPED, ncmpi_##verb##_vard, tail, shape, traits, ncid, varid, unread, unread, unread, unread) \
    ROLLCALL_SELECTIONS(ROW, NCMPI_TYPES, ncmpi_m##verb, tail, shape, traits, \
        ncid, unread, unread, unread, unread, unread)

// Its nonblocking transfers only queue a request, which ncmpi_wait or ncmpi_wait_all carries out.
#define ROLLCALL_NCMPI_REQUESTS(ROW, verb, shape) \
    ROLLCALL_SELECTIONS(ROW, NCMPI_TYPES, ncmpi_##verb, , shape, returns_at_once, \
        ncid, varid, unread, unread, unread, unread) \
    ROW(NCMPI_TYPES, ncmpi_##verb##_varn, , shape, returns_at_once, \
        ncid, varid, unread, unread, unread, unread, unread, unread, unread)

// What both libraries have, alike but for the prefix. `inquiry` has the traits of a look-up.
#define ROLLCALL_COMMON_CALLS(ROW, nc, inquiry) \
    ROW(UNTYPED, nc##_close, , nc_close, blocks, ncid) \
    ROW(UNTYPED, nc##_abort, , nc_close, blocks, ncid) \
    ROW(UNTYPED, nc##_redef, , nc_mode, blocks | collective, ncid) \
    ROW(UNTYPED, nc##_enddef, , nc_mode, blocks | collective, ncid) \
    ROW(UNTYPED, nc##__enddef, , nc_mode, blocks | collective, \
        ncid, size_setting, size_setting, size_setting, size_setting) \
    ROW(UNTYPED, nc##_sync, , nc_sync, blocks | collective, ncid) \
    ROW(UNTYPED, nc##_set_fill, , nc_define, blocks | collective, ncid, setting, unread) \
    ROW(UNTYPED, nc##_def_dim, , nc_define, blocks | collective, ncid, name, length, new_dimid) \
    ROW(UNTYPED, nc##_def_var, , nc_define, blocks | collective, ncid, name, xtype, ndims, dimids, new_varid) \
    ROW(UNTYPED, nc##_def_var_fill, , nc_define, blocks | collective, ncid, varid, setting, fill_value) \
    ROW(UNTYPED, nc##_rename_dim, , nc_define, blocks | collective, ncid, dimid, second_name) \
    ROW(UNTYPED, nc##_rename_var, , nc_define, blocks | collective, ncid, varid, second_name) \
    ROW(UNTYPED, nc##_rename_att, , nc_define, blocks | collective, ncid, varid, attribute, second_text) \
    ROW(UNTYPED, nc##_del_att, , nc_define, blocks | collective, ncid, varid, attribute) \
    ROW(UNTYPED, nc##_copy_att, , nc_define, blocks | collective, unread, unread, attribute, ncid, varid) \
    ROW(ATT_TYPES, nc##_put_att, , nc_attribute, blocks | collective, ncid, varid, attribute, xtype, length, values) \
    ROW(UNTYPED, nc##_put_att_text, , nc_attribute, blocks | collective, ncid, varid, attribute, length, values) \
    ROW(UNTYPED, nc##_inq_varid, , nc_inquire, returns_at_once, ncid, name, new_varid) \
    ROW(UNTYPED, nc##_inq_dimid, , nc_inquire, returns_at_once, ncid, name, new_dimid) \
    ROW(UNTYPED, nc##_inq_varname, , nc_inquire, inquiry, ncid, varid, found_name) \
    ROW(UNTYPED, nc##_inq_var, , nc_inquire, inquiry, ncid, varid, found_name, unread, unread, unread, unread) \
    ROW(UNTYPED, nc##_inq_dimname, , nc_inquire, returns_at_once, ncid, dimid, found_name) \
    ROW(UNTYPED, nc##_inq_dim, , nc_inquire, inquiry, ncid, dimid, found_name, unread)

#define ROLLCALL_NETCDF_CALLS(ROW) \
    ROW(UNTYPED, nc_create_par, , nc_open, blocks | collective | creates_scope, name, flags, comm, unread, new_ncid) \
    ROW(UNTYPED, nc_create_par_fortran, , nc_open, blocks | collective | creates_scope | variant, \
        name, flags, fortran_comm, unread, new_ncid) \
    ROW(UNTYPED, nc_open_par, , nc_open, blocks | collective | creates_scope, name, flags, comm, unread, new_ncid) \
    ROW(UNTYPED, nc_open_par_fortran, , nc_open, blocks | collective | creates_scope | variant, \
        name, flags, fortran_comm, unread, new_ncid) \
    ROLLCALL_COMMON_CALLS(ROW, nc, blocks) \
    ROW(UNTYPED, nc_put_att_string, , nc_attribute, blocks | collective, ncid, varid, attribute, length, values) \
    ROW(UNTYPED, nc_def_grp, , nc_define, blocks | collective, ncid, name, unread) \
    ROW(UNTYPED, nc_rename_grp, , nc_define, blocks | collective, ncid, name) \
    ROW(UNTYPED, nc_def_compound, , nc_define, blocks | collective, ncid, size_setting, name, unread) \
    ROW(UNTYPED, nc_def_opaque, , nc_define, blocks | collective, ncid, size_setting, name, unread) \
    ROW(UNTYPED, nc_def_enum, , nc_define, blocks | collective, ncid, xtype, name, unread) \
    ROW(UNTYPED, nc_def_vlen, , nc_define, blocks | collective, ncid, name, xtype, unread) \
    ROW(UNTYPED, nc_insert_enum, , nc_define, blocks | collective, ncid, unread, name, unread) \
    ROW(UNTYPED, nc_insert_compound, , nc_define, blocks | collective, ncid, unread, name, size_setting, xtype) \
    ROW(UNTYPED, nc_insert_array_compound, , nc_define, blocks | collective, \
        ncid, unread, name, size_setting, xtype, setting, unread) \
    ROW(UNTYPED, nc_def_var_chunking, , nc_define, blocks | collective, ncid, varid, setting, chunk_sizes) \
    ROW(UNTYPED, nc_def_var_endian, , nc_define, blocks | collective, ncid, varid, setting) \
    ROW(UNTYPED, nc_def_var_quantize, , nc_define, blocks | collective, ncid, varid, setting, setting) \
    ROW(UNTYPED, nc_def_var_deflate, , nc_define, blocks | collective, ncid, varid, setting, setting, setting) \
    ROW(UNTYPED, nc_def_var_fletcher32, , nc_define, blocks | collective, ncid, varid, setting) \
    ROW(UNTYPED, nc_def_var_szip, , nc_define, blocks | collective, ncid, varid, setting, setting) \
    ROW(UNTYPED, nc_def_var_filter, , nc_define, blocks | collective, ncid, varid, setting, unread, unread) \
    ROW(UNTYPED, nc_var_par_access, , nc_access, blocks, ncid, varid, setting) \
    ROLLCALL_SELECTIONS(ROW, NC_TYPES, nc_put, , nc_write, blocks, ncid, varid, unread) \
    ROLLCALL_SELECTIONS(ROW, NC_TYPES, nc_get, , nc_read, blocks, ncid, varid, unread) \
    ROW(UNTYPED, nc_inq, , nc_inquire, blocks, ncid, unread, unread, unread, unread) \
    ROW(UNTYPED, nc_inq_natts, , nc_inquire, blocks, ncid, unread) \
    ROW(UNTYPED, nc_inq_dimlen, , nc_inquire, blocks, ncid, dimid, unread) \
    ROW(UNTYPED, nc_inq_vartype, , nc_inquire, blocks, ncid, varid, unread) \
    ROW(UNTYPED, nc_inq_varndims, , nc_inquire, blocks, ncid, varid, unread) \
    ROW(UNTYPED, nc_inq_vardimid, , nc_inquire, blocks, ncid, varid, unread) \
    ROW(UNTYPED, nc_inq_varnatts, , nc_inquire, blocks, ncid, varid, unread) \
    ROW(UNTYPED, nc_inq_var_fill, , nc_inquire, blocks, ncid, varid, unread, unread) \
    ROW(UNTYPED, nc_inq_var_chunking, , nc_inquire, blocks, ncid, varid, unread, unread) \
    ROW(UNTYPED, nc_inq_var_deflate, , nc_inquire, blocks, ncid, varid, unread, unread, unread) \
    ROW(UNTYPED, nc_inq_att, , nc_inquire, blocks, ncid, varid, attribute, unread, unread) \
    ROW(UNTYPED, nc_inq_attid, , nc_inquire, blocks, ncid, varid, attribute, unread) \
    ROW(UNTYPED, nc_inq_atttype, , nc_inquire, blocks, ncid, varid, attribute, unread) \
    ROW(UNTYPED, nc_inq_attlen, , nc_inquire, blocks, ncid, varid, attribute, unread) \
    ROW(UNTYPED, nc_inq_attname, , nc_inquire, blocks, ncid, varid, unread, unread) \
    ROW(NC_TYPES, nc_get_att, , nc_inquire, blocks, ncid, varid, attribute, unread) \
    ROW(UNTYPED, ncmpi_create, , nc_open, blocks | collective | creates_scope, comm, name, flags, unread, new_ncid) \
    ROW(UNTYPED, ncmpi_open, , nc_open, blocks | collective | creates_scope, comm, name, flags, unread, new_ncid) \
    ROLLCALL_COMMON_CALLS(ROW, ncmpi, returns_at_once) \
    ROW(UNTYPED, ncmpi_begin_indep_data, , nc_mode, blocks | collective, ncid) \
    ROW(UNTYPED, ncmpi_end_indep_data, , nc_mode, blocks | collective, ncid) \
    ROW(UNTYPED, ncmpi_sync_numrecs, , nc_sync, blocks | collective, ncid) \
    ROW(UNTYPED, ncmpi_fill_var_rec, , nc_sync, blocks | collective, ncid, varid, size_setting) \
    ROW(UNTYPED, ncmpi_wait, , nc_wait, blocks, ncid, unread, unread, unread) \
    ROW(UNTYPED, ncmpi_wait_all, , nc_wait, blocks | collective, ncid, unread, unread, unread) \
    ROLLCALL_NCMPI_TRANSFERS(ROW, put, , nc_write, blocks) \
    ROLLCALL_NCMPI_TRANSFERS(ROW, put, _all, nc_write, blocks | collective) \
    ROLLCALL_NCMPI_TRANSFERS(ROW, get, , nc_read, blocks) \
    ROLLCALL_NCMPI_TRANSFERS(ROW, get, _all, nc_read, blocks | collective) \
    ROLLCALL_NCMPI_REQUESTS(ROW, iput, nc_write) \
    ROLLCALL_NCMPI_REQUESTS(ROW, bput, nc_write) \
    ROLLCALL_NCMPI_REQUESTS(ROW, iget, nc_read)

// clang-format on

namespace rollcall {

// The statuses that rollcall tells apart. Both libraries number them alike.
enum class NetcdfStatus : int {
    success = 0,
    not_in_define_mode = -38,    // NC_ENOTINDEFINE
    in_define_mode = -39,        // NC_EINDEFINE
    bad_start = -40,             // NC_EINVALCOORDS
    bad_count = -57,             // NC_EEDGE
    out_of_range = -60,          // NC_ERANGE
    not_built = -128,            // NC_ENOTBUILT
    cannot_extend = -130,        // NC_ECANTEXTEND
    in_collective_mode = -202,   // NC_ENOTINDEP
    in_independent_mode = -203,  // NC_EINDEP
    requests_pending = -236,     // NC_EPENDING
};

}  // namespace rollcall
