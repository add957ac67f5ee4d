/* usage: two_copies MODULE...
   Loads each build of tour.c with its own HDF5, as Python loads h5py and netCDF4, and runs them in turn, twice. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    int status = 0;
    for (int turn = 0; turn < 2 * (argc - 1); ++turn) {
        void* module = dlopen(argv[1 + turn % (argc - 1)], RTLD_NOW | RTLD_LOCAL);
        if (module == NULL) return fputs(dlerror(), stderr), 1;
        status |= ((int (*)(int, char**))dlsym(module, "main"))(1, argv);
        ((int (*)(void))dlsym(module, "H5close"))();
    }
    return status;
}
