// Knows nothing of MPI, like an interpreter. Each argument is MODULE:FUNCTION, with a + in front for RTLD_GLOBAL.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
    for (int at = 1; at < argc; ++at) {
        const int global = argv[at][0] == '+';
        char* name = argv[at] + global;
        void* module = dlopen(strsep(&name, ":"), RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
        int (*function)(void) = module != NULL ? (int (*)(void))dlsym(module, name) : NULL;
        if (function == NULL) fprintf(stderr, "%s\n", dlerror());
        if (function == NULL || function() != 0) return 1;
    }
    return 0;
}
