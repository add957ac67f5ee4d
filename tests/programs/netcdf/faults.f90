! usage: faults growth | skipped | fixed
program netcdf_faults
    use mpi
    use netcdf
    implicit none
    integer :: rank, status, file, x, time, pressure
    character(16) :: mistake
    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call get_command_argument(1, mistake)
    status = nf90_create("out.nc", NF90_NETCDF4, file, comm=MPI_COMM_WORLD, info=MPI_INFO_NULL)
    status = nf90_def_dim(file, "x", 8, x)
    status = nf90_def_dim(file, "time", NF90_UNLIMITED, time)
    status = nf90_def_var(file, "pressure", NF90_DOUBLE, [x, time], pressure)
    status = nf90_enddef(file)
    if (mistake /= "growth") status = nf90_var_par_access(file, pressure, NF90_COLLECTIVE)
    if (mistake /= "skipped" .or. rank == 0) then
        status = nf90_put_var(file, pressure, [1d0], start=[rank + 1, 1]) ! growth, skipped
    end if
    status = nf90_close(file)
    call MPI_Finalize(status)
end program
