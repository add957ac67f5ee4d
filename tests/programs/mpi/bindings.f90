! The same fault through each Fortran binding, on a communicator of its own.
subroutine with_header()
  implicit none
  include 'mpif.h'
  integer :: own, rank, error, step, total
  call MPI_Comm_dup(MPI_COMM_WORLD, own, error)
  call MPI_Comm_rank(own, rank, error)
  do step = 1, 50
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, merge(MPI_MAX, MPI_SUM, rank * step == 80), own, error) ! mpif.h
  end do
  call MPI_Comm_free(own, error)
end subroutine

subroutine with_module()
  use mpi
  implicit none
  integer :: own, rank, error, step, total
  call MPI_Comm_dup(MPI_COMM_WORLD, own, error)
  call MPI_Comm_rank(own, rank, error)
  do step = 1, 50
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, merge(MPI_MAX, MPI_SUM, rank * step == 80), own, error) ! use mpi
  end do
  call MPI_Comm_free(own, error)
end subroutine

program bindings
  use mpi_f08
  implicit none
  type(MPI_Comm) :: own
  integer :: rank, step, total
  call MPI_Init()
  call with_header()
  call with_module()
  call MPI_Comm_dup(MPI_COMM_WORLD, own)
  call MPI_Comm_rank(own, rank)
  do step = 1, 50
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, merge(MPI_MAX, MPI_SUM, rank * step == 80), own) ! use mpi_f08
  end do
  call MPI_Comm_free(own)
  call MPI_Finalize()
end program
