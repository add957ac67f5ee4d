/* Each rank works in a serial file of its own, which it reaches from a parallel file. That is legal.
 * The first argument chooses the way there, and a second one adds a mistake in the parallel file itself. */
#include <hdf5.h>

#include "parallel.h"

static char own[32];

/* The ranks differ in names, shapes and the number of calls. */
static const char* in_own_file(const char* name) {
    static char paths[2][64];
    static int turn;
    sprintf(paths[turn ^= 1], "%s/%s%d", own, name, rank);
    return paths[turn];
}

static herr_t make_serial(const char* parent, const char* group, const char* file, const char* object, unsigned* mode,
                          hid_t list, void* data) {
    return H5Pset_fapl_sec2(list);
}

static herr_t add_note(hid_t group, const char* name, const H5L_info_t* link, void* data) {
    H5Aclose(H5Acreate2(group, "seen", INT, row_of(rank + 1), DEF, DEF));
    return 1;
}

/* A dataset access list serves as a link access list too. */
static void work_by_name(hid_t file, hid_t link, int goes_on) {
    hid_t row = H5Dcreate2(file, in_own_file("row"), INT, row_of(rank + 1), DEF, DEF, link);
    H5Aclose(H5Acreate2(row, "unit", INT, row_of(rank + 1), DEF, DEF));
    H5Dclose(row);
    H5Aclose(H5Acreate_by_name(file, own, "size", INT, row_of(rank + 1), DEF, DEF, link));
    H5Literate_by_name(file, own, H5_INDEX_NAME, H5_ITER_INC, NULL, add_note, NULL, link);
    if (!goes_on) return;
    H5Adelete_by_name(file, own, "size", link);
    H5Oset_comment_by_name(file, own, "first", link);
    H5Lcreate_soft("row0", file, in_own_file("alias"), DEF, link);
    H5Lmove(file, in_own_file("alias"), file, in_own_file("moved"), DEF, link);
    H5Lcreate_soft("row0", file, in_own_file("spare"), DEF, link);
    H5Ldelete(file, in_own_file("spare"), link);
}

int main(int argc, char** argv) {
    start_mpi();
    const char *way = argv[1], *fault = argc > 2 ? argv[2] : "";
    sprintf(own, "part%d", rank);
    H5Fclose(H5Fcreate(own, H5F_ACC_TRUNC, DEF, DEF));

    hid_t serial = H5Pcreate(H5P_FILE_ACCESS), link = H5Pcreate(H5P_DATASET_ACCESS);
    if (strcmp(way, "self") == 0) H5Pset_fapl_mpio(serial, MPI_COMM_SELF, MPI_INFO_NULL);
    if (strcmp(way, "callback") == 0) {
        H5Pset_elink_cb(link, make_serial, NULL);
    } else if (strcmp(way, "mount") != 0) {
        H5Pset_elink_fapl(link, serial);
    }

    hid_t file = create_on(MPI_COMM_WORLD, "index.h5"), child = -1;
    for (int part = 0; part < size; part++) {
        char name[32];
        sprintf(name, "part%d", part);
        H5Lcreate_external(name, "/", file, name, DEF, DEF);
    }
    H5Gclose(add_group(file, "shared"));
    H5Fclose(file);
    hid_t access = parallel_access(MPI_COMM_WORLD);
    H5Pset_all_coll_metadata_ops(access, strcmp(way, "collective") == 0);
    file = H5Fopen("index.h5", H5F_ACC_RDWR, access);
    H5Pclose(access);

    if (strcmp(way, "mount") == 0) {
        H5Gclose(add_group(file, strcpy(own, "mounted")));
        char name[32];
        sprintf(name, "part%d", rank);
        H5Pset_fclose_degree(serial, H5F_CLOSE_SEMI);
        H5Fmount(file, own, child = H5Fopen(name, H5F_ACC_RDWR, serial), DEF);
    }
    hid_t mine = H5Oopen(file, own, link);
    for (int turn = 0; turn <= rank; turn++) H5Gclose(add_group(mine, turn == 0 ? "first" : "second"));
    H5Oclose(mine);
    /* The callback is given a copy of the parallel file's list, and making that is collective. */
    work_by_name(file, link, rank == 0 || strcmp(way, "callback") == 0);

    /* The same list, on names that stay in the parallel file, however they are spelled. */
    hid_t shared = H5Oopen(file, "shared", link), space = row_of(size);
    H5Dclose(H5Dcreate2(rank == 0 ? file : shared, rank == 0 ? "shared/a" : "a", INT, space, DEF, DEF, link));
    const char* by_name = strcmp(fault, "by_name") == 0 && rank == 1 ? "shared/e" : "shared/b";
    const char* in_group = strcmp(fault, "in_group") == 0 && rank == 1 ? "d" : "c";
    H5Dclose(H5Dcreate2(file, by_name, INT, space, DEF, DEF, link)); /* by_name */
    H5Gclose(H5Gcreate2(shared, in_group, DEF, DEF, DEF));           /* in_group */
    H5Oclose(shared);

    if (child >= 0) H5Funmount(file, own), H5Fclose(child);
    H5Pclose(link), H5Pclose(serial), H5Fclose(file);
    return MPI_Finalize();
}
