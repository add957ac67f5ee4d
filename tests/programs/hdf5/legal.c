/* Legal parallel HDF5 in which the ranks differ. Exits with 1 if HDF5 reports any error. */
#include <hdf5.h>
#include <math.h>
#include <xmmintrin.h>

#include "parallel.h"

static int errors;
static herr_t count_error(hid_t stack, void* unused) { return ++errors, H5Eprint2(stack, stderr); }

static void write_attribute(hid_t place, const char* name, hid_t stored, hid_t in_memory, const void* value) {
    hid_t attribute = H5Acreate2(place, name, stored, H5Screate(H5S_SCALAR), DEF, DEF);
    H5Awrite(attribute, in_memory, value);
    H5Aclose(attribute);
}

static void equal_values_in_unequal_bytes(hid_t file) {
    struct Padded {
        char flag;
        double value;
    } padded;
    memset(&padded, rank, sizeof padded);
    padded.flag = 1;
    padded.value = 0.25;
    hid_t record = H5Tcreate(H5T_COMPOUND, sizeof padded), text = H5Tcopy(H5T_C_S1);
    H5Tinsert(record, "flag", HOFFSET(struct Padded, flag), H5T_NATIVE_CHAR);
    H5Tinsert(record, "value", HOFFSET(struct Padded, value), H5T_NATIVE_DOUBLE);
    write_attribute(file, "padded", record, record, &padded);

    char letters[16];
    memset(letters, 'a' + rank, sizeof letters);
    strcpy(letters, "m/s");
    H5Tset_size(text, sizeof letters);
    write_attribute(file, "unit", text, text, letters);

    char* elsewhere = strcpy((char*)malloc(64 * size) + 64 * rank, "same words");
    H5Tset_size(text, H5T_VARIABLE);
    write_attribute(file, "pointer", text, text, &elsewhere);

    const void* seven = rank == 0 ? (void*)&(int){7} : (void*)&(double){7};
    write_attribute(file, "seven", INT, rank == 0 ? INT : H5T_NATIVE_DOUBLE, seven);
}

static void values_that_must_not_be_touched(hid_t file) {
    struct Noted {
        int id;
        char* note;
    } noted = {5, (char*)8 + rank};
    hid_t whole = H5Tcreate(H5T_COMPOUND, sizeof noted), part = H5Tcreate(H5T_COMPOUND, sizeof(int));
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tinsert(whole, "id", HOFFSET(struct Noted, id), INT);
    H5Tinsert(whole, "note", HOFFSET(struct Noted, note), text);
    H5Tinsert(part, "id", 0, INT);
    write_attribute(file, "part", part, whole, &noted);

    const unsigned usual = _mm_getcsr();
    _mm_setcsr(usual & ~_MM_MASK_INVALID);
    write_attribute(file, "missing", H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE, &(double){NAN});
    _mm_setcsr(usual);
}

static void new_dataset_opened_alone(void) {
    hid_t file = open_on(MPI_COMM_WORLD, "out.h5", H5F_ACC_RDWR), added = add_row(file, "added", DEF);
    if (rank == 0) H5Dclose(H5Dopen2(file, "added", DEF));
    H5Dclose(added);
    H5Fclose(file);
}

static void one_object_by_several_ways(hid_t file) {
    hid_t group = rank == 0 ? H5Gcreate1(file, "mesh", 0) : H5Gcreate2(file, "/./mesh", DEF, DEF, DEF);
    H5Dclose(rank == 0 ? add_row(group, "x", DEF) : add_row(file, "mesh/x", DEF));
    H5Lcreate_soft("/mesh/x", file, "latest", DEF, DEF);
    hid_t row = rank == 0 ? H5Oopen(file, "latest", DEF) : H5Dopen2(group, "x", DEF);
    hid_t own = own_element(), one = row_of(1), collective = transfer_mode(H5FD_MPIO_COLLECTIVE);
    if (rank == 0) H5Sselect_none(own), H5Sselect_none(one);
    H5Dwrite(row, INT, one, own, collective, &rank);
    write_attribute(row, "size", INT, INT, &size);
    H5Fflush(rank == 0 ? row : file, H5F_SCOPE_LOCAL);
    /* Closed at different moments. */
    if (rank == 0) H5Oclose(row);
    H5Gclose(add_group(group, "cells"));
    if (rank != 0) H5Dclose(row);
    H5Gclose(group);
}

static void independent_work(hid_t file) {
    hid_t packed = chunks_of(1), list = transfer_mode(H5FD_MPIO_COLLECTIVE), one = row_of(1);
    H5Pset_deflate(packed, 4);
    hid_t small = add_row(file, "small", packed), kept = add_row(file, "kept", DEF);
    H5Dwrite(small, INT, one, own_element(), list, &rank);
    H5Fflush(file, H5F_SCOPE_LOCAL);
    H5Pset_dxpl_mpio(list, H5FD_MPIO_INDEPENDENT);
    int value = 0;
    for (int turn = 0; turn < rank; ++turn) {
        hid_t again = H5Dopen2(file, turn % 2 ? "mesh/x" : "kept", DEF);
        H5Dwrite(again, INT, one, own_element(), list, &rank);
        H5Dread(small, INT, one, own_element(), list, &value);
        H5Dclose(again);
        H5Lexists(file, "absent", DEF);
        H5Fclose(H5Iget_file_id(kept));
    }
    H5Dclose(small);
    H5Dclose(kept);
}

static herr_t open_each(hid_t parent, const char* name, const H5L_info_t* link, void* unused) {
    return H5Oclose(H5Oopen(parent, name, DEF));
}

static void browse(unsigned mode) {
    hid_t file = open_on(MPI_COMM_WORLD, rank == 0 ? "out.h5" : "./out.h5", mode);
    if (rank == 1) H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, open_each, NULL);
    int values[64];
    hid_t row = H5Dopen2(file, rank == 0 ? "latest" : "mesh/x", DEF);
    H5Dread(row, INT, H5S_ALL, H5S_ALL, transfer_mode(H5FD_MPIO_COLLECTIVE), values);
    H5Dclose(row);
    H5Fclose(file);
}

static void files_of_fewer_ranks(void) {
    char name[32];
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    hid_t list = parallel_access(half);
    /* The list holds a duplicate. */
    MPI_Comm_free(&half);
    snprintf(name, sizeof name, "half%d.h5", rank / 2);
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, DEF, list);
    H5Gclose(add_group(file, name));
    H5Fclose(file);

    /* The same list, now for a serial file. */
    H5Pset_fapl_sec2(list);
    snprintf(name, sizeof name, "serial%d.h5", rank);
    file = H5Fcreate(name, H5F_ACC_TRUNC, DEF, list);
    H5Gclose(add_group(file, name));
    H5Fclose(file);
    H5Pclose(list);

    if (rank == 0) H5Fclose(H5Fopen("out.h5", H5F_ACC_RDONLY, DEF));
    if (rank != 1) return;
    hid_t packed = chunks_of(1);
    H5Pset_deflate(packed, 4);
    file = create_on(MPI_COMM_SELF, "alone.h5");
    hid_t small = add_row(file, "small", packed);
    H5Dwrite(small, INT, row_of(1), own_element(), transfer_mode(H5FD_MPIO_COLLECTIVE), &rank);
    H5Dclose(small);
    H5Fclose(file);
}

int main(void) {
    /* Before MPI, which does no harm when every file gets closed. */
    H5Eset_auto2(H5E_DEFAULT, count_error, NULL);
    start_mpi();
    hid_t file = create_on(MPI_COMM_WORLD, "out.h5");
    equal_values_in_unequal_bytes(file);
    values_that_must_not_be_touched(file);
    one_object_by_several_ways(file);
    independent_work(file);
    H5Fclose(file);
    browse(H5F_ACC_RDWR);
    browse(H5F_ACC_RDONLY);
    new_dataset_opened_alone();
    files_of_fewer_ranks();
    MPI_Finalize();
    return errors > 0;
}
