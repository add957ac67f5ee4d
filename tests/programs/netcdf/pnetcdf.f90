! usage: pnetcdf length | fixed
program pnetcdf_faults
    use mpi
    use pnetcdf
    implicit none
    integer :: rank, status, file, x, height, values(1)
    integer(MPI_OFFSET_KIND) :: length
    character(16) :: mistake
    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call get_command_argument(1, mistake)
    values = rank
    length = merge(8 + rank, 8, mistake == "length")
    status = nf90mpi_create(MPI_COMM_WORLD, "out.nc", NF90_CLOBBER, MPI_INFO_NULL, file)
    status = nf90mpi_def_dim(file, "x", length, x) ! length
    status = nf90mpi_def_var(file, "height", NF90_INT, [x], height)
    status = nf90mpi_enddef(file)
    status = nf90mpi_put_var_all(file, height, values, start=[int(rank + 1, MPI_OFFSET_KIND)])
    if (nf90mpi_close(file) /= NF90_NOERR .or. status /= NF90_NOERR) error stop
    call MPI_Finalize(status)
end program
