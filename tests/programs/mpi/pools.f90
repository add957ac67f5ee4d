! Both ranks receive first, under MPI_THREAD_MULTIPLE, while a pool of OpenMP threads sleeps.
program pools
  use mpi
  implicit none
  integer :: rank, level, error, threads
  call MPI_Init_thread(MPI_THREAD_MULTIPLE, level, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  threads = 0
  !$omp parallel num_threads(3) reduction(+:threads)
  threads = threads + 1
  !$omp end parallel
  call MPI_Recv(threads, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! waits
  call MPI_Finalize(error)
end program
