/* usage: netcdf attribute | record | skipped | fixed
   Writes a netCDF-4 file in parallel, and prints what it reads back. The mistakes are rank 1's. */
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>
#include <string.h>

static int failures;
static void check(int status) { failures += status != NC_NOERR; }

int main(int argc, char** argv) {
    int rank, size, file, dimensions[2], variable, place;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char* mistake = rank == 1 ? argv[1] : "";
    check(nc_create_par("out.nc", NC_NETCDF4 | NC_CLOBBER, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    check(nc_def_dim(file, "x", size, &dimensions[1]));
    check(nc_def_var(file, "height", NC_INT, 2, dimensions, &variable));
    check(nc_def_var(file, "place", NC_INT, 1, &dimensions[1], &place));
    check(nc_def_var_deflate(file, variable, 1, 1, 2));
    check(nc_put_att_text(file, variable, "units", 2, strcmp(mistake, "attribute") == 0 ? "km" : "mm"));
    check(nc_enddef(file)); /* attribute */
    check(nc_var_par_access(file, variable, NC_COLLECTIVE));
    for (size_t step = 0; step < 3; ++step) {
        const int value = 10 * (int)step + rank;
        if (step == 2 && strcmp(mistake, "record") == 0) continue;
        check(nc_put_var1_int(file, variable, (size_t[]){step, rank}, &value)); /* record */
    }
    check(nc_var_par_access(file, place, NC_COLLECTIVE));
    if (strcmp(mistake, "skipped") != 0) check(nc_put_var1_int(file, place, &(size_t){rank}, &rank)); /* skipped */
    check(nc_close(file));

    int all[3 * 16];
    check(nc_open_par("out.nc", NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_inq_varid(file, "height", &variable));
    check(nc_get_var_int(file, variable, all));
    check(nc_close(file));
    for (int at = 0; rank == 0 && at < 3 * size; ++at) printf("%d\n", all[at]);
    MPI_Finalize();
    return failures > 0;
}
