/* usage: tour [stall]
   Serial HDF5 through most of a connector's callbacks. What it prints, error stacks included, depends on no connector.
   With `stall`, a read from an iteration's callback never returns. */
#include <hdf5.h>
#include <sys/stat.h>

#include "parallel.h"

static herr_t print_entry(unsigned depth, const H5E_error2_t* entry, void* unused) {
    /* Some descriptions hold addresses. */
    return printf("  %u %s: %.24s\n", depth, entry->func_name, entry->desc) < 0;
}

static herr_t print_stack(hid_t stack, void* unused) {
    puts("error");
    return H5Ewalk2(stack, H5E_WALK_DOWNWARD, print_entry, NULL);
}

static herr_t read_each(hid_t parent, const char* name, const H5L_info_t* link, void* unused) {
    int values[4] = {0};
    hid_t dataset = H5Dopen2(parent, name, DEF);
    H5Dread(dataset, INT, H5S_ALL, H5S_ALL, DEF, values); /* stall */
    printf("%s ends in %d\n", name, values[3]);
    return H5Dclose(dataset);
}

static herr_t print_name(hid_t parent, const char* name, void* unused) { return puts(name) < 0; }

static void fail_in_several_ways(hid_t file) {
    H5Fopen("absent.h5", H5F_ACC_RDONLY, DEF);
    H5Dopen2(file, "absent", DEF);
    H5Gcreate2(file, "data", DEF, DEF, DEF);
    H5Adelete(file, "absent");
    H5Lmove(file, "absent", file, "other", DEF, DEF);
    hid_t dataset = H5Dopen2(file, "data/a", DEF);
    H5Dread(dataset, INT, row_of(3), H5S_ALL, DEF, (int[4]){0});
    H5Dclose(dataset);
}

static void use_references_and_strings(hid_t file) {
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tcommit2(file, "text", text, DEF, DEF, DEF);
    hid_t words = H5Dcreate2(file, "words", text, row_of(1), DEF, DEF, DEF);
    char* word = "blob";
    H5Dwrite(words, text, H5S_ALL, H5S_ALL, DEF, &word);
    H5Drefresh(words);
    H5Dread(words, text, H5S_ALL, H5S_ALL, DEF, &word);
    hid_t stored = H5Dget_type(words);
    printf("%s, committed %d\n", word, H5Tcommitted(stored));
    H5Tclose(stored);
    H5Tclose(text);
    H5Dclose(words);
    hobj_ref_t reference;
    H5Rcreate(&reference, file, "data/a", H5R_OBJECT, -1);
    hid_t target = H5Rdereference2(file, DEF, H5R_OBJECT, &reference);
    printf("reference to type %d\n", H5Iget_type(target));
    H5Oclose(target);
}

static void use_other_files(hid_t file) {
    hid_t other = H5Fcreate("other.h5", H5F_ACC_TRUNC, DEF, DEF);
    H5Ocopy(file, "data", other, "copy", DEF, DEF);
    H5Gclose(add_group(file, "mounted"));
    H5Fmount(file, "mounted", other, DEF);
    H5Giterate(file, "mounted/copy", NULL, print_name, NULL);
    H5Funmount(file, "mounted");
    H5Fclose(other);
    H5Lcreate_external("other.h5", "copy", file, "outside", DEF, DEF);
    hid_t outside = H5Gopen2(file, "outside", DEF);
    H5Literate(outside, H5_INDEX_NAME, H5_ITER_INC, NULL, read_each, NULL);
    H5Fclose(H5Iget_file_id(outside));
    H5Gclose(outside);
    printf("is HDF5: %d\n", H5Fis_hdf5("other.h5"));
}

int main(int argc, char** argv) {
    H5Eset_auto2(H5E_DEFAULT, print_stack, NULL);
    hid_t file = H5Fcreate("tour.h5", H5F_ACC_TRUNC, DEF, DEF), group = add_group(file, "data");
#if H5_VERSION_GE(1, 12, 0)
    char connector[32];
    H5VLget_connector_name(file, connector, sizeof connector);
    fprintf(stderr, "connector: %s\n", connector);
#endif
    hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
    if (argc > 1) {
        mkfifo("pipe", 0600);
        H5Pset_external(storage, "pipe", 0, 4 * sizeof(int));
    }
    hid_t dataset = H5Dcreate_anon(file, INT, row_of(4), storage, DEF);
    H5Olink(dataset, group, "a", DEF, DEF);
    if (argc == 1) H5Dwrite(dataset, INT, H5S_ALL, H5S_ALL, DEF, (int[]){1, 2, 3, 4});
    H5Dclose(dataset);
    H5Lcopy(group, "a", H5L_SAME_LOC, "b", DEF, DEF);
    H5Lcreate_hard(H5L_SAME_LOC, "a", group, "c", DEF, DEF);
    H5Literate_by_name(file, "data", H5_INDEX_NAME, H5_ITER_INC, NULL, read_each, NULL, DEF);
    fail_in_several_ways(file);
    use_references_and_strings(file);
    use_other_files(file);

    /* The group keeps the file open. */
    H5Fclose(H5Freopen(file));
    H5Fclose(file);
    file = H5Iget_file_id(group);
    printf("%d open\n", (int)H5Fget_obj_count(file, H5F_OBJ_ALL));
    H5Gclose(group);
    H5Fclose(file);

    /* HDF5 starts anew, and closes this one at exit. */
    H5close();
    return H5Gopen2(H5Fopen("tour.h5", H5F_ACC_RDONLY, DEF), "data", DEF) < 0;
}
