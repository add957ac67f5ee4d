// Preloaded behind rollcall, it shows that only another launcher's variables, and gives MPI the real ones back.
// DISGUISE holds settings between spaces, in which %d stands for the rank.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char** environ;
static char** real;

static int is_launchers(const char* entry) {
    const char* starts[] = {"OMPI_COMM_WORLD_", "OMPI_MCA_orte_precondition", "PMIX_", "PMI_",
                            "I_MPI_HYDRA_",     "ROLLCALL_RUN_LAUNCH"};
    for (size_t at = 0; at < sizeof starts / sizeof *starts; ++at) {
        if (strncmp(entry, starts[at], strlen(starts[at])) == 0) return 1;
    }
    return 0;
}

__attribute__((constructor)) static void disguise(void) {
    static char* shown[4096];
    const int rank = atoi(getenv(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK"));
    int count = 0;
    for (char** entry = real = environ; *entry != NULL && count < 4000; ++entry) {
        if (!is_launchers(*entry)) shown[count++] = *entry;
    }
    for (char* setting = strtok(strdup(getenv("DISGUISE")), " "); setting != NULL; setting = strtok(NULL, " ")) {
        snprintf(shown[count++] = malloc(200), 200, setting, rank);
    }
    environ = shown;
}

int MPI_Init(int* argc, char*** argv) {
    environ = real;
    return PMPI_Init(argc, argv);
}
