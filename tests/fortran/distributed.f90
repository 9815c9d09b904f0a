! Usage, on three ranks: fortran_mpi_tests cpu|gpu
program distributed
  use, intrinsic :: iso_c_binding, only: c_int
  use anygemm_mpi
  use checks
  implicit none
  interface
    integer(c_int) function start_world(rank) bind(c)
      import
      integer(c_int), intent(out) :: rank
    end function
    subroutine end_world() bind(c)
    end subroutine
  end interface
  type(anygemm_grid) :: tall, wide
  character(3) :: devices
  integer :: world, me

  world = start_world(me)
  call get_command_argument(1, devices)
  gpus = merge(1, 0, devices == 'gpu')
  call ctx%create(devices=devices, offload=anygemm_offload_always)
  call tall%create(world, 3, 1)
  call wide%create(world, 1, 3, order='column', transport=anygemm_transport_mpi)

  suite = 'indices'; call indices()
  suite = 'products'; call products()
  suite = 'submatrices'; call submatrices_of_sections()
  suite = 'moves'; call moves()
  suite = 'errors'; call errors_on_one_rank()

  call tall%destroy()
  call wide%destroy()
  call ctx%destroy()
  call end_world()
  if (failures > 0) stop 1

contains

  !> Small whole numbers, so that every product is exact.
  function sample(rows, cols, seed) result(x)
    integer, intent(in) :: rows, cols, seed
    complex(8) :: x(rows, cols)
    integer :: i, j
    do concurrent (i = 1:rows, j = 1:cols)
      x(i, j) = cmplx(mod(i*i + 3*j + seed, 11) - 5, mod(i + seed*j*j, 7) - 3, 8)
    end do
  end function

  function part_of(whole, layout) result(x)
    complex(8), intent(in) :: whole(:, :)
    type(anygemm_layout), intent(in) :: layout
    complex(8), allocatable :: x(:, :)
    integer :: i
    x = whole(layout%global_row([(i, i=1, layout%local_rows())]), layout%global_col([(i, i=1, layout%local_cols())]))
  end function

  logical function same(x, y)
    complex(8), intent(in) :: x(:, :), y(:, :)
    same = all(shape(x) == shape(y))
    if (same) same = all(abs(x - y) <= 0)
  end function

  subroutine indices()
    type(anygemm_layout) :: x
    integer :: i

    call expect(tall%row() == me .and. tall%col() == 0 .and. wide%row() == 0 .and. wide%col() == me, 'places')
    x = tall%block_cyclic(7, 4, 2, 3, source_row=1)
    call expect(all([(x%local_rows(i), i=0, 2)] == [2, 3, 2]) .and. x%local_cols() == 4, 'numroc')
    call expect(all(x%owner_row([(i, i=1, 7)]) == [1, 1, 2, 2, 0, 0, 1]), 'owners of rows')
    call expect(all(x%local_row([(i, i=1, 7)]) == [1, 2, 1, 2, 1, 2, 3]), 'local rows')
    call expect(all(x%global_row([1, 2, 3, 4], grid_row=1) == [1, 2, 7, 0]), 'global rows')
    call expect(x%local_row(0) == 0 .and. x%owner_row(8) == -1 .and. x%local_rows(3) == -1, 'outside')
    x = wide%blocked(2, 7)
    call expect(all(x%owner_col([3, 4, 7]) == [0, 1, 2]) .and. all(x%local_col([3, 4, 7]) == [3, 1, 1]), 'columns')
    call expect(x%global_col(1) == 3*me + 1 .and. x%local_cols(2) == 1, 'own columns')
  end subroutine

  subroutine products()
    complex(8) :: a(9, 7), b(9, 2), c(7, 2), local(7, 2)
    complex(8), allocatable :: own_a(:, :), own_b(:, :), own_c(:, :)
    real, allocatable :: singles(:, :)
    type(anygemm_layout) :: la, lb, lc
    type(anygemm_sharing) :: planned, sharing
    type(anygemm_report) :: report

    a = sample(9, 7, 1); b = sample(9, 2, 2); c = sample(7, 2, 3)
    la = tall%block_cyclic(9, 7, 2, 3, source_row=2)
    lb = wide%cyclic(9, 2)  ! The last rank has nothing of it.
    lc = tall%blocked(7, 2)
    allocate (own_a, source=part_of(a, la))
    allocate (own_b, source=part_of(b, lb))
    allocate (own_c, source=part_of(c, lc))
    call plan_gemm(own_a, own_b, own_c, la, lb, lc, planned, transa='C', context=ctx)
    call gemm(own_a, own_b, own_c, la, lb, lc, 'C', alpha=(0, 2), beta=-1, context=ctx, sharing=sharing, report=report)
    call expect(same(own_c, part_of((0, 2)*matmul(conjg(transpose(a)), b) - c, lc)), 'A^H B on two grids')
    call expect(sharing%transport == 'MPI' .and. sharing%exchanged_bytes > 0 .and. sharing%buffer_bytes > 0, 'sharing')
    call expect(planned%scheme == sharing%scheme .and. planned%exchanged_bytes == sharing%exchanged_bytes, 'the plan')
    call expect(report%gpus == gpus, 'the device')

    lb = tall%block_cyclic(9, 2, 1, 1, source_row=anygemm_replicated)
    allocate (singles(lc%local_rows(), 2))
    call gemm(real(own_a, 4), real(b, 4), singles, la, lb, lc, transa='T', context=ctx)
    c = matmul(transpose(real(a)), real(b))
    call expect(same(cmplx(singles, kind=8), part_of(c, lc)), 'single precision, with a replicated B')

    call gemm(real(a)*(1, 0), real(b)*(1, 0), local, 'T', context=ctx)
    call expect(same(local, c), 'the local gemm under the same name')
  end subroutine

  !> A's array is larger than its part. Those of C have a stride; on the last rank, with one column, it is row-major.
  subroutine submatrices_of_sections()
    complex(8) :: a(6, 5), c(4, 5), padded(8, 3), spread(8, 2)
    type(anygemm_layout) :: la, lc

    a = sample(6, 5, 4); c = sample(4, 5, 5)
    la = wide%cyclic(6, 5)
    lc = wide%blocked(4, 5)
    padded = huge(1d0); spread = 99
    padded(:6, :la%local_cols()) = part_of(a, la)
    spread(::2, :lc%local_cols()) = part_of(c, lc)
    call gemm(padded, padded, spread(::2, :lc%local_cols()), la%submatrix(2, 3, 3, 2), la%submatrix(5, 2, 2, 4), &
              lc%submatrix(2, 2, 3, 4), context=ctx)
    c(2:, 2:) = matmul(a(2:4, 3:4), a(5:, 2:))
    call expect(same(spread(::2, :lc%local_cols()), part_of(c, lc)), 'only the submatrix is written')
    call expect(all(abs(spread(2::2, :) - 99) <= 0), 'the gaps are left alone')
  end subroutine

  subroutine moves()
    complex(8) :: a(5, 8)
    complex(8), allocatable :: whole(:, :), own(:, :), turned(:, :)
    type(anygemm_layout) :: la, lt
    type(anygemm_sharing) :: sharing

    a = sample(5, 8, 6)
    la = tall%cyclic(5, 8)
    lt = wide%block_cyclic(8, 5, 3, 2)
    allocate (own(la%local_rows(), la%local_cols()), turned(lt%local_rows(), lt%local_cols()))
    if (me == 1) allocate (whole, source=a)
    call scatter(whole, own, la, root=1, context=ctx)
    call expect(same(own, part_of(a, la)), 'scatter')
    call copy(own, turned, la, lt, 'T', context=ctx, sharing=sharing)
    call expect(same(turned, part_of(transpose(a), lt)) .and. sharing%scheme /= '', 'transpose')
    call add(turned, own, lt, la, 'C', alpha=2, context=ctx)
    call expect(same(own, part_of(a + 2*conjg(a), la)), 'add')
    call gather(own, a(5:1:-1, :), la, context=ctx)
    if (me == 0) call expect(same(a(5:1:-1, :), sample(5, 8, 6) + 2*conjg(sample(5, 8, 6))), 'gather')
    if (me /= 0) call expect(same(a, sample(5, 8, 6)), 'gather on the other ranks')
  end subroutine

  subroutine errors_on_one_rank()
    real(8) :: a(2, 6), c(2, 6), cube(2, 6, 2)
    type(anygemm_layout) :: x, nowhere
    type(anygemm_grid) :: grid

    a = 1; c = 7; cube = 1
    x = tall%cyclic(6, 6)
    call gemm(a, a, c, x, x, x, transb=merge('X', 'N', me == 1), context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, "on rank 1, gemm: the transposition of B is 'X'")
    call gemm(a, a, c(:, :merge(5, 6, me == 2)), x, x, x, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'on rank 2, gemm: the array of C is 2 x 5, but this rank has 2 x 6')
    call gemm(a, a, c, x, x, x, alpha=me, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'the ranks differ')
    call add(cube(:, :, :merge(2, 1, me == 1)), c, x, x, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'A must be one matrix')
    call copy(a, c, merge(nowhere, x, me == 2), x, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'on rank 2, copy: the grid of A has not been created')
    call copy(a, c, x%submatrix(merge(2, 1, me == 0), 1, 6, 6), x, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'is not inside a 6 x 6 matrix')
    call scatter(c=c, layout=x, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'the root has no whole matrix')
    call gather(a, c, x, root=3, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'there is no rank 3')
    call expect(all(abs(c - 7) <= 0), 'C is untouched')

    call grid%create(world, 3, 1, order=merge('?', 'R', me == 1), stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'order is')
    call tall%create(world, 2, 2, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'a 2 x 2 grid does not fit')
    call gemm(a, a, c, x, x, x, context=ctx, stat=stat)
    call expect(stat == anygemm_success .and. all(abs(c - 6) <= 0), 'the grid still works')
  end subroutine
end program
