! A product of matrices that are dealt over the ranks of MPI, for any number of them.
program distributed
  use mpi
  use anygemm_mpi
  implicit none
  type(anygemm_grid) :: grid
  type(anygemm_layout) :: tall, square
  real(8), allocatable :: a(:, :), c(:, :)
  integer :: ranks, i, error

  call MPI_Init(error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call grid%create(MPI_COMM_WORLD, ranks, 1)
  tall = grid%block_cyclic(1000, 50, 64, 64)
  square = grid%cyclic(50, 50)
  allocate (a(tall%local_rows(), tall%local_cols()), c(square%local_rows(), square%local_cols()))
  do i = 1, size(a, 1)
    a(i, :) = tall%global_row(i)
  end do
  call gemm(a, a, c, tall, tall, square, transa='T')  ! C = A^T A
  if (grid%row() == 0) print *, c(1, 1)               ! 333833500
  call grid%destroy()
  call MPI_Finalize(error)
end program
