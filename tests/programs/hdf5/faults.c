/* usage: faults NAME | fixed
   One mistake in a parallel HDF5 file, made by rank 1. With `fixed`, every variant runs in its correct form. */
#include <hdf5.h>

#include "parallel.h"

static int odd, faulty;
static const char* chosen;
static hid_t file, group, row, collective;

static int is(const char* name) { return !faulty || strcmp(chosen, name) == 0; }

static void create_objects(void) {
    if (is("group_alone") && !odd) H5Gclose(H5Gcreate2(file, "extra", DEF, DEF, DEF)); /* group_alone */
    if (is("group_name")) H5Gclose(H5Gcreate1(group, odd ? "right" : "left", 0));      /* group_name */
    for (int at = 0; is("order") && at < 2; ++at) {
        H5Gclose(H5Gcreate2(file, at == odd ? "first" : "second", DEF, DEF, DEF)); /* order */
    }
    hid_t type = H5Tcopy(odd ? H5T_NATIVE_SHORT : INT), space = row_of(8), packed = chunks_of(4);
    if (is("type")) H5Dclose(H5Dcreate1(file, "typed", type, space, DEF));                         /* type */
    if (is("shape")) H5Dclose(H5Dcreate2(file, "shaped", INT, row_of(10 + odd), DEF, DEF, DEF));   /* shape */
    if (is("chunks")) H5Dclose(H5Dcreate2(file, "cut", INT, space, DEF, chunks_of(2 + odd), DEF)); /* chunks */
    H5Pset_deflate(packed, odd ? 9 : 4);
    if (is("filters")) H5Dclose(H5Dcreate2(file, "packed", INT, space, DEF, packed, DEF)); /* filters */
    hid_t filled = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_value(filled, INT, &(int){-1 - odd});
    if (is("fill")) H5Dclose(H5Dcreate2(file, "filled", INT, space, DEF, filled, DEF)); /* fill */
    if (is("commit")) H5Tcommit2(file, "number", type, DEF, DEF, DEF);                  /* commit */
    H5Tclose(type);
    if (is("extent")) {
        hsize_t length = 4, most = H5S_UNLIMITED;
        hid_t growing = H5Dcreate2(file, "log", INT, H5Screate_simple(1, &length, &most), DEF, chunks_of(4), DEF);
        H5Dset_extent(growing, &(hsize_t){20 + 10 * odd}); /* extent */
        H5Dclose(growing);
    }
#if HAS_1_14
    if (is("async")) H5Gclose(H5Gcreate_async(file, odd ? "later" : "soon", DEF, DEF, DEF, H5ES_NONE)); /* async */
#endif
}

static void change_attributes(void) {
    hid_t one = H5Screate(H5S_SCALAR), text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, 4);
    hid_t time = H5Acreate2(group, "time", H5T_NATIVE_DOUBLE, one, DEF, DEF),
          unit = H5Acreate1(group, "unit", text, one, DEF);
    if (is("value")) H5Awrite(time, H5T_NATIVE_DOUBLE, &(double){odd ? 2.5 : 1.5}); /* value */
    if (is("string")) H5Awrite(unit, text, odd ? "day" : "sec");                    /* string */
    if (is("written_alone") && !odd) H5Awrite(time, INT, &size);                    /* written_alone */
    H5Aclose(time);
    H5Aclose(unit);
    if (is("by_name") && !odd) H5Aclose(H5Acreate_by_name(file, "row", "n", INT, one, DEF, DEF, DEF)); /* by_name */
    if (is("rename")) H5Arename_by_name(file, "mesh", "time", odd ? "date" : "age", DEF);              /* rename */
    if (is("attribute_deleted") && !odd) H5Adelete(group, "unit"); /* attribute_deleted */
}

static herr_t label(hid_t parent, const char* name, const H5L_info_t* link, void* unused) {
    hid_t one = H5Screate(H5S_SCALAR);
    return H5Aclose(H5Acreate_by_name(parent, name, odd ? "b" : "a", INT, one, DEF, DEF, DEF)); /* callback */
}

static void change_links(void) {
    H5Gclose(add_group(group, "cells"));
    if (is("callback")) H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, label, NULL);
    if (is("soft")) H5Lcreate_soft(odd ? "/row" : "/mesh", file, "latest", DEF, DEF);              /* soft */
    if (is("hard") && !odd) H5Lcreate_hard(file, "row", group, "alias", DEF, DEF);                 /* hard */
    if (is("external")) H5Lcreate_external(odd ? "b.h5" : "a.h5", "/", file, "outside", DEF, DEF); /* external */
    if (is("copy") && !odd) H5Ocopy(file, "mesh/cells", file, "backup", DEF, DEF);                 /* copy */
    if (is("move")) H5Lmove(group, "cells", H5L_SAME_LOC, odd ? "faces" : "zones", DEF, DEF);      /* move */
    H5Gclose(add_group(file, "old"));
    if (is("deleted") && !odd) H5Ldelete(file, "old", DEF); /* deleted */
}

static void transfer(void) {
    hid_t one = row_of(1), own = own_element(), packed = chunks_of(1);
    int value = rank;
    if (is("write_skipped") && !odd) H5Dwrite(row, INT, one, own, collective, &value); /* write_skipped */
    if (is("read_skipped") && !odd) H5Dread(row, INT, one, own, collective, &value);   /* read_skipped */
    for (int turn = 0; is("write_count") && turn < 3 + odd; ++turn) {
        H5Dwrite(row, INT, one, own, collective, &value); /* write_count */
    }
    if (is("mode")) {
        hid_t list = transfer_mode(H5FD_MPIO_INDEPENDENT);
        for (volatile int turn = 0; turn < 4; ++turn) {
            if (turn == 3 && !odd) H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE);
            H5Dwrite(row, INT, one, own, list, &value); /* mode */
        }
    }
    if (is("filtered")) {
        H5Pset_deflate(packed, 4);
        hid_t small = add_row(file, "small", packed);
        H5Dwrite(small, INT, one, own, faulty ? DEF : collective, &value); /* filtered */
        H5Dclose(small);
    }
#if HAS_1_14
    if (is("multi")) {
        hid_t rows[] = {row, add_row(file, "other", DEF)}, types[] = {INT, INT}, ones[] = {one, one},
              owns[] = {own, own};
        H5Dwrite_multi(2 - odd, rows, types, ones, owns, collective, (const void*[]){&value, &value}); /* multi */
        H5Dclose(rows[1]);
    }
#endif
}

static void handle_files(void) {
    if (is("flush") && !odd) H5Fflush(row, H5F_SCOPE_GLOBAL); /* flush */
    if (is("reopen") && !odd) H5Fclose(H5Freopen(file));      /* reopen */
    if (is("mount")) {
        hid_t child = create_on(MPI_COMM_WORLD, "child.h5");
        if (!odd) H5Fmount(file, "mesh", child, DEF); /* mount */
        if (!odd) H5Funmount(file, "mesh");
        H5Fclose(child);
    }
#if HAS_1_14
    if (is("file_deleted")) {
        H5Fclose(create_on(MPI_COMM_WORLD, "scratch.h5"));
        hid_t list = parallel_access(MPI_COMM_WORLD);
        if (!odd) H5Fdelete("scratch.h5", list); /* file_deleted */
        H5Pclose(list);
    }
#endif
}

static void read_metadata(int for_whole_file) {
    hid_t list = parallel_access(MPI_COMM_WORLD), access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_all_coll_metadata_ops(for_whole_file ? list : access, 1);
    file = H5Fopen("out.h5", H5F_ACC_RDONLY, list);
    if (!odd) H5Dclose(H5Dopen2(file, "row", access)); /* metadata */
    H5Fclose(file);
    H5Pclose(list);
}

int main(int argc, char** argv) {
    start_mpi();
    chosen = argv[1];
    faulty = strcmp(chosen, "fixed") != 0;
    odd = faulty && rank == 1;
    hid_t list = parallel_access(MPI_COMM_WORLD);
    file = H5Fcreate("out.h5", H5F_ACC_TRUNC, DEF, list); /* never_closed */
    H5Pclose(list);
    group = H5Gcreate2(file, "mesh", DEF, DEF, DEF); /* left_open */
    row = add_row(file, "row", DEF);
    collective = transfer_mode(H5FD_MPIO_COLLECTIVE);
    create_objects();
    change_attributes();
    change_links();
    transfer();
    handle_files();
    H5Dclose(row);
    if (!(odd && is("left_open"))) H5Gclose(group);
    if (!(faulty && is("never_closed"))) H5Fclose(file);
    if (is("metadata")) read_metadata(1);
    if (is("metadata_by_call")) read_metadata(0);
    return MPI_Finalize();
}
