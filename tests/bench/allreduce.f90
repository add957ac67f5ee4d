! The allreduce of mpi_calls.c, through the Fortran binding.
subroutine fortran_allreduces(count) bind(c)
  use iso_c_binding, only: c_int
  use mpi
  implicit none
  integer(c_int), value :: count
  double precision :: in = 1, out
  integer :: made, error
  do made = 1, count
    call MPI_Allreduce(in, out, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
end subroutine
