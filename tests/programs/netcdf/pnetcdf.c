/* usage: pnetcdf MISTAKE | fixed
   Writes a file with PnetCDF. A mistake of one rank's is rank 1's. */
#include <mpi.h>
#include <pnetcdf.h>
#include <string.h>

static int rank, size, failures;
static const char* mistake;
static int all(const char* name) { return strcmp(mistake, name) == 0; }
static int one(const char* name) { return rank == 1 && all(name); }
static void check(int status) { failures += status != NC_NOERR; }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    mistake = argv[1];
    int file, dims[2], height, even, odd, request;
    if (one("lone_open")) ncmpi_create(MPI_COMM_WORLD, "own.nc", NC_CLOBBER, MPI_INFO_NULL, &file); /* lone_open */
    MPI_Barrier(MPI_COMM_WORLD);
    check(ncmpi_create(MPI_COMM_WORLD, "out.nc", NC_CLOBBER, MPI_INFO_NULL, &file));
    check(ncmpi_def_dim(file, "time", NC_UNLIMITED, &dims[0]));
    check(ncmpi_def_dim(file, "x", size, &dims[1]));
    check(ncmpi_def_var(file, "height", one("type") ? NC_FLOAT : NC_INT, 2, dims, &height)); /* type */
    check(ncmpi_def_var(file, "even", NC_INT, 1, &dims[1], &even));
    check(ncmpi_def_var(file, "odd", NC_INT, 1, &dims[1], &odd));
    check(ncmpi_put_att_int(file, NC_GLOBAL, "seed", NC_INT, 1, &(int){7 + one("value")})); /* value */
    check(ncmpi_enddef(file));

    const MPI_Offset start[2] = {0, rank}, count[2] = {1, 1};
    if (!one("skipped")) check(ncmpi_put_vara_int_all(file, height, start, count, &rank)); /* skipped */
    MPI_Barrier(MPI_COMM_WORLD);
    /* One collective call may be given different variables. */
    check(ncmpi_put_var1_int_all(file, rank % 2 ? odd : even, &start[1], &rank));

    /* PnetCDF does let one rank add a record. */
    if (!all("collective_mode")) check(ncmpi_begin_indep_data(file));
    if (rank == 1) check(ncmpi_put_var1_int(file, height, (MPI_Offset[]){1, 0}, &rank)); /* collective_mode */
    if (!all("independent_mode")) check(ncmpi_end_indep_data(file));

    int value;
    check(ncmpi_get_var1_int_all(file, height, start, &value)); /* independent_mode */
    if (all("fixed") || all("pending")) {
        if (rank == 0) check(ncmpi_iput_var1_int(file, odd, &start[1], &size, &request));
        if (!all("pending")) check(ncmpi_wait_all(file, NC_REQ_ALL, NULL, NULL));
    }
    check(ncmpi_close(file)); /* pending */
    MPI_Finalize();
    return all("fixed") && (failures > 0 || value != rank);
}
