! Rank 1 waits for a message that never comes, and the others for rank 1.
program parted
  use mpi
  implicit none
  integer :: rank, error
  character(16) :: name
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  write (name, '(a, i0)') 'ready.', rank
  open (10, file=name)
  close (10)
  if (rank == 1) call fetch()  ! fetches
  call MPI_Barrier(MPI_COMM_WORLD, error)  ! barrier
  call MPI_Finalize(error)
contains
  subroutine fetch()
    integer :: value
    call MPI_Recv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)  ! receives
  end subroutine
end program
