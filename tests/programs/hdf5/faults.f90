! usage: faults shape | attribute | skipped | fixed
! Mistakes through HDF5's Fortran interface, made by rank 1.
program faults
  use mpi
  use hdf5
  implicit none
  integer :: rank, e, step
  integer(hid_t) :: access, transfer, file, space, dataset, attribute
  integer(hsize_t) :: dims(2), one(1) = 1
  real :: field(5, 7) = 1
  character(16) :: chosen

  call get_command_argument(1, chosen)
  call mpi_init(e)
  call mpi_comm_rank(mpi_comm_world, rank, e)
  call h5open_f(e)
  call h5pcreate_f(h5p_file_access_f, access, e)
  call h5pset_fapl_mpio_f(access, mpi_comm_world, mpi_info_null, e)
  call h5fcreate_f("out.h5", h5f_acc_trunc_f, file, e, access_prp=access)
  call h5pclose_f(access, e)

  dims = [5, merge(7, 6, odd("shape"))]
  call h5screate_simple_f(2, dims, space, e)
  call h5dcreate_f(file, "field", h5t_native_real, space, dataset, e) ! shape

  call h5screate_f(h5s_scalar_f, space, e)
  call h5acreate_f(dataset, "step", h5t_native_integer, space, attribute, e)
  step = merge(41, 40, odd("attribute"))
  call h5awrite_f(attribute, h5t_native_integer, step, one, e) ! attribute
  call h5aclose_f(attribute, e)

  call h5pcreate_f(h5p_dataset_xfer_f, transfer, e)
  call h5pset_dxpl_mpio_f(transfer, h5fd_mpio_collective_f, e)
  if (.not. odd("skipped")) call h5dwrite_f(dataset, h5t_native_real, field, dims, e, xfer_prp=transfer) ! skipped

  call h5dclose_f(dataset, e)
  call h5fclose_f(file, e)
  call h5close_f(e)
  call mpi_finalize(e)
contains
  logical function odd(name)
    character(*), intent(in) :: name
    odd = rank == 1 .and. chosen == name
  end function
end program
