// Another tool, which counts calls and passes them on in both usual ways: by the profiling name, and by dlsym.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int barriers, reductions, creations, closes;

int MPI_Init(int* argc, char*** argv) { return PMPI_Init(argc, argv); }

int MPI_Barrier(MPI_Comm comm) {
    const int result = NEXT(MPI_Barrier)(comm);
    ++barriers;
    return result;
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
    const int result = PMPI_Allreduce(in, out, count, type, operation, comm);
    ++reductions;
    return result;
}

hid_t H5Fcreate(const char* name, unsigned flags, hid_t creation, hid_t access) {
    const hid_t file = NEXT(H5Fcreate)(name, flags, creation, access);
    ++creations;
    return file;
}

herr_t H5Fclose(hid_t file) {
    ++closes;
    return NEXT(H5Fclose)(file);
}

int MPI_Finalize(void) {
    printf("saw %d barriers, %d reductions, %d creations, %d closes\n", barriers, reductions, creations, closes);
    return PMPI_Finalize();
}
