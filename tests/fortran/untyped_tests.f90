!> What does not depend on the arrays' type.
module untyped_tests
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use anygemm
  use checks
  implicit none
  private
  public :: run

  integer :: panels = 0

contains

  subroutine run()
    call five_clauses()
    call updates_and_addresses()
    call region_errors()
    call components()
    call many_panels()
    call contexts()
    call argument_errors()
  end subroutine

  subroutine five_clauses()
    real(real64), target :: a(4, 4), b(4, 4, 2), scratch(4, 4), c(4, 4), d(4, 4)
    type(anygemm_region) :: outer, inner
    integer(int64) :: start, begun

    a = 1; b = 2; scratch = -1; c = -1; d = 5
    start = bytes_moved()
    call outer%begin([map_in(a), map_in(b), map_create(scratch), map_out(c), map_inout(d)], ctx)
    begun = bytes_moved()
    call expect(begun - start == gpus*8*(size(a) + size(b) + size(d)), 'only in and inout go in')
    call inner%begin([map_present(b(:, :, 2)), map_present(c(2:3, :))], ctx)
    call gemm(a, b(:, :, 2), scratch, context=ctx)
    call gemm(scratch, a, c, context=ctx)
    call gemm(a(2:, :2), scratch(3:, ::2), d(:3, 3:), beta=1, context=ctx)
    call inner%finish()
    call expect(bytes_moved() == begun, 'sections with a first stride of 1 move nothing')
    if (gpus > 0) call expect(all(nint(c) == -1), 'the host waits for the end')
    call outer%finish()
    call expect(all(nint(c) == 32) .and. all(nint(d(:3, 3:)) == 21) .and. nint(sum(d)) == 176, 'results come back')
    call expect(bytes_moved() - begun == gpus*8*(size(c) + size(d)), 'only out and inout come back')
  end subroutine

  subroutine updates_and_addresses()
    real(real64), target :: a(6, 4)
    real(real64), pointer :: on_device(:, :)
    type(anygemm_region) :: region
    type(c_ptr) :: address
    integer(int64) :: ld

    a = 1
    call region%begin([map_in(a(2:5, :))], ctx)
    a(4:2:-2, 2:3) = 3
    call update_device(a(4:2:-2, 2:3))
    call expect(nint(sum_of(a(2:5, :), ctx)) == 24, 'update_device')

    call device_address(a(3:4, 2:), address, ld)
    call expect(ld == merge(4, 6, gpus > 0), 'the leading dimension of the copy')
    call expect(c_associated(address, c_loc(a(3, 2))) .eqv. gpus == 0, 'the address of the copy')
    call c_f_pointer(address, on_device, [ld, 3_int64])
    call fill(on_device(:2, 2:), 7, ctx)
    call update_host(a(2:5, 3))
    call expect(all(nint(a(:, 3)) == [1, 3, 7, 7, 1, 1]), 'an array over device memory, and update_host')
    if (gpus > 0) call expect(all(nint(a(:, 4)) == 1), 'an update copies only its section')
    call region%destroy()
    call update_host(a, stat, errmsg)
    call expect_error(anygemm_not_present, 'no open region')
  end subroutine

  subroutine region_errors()
    real, target :: a(6, 4), many(4, 4, 3)
    type(anygemm_region) :: region
    type(c_ptr) :: address

    a = 0
    call region%begin([map_present(a)], ctx, stat, errmsg)
    call expect_error(anygemm_not_present, 'no open region')
    call region%begin([map_create(many(::2, :, :))], ctx, stat, errmsg)
    call expect_error(anygemm_invalid_argument, 'first stride of 1')
    call region%begin([map_in(a(:, :2))], ctx)
    call region%begin([map_in(a(:, 3:))], ctx, stat, errmsg)
    call expect_error(anygemm_invalid_argument, 'open already')
    call update_device(a, stat, errmsg)
    call expect_error(anygemm_not_present, 'only partly')
    call device_address(a(::2, :2), address, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'first stride')
    call region%finish()
  end subroutine

  !> The elements lie 24 bytes apart, which is no multiple of their size.
  subroutine components()
    type :: cell
      complex(real64) :: value
      real(real64) :: other
    end type
    type(cell), target :: cells(3, 2)
    complex(real64), pointer :: values(:, :)
    type(anygemm_region) :: region

    cells = cell((1, 2), 5)
    values => cells%value
    call region%begin([map_inout(values)], ctx)
    call scale_twice(values)
    call region%finish()
    call expect(all(abs(cells%value - (2, 4)) < 0.01) .and. all(nint(cells%other) == 5), 'a component of an array')
  contains
    subroutine scale_twice(x)
      complex(real64), pointer, intent(in) :: x(:, :)
      call scal(x, 2, ctx)
    end subroutine
  end subroutine

  !> A small budget cuts the operand along both dimensions.
  subroutine many_panels()
    integer, parameter :: m = 300, k = 200
    real(real64) :: b(k, 2), c(m, 2)
    type(anygemm_context) :: tight
    integer :: i

    b = 1
    call tight%create(merge('gpu', 'cpu', gpus > 0), memory=32768_int64, offload=anygemm_offload_always)
    call gemm(generated(m, k, indices, mold=c), b, c, context=tight)
    call expect(all(nint(c(:, 2)) == [(1000*i*k + k*(k + 1)/2, i=1, m)]), 'indices start at 1')
    if (gpus > 0) call expect(panels > 4, 'several panels')
    call gemm(generated(m, k, refusal, mold=c), b, c, context=tight, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_callback_failed, 'returned 42')
    call tight%destroy()
  end subroutine

  subroutine indices(panel, row, col, status)
    real(real64), intent(out) :: panel(:, :)
    integer, intent(in) :: row, col
    integer, intent(out) :: status
    integer :: i, j
    do concurrent (i = 1:size(panel, 1), j = 1:size(panel, 2))
      panel(i, j) = 1000*(row + i - 1) + (col + j - 1)
    end do
    panels = panels + 1
    status = 0
  end subroutine

  subroutine refusal(panel, row, col, status)
    real(real64), intent(out) :: panel(:, :)
    integer, intent(in) :: row, col
    integer, intent(out) :: status
    call indices(panel, row, col, status)
    status = 42
  end subroutine

  subroutine contexts()
    real(real64) :: a(40, 40), c(40, 40)
    character(20) :: padded
    type(anygemm_context) :: other
    type(anygemm_device_info) :: info
    type(anygemm_report) :: report

    a = 1
    call ctx%first_device(info)
    call expect((info%backend == 'cpu' .eqv. gpus == 0) .and. len(info%name) > 0, 'first_device')
    padded = merge('gpu', 'cpu', gpus > 0)
    call other%create(padded, route=anygemm_route_residue, int8_kernel=anygemm_int8_kernel_vendor, verify=.true.)
    call gemm(a, a, c, context=other, report=report)
    call expect(report%route == merge(anygemm_route_residue, anygemm_route_vendor, gpus > 0), 'the route')
    call other%create(padded, offload=anygemm_offload_always)
    call other%create('name=no such card', stat=stat, errmsg=errmsg)
    call expect_error(anygemm_no_device, 'no such card')
    call other%create(route=17, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_setting, 'route')
    call gemm(a, a, c, context=other, report=report)
    call expect(report%gpus == gpus, 'a failed create keeps the context')
    call other%destroy()

    c = 0; errmsg = 'untouched'
    call gemm(a, a, c, stat=stat, errmsg=errmsg)
    call expect(all(nint(c) == 40) .and. stat == 0 .and. errmsg == 'untouched', 'the default context')
    if (gpus == 0) return
    call gemm(a, a, c, alpha=2_int64, context=ctx, stream=c_null_ptr)
    call expect(all(nint(c) == 80), 'a stream')
  end subroutine

  subroutine argument_errors()
    real(real64), target :: a(4, 4), c(4, 4), many(4, 4, 3, 2)
    real :: single(4, 4)
    integer :: whole(4, 4)

    a = 1; c = 7; single = 1; whole = 1
    call gemm(a, a(:3, :), c(4:1:-1, :), context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, '3 x 4')
    call gemm(a, single, c, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'float32')
    call gemm(whole, a, c, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'gemm: A must be a real or complex array')
    call gemm(a, 2.0_real64, c, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'B must be a real or complex array')
    call gemm(a, a, c, transb='X', context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, "of B is 'X'")
    call syrk(a, c, uplo='', context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, "uplo is ''")
    call gemm(a, a, c, alpha='two', context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'alpha must be')
    call gemm(a, a, c, beta=(1, 1), context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'beta is complex')
    call herk(a, c, alpha=(1, 1), context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'must be real')
    call gemm(a, kron(a(:2, 1), a(:, :2)), c, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'kron can only be A')
    call fill(many(:, :, :2, :), 0, ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'not evenly spaced')
    call gemm(c(:, :2), a(:2, :), c, context=ctx, stat=stat, errmsg=errmsg)
    call expect_error(anygemm_invalid_argument, 'overlaps')
    call pass_assumed_size(a)
    call expect_error(anygemm_invalid_argument, 'assumed-size')
    call expect(all(nint(c) == 7), 'C is untouched')
  contains
    subroutine pass_assumed_size(x)
      real(real64), intent(in) :: x(4, *)
      call gemm(x, a, c, context=ctx, stat=stat, errmsg=errmsg)
    end subroutine
  end subroutine
end module
