/* usage: faults MISTAKE | fixed
   Writes a netCDF-4 file, and through netCDF a classic one. A mistake of one rank's is rank 1's. */
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_par.h>
#include <stdio.h>
#include <string.h>

static int rank, size, failures;
static const char* mistake;
static int all(const char* name) { return strcmp(mistake, name) == 0; }
static int one(const char* name) { return rank == 1 && all(name); }
static void check(int status) { failures += status != NC_NOERR; }

static void write_netcdf4(void) {
    int file, group, dims[2], pressure, place, packed;
    check(nc_create_par("out.nc", NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file)); /* unclosed */
    check(nc_def_dim(file, "time", NC_UNLIMITED, &dims[0]));
    check(nc_def_dim(file, "x", size + one("length"), &dims[1])); /* length */
    check(nc_def_var(file, "pressure", NC_DOUBLE, 2, dims, &pressure));
    check(nc_def_grp(file, "mesh", &group));
    check(nc_def_var(group, one("name") ? "spot" : "place", NC_INT, 1, &dims[1], &place)); /* name */
    check(nc_def_var(file, "packed", NC_INT, 1, &dims[1], &packed));
    check(nc_def_var_deflate(file, packed, 1, 1, 2));
    check(nc_put_att_text(file, pressure, "units", 3, one("value") ? "kPa" : "hPa")); /* value */
    if (one("lone_attribute")) nc_put_att_text(file, NC_GLOBAL, "title", 1, "a");     /* lone_attribute */
    /* The ranks may hold one value in different types, and what follows the end of a text is not compared. */
    if (rank == 0) check(nc_put_att_double(file, pressure, "scale", NC_FLOAT, 1, &(double){0.1}));
    if (rank != 0) check(nc_put_att(file, pressure, "scale", NC_FLOAT, 1, &(float){0.1F}));
    check(nc_put_att_text(file, NC_GLOBAL, "source", 3, (char[]){'a', 0, (char)rank}));
    if (one("implicit_enddef")) nc_put_var1_int(group, place, &(size_t){rank}, &rank); /* implicit_enddef */
    MPI_Barrier(MPI_COMM_WORLD);
    check(nc_enddef(file));

    /* A program may find out by trying that it needs collective access. */
    const size_t origin[2] = {0, rank}, ones[2] = {1, 1};
    if (all("fixed")) failures += nc_put_var1_int(file, pressure, origin, &rank) == NC_NOERR;
    if (!all("growth") && !one("access")) check(nc_var_par_access(file, pressure, NC_COLLECTIVE));
    for (size_t step = 0; step < 2; ++step) {
        const size_t start[2] = {step, rank};
        const double value = 10. * step + rank;
        if (step == 1 && one("skipped")) continue;
        if (rank == 0 && all("fixed")) {
            check(nc_put_var1_float(file, pressure, start, &(float){value}));
        } else {
            check(nc_put_vara_double(file, pressure, start, ones, &value)); /* growth, access, skipped */
        }
    }
    size_t records;
    if (one("lone_length")) nc_inq_dimlen(file, dims[0], &records); /* lone_length */
    check(nc_put_var1_int(file, packed, &origin[1], &rank));
    if (all("overlap")) check(nc_put_var1_int(group, place, &(size_t){0}, &rank)); /* overlap */
    if (one("mixed") || (rank == 0 && all("mixed"))) check(nc_var_par_access(group, place, rank));
    if (all("mixed") || (rank == 1 && !all("overlap")))
        check(nc_put_var1_int(group, place, &(size_t){rank + size * one("outside")}, &rank)); /* mixed, outside */
    if (!all("unclosed")) check(nc_close(file));
}

static void reopen_netcdf4(void) {
    int file, packed, pressure;
    double values[2 * 16];
    check(nc_open_par("out.nc", NC_WRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_inq_varid(file, "packed", &packed));
    if (all("filter")) check(nc_put_var1_int(file, packed, &(size_t){rank}, &rank)); /* filter */
    check(nc_inq_varid(file, "pressure", &pressure));
    if (one("lone_lookup")) nc_get_att_text(file, pressure, "units", (char[8]){0}); /* lone_lookup */
    MPI_Barrier(MPI_COMM_WORLD);
    failures += nc_inq_varid(file, "absent", &packed) != NC_ENOTVAR;
    /* A failure that the program looks for is none. */
    if (all("fixed") && nc_put_var1_int(file, pressure, (size_t[]){9, rank}, &rank) != NC_ECANTEXTEND) ++failures;
    check(nc_get_var_double(file, pressure, values));
    check(nc_close(file));
    if (rank == 0) printf("%g\n", values[2 * size - 1]);
}

static void write_classic(void) {
    int file, x, place;
    check(nc_create_par("classic.nc", NC_64BIT_OFFSET, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "x", size, &x));
    check(nc_def_var(file, "place", NC_INT, 1, &x, &place));
    failures += nc_redef(file) != NC_EINDEFINE;
    if (!all("define_mode")) check(nc_enddef(file));
    if (rank == 0) check(nc_put_var1_int(file, place, &(size_t){0}, &rank));    /* define_mode */
    if (all("data_mode")) check(nc_put_att_text(file, place, "units", 1, "m")); /* data_mode */
    check(nc_close(file));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    mistake = argv[1];
    if (!strstr(mistake, "_mode")) write_netcdf4();
    if (all("fixed") || all("filter") || all("lone_lookup")) reopen_netcdf4();
    if (all("fixed") || strstr(mistake, "_mode")) write_classic();
    MPI_Finalize();
    return all("fixed") && failures > 0;
}
