module panels
  implicit none
contains
  subroutine hilbert(panel, row, col, stat)  ! In a module.
    real(8), intent(out) :: panel(:, :)
    integer, intent(in) :: row, col
    integer, intent(out) :: stat
    integer :: i, j
    do concurrent (i = 1:size(panel, 1), j = 1:size(panel, 2))
      panel(i, j) = 1d0/((row + i - 1) + (col + j - 1) - 1)
    end do
    stat = 0  ! Anything else ends the product with anygemm_callback_failed.
  end subroutine
end module

program fragments
  use, intrinsic :: iso_fortran_env, only: int64
  use anygemm
  use panels
  implicit none
  integer, parameter :: m = 3, n = 4, k = 2, steps = 4, nx = 4, ny = 2
  real(8), parameter :: dt = 0.25d0
  integer :: stat, step
  character(200) :: message

  real(8), allocatable, target :: a(:, :), b(:, :), c(:, :)
  type(anygemm_region) :: region

  type(anygemm_context) :: context

  type(anygemm_fft_plan) :: plan
  real(8) :: x(nx, ny, 100)
  complex(8) :: y(nx/2 + 1, ny, 100)

  allocate (a(m, k), b(k, n), c(m, n), source=1d0)

  call gemm(a, b, c, stat=stat, errmsg=message)
  if (stat /= anygemm_success) print *, trim(message)

  call expect(c(m, n), k)
  b = 2

  call context%create(devices='memory>=40GB', memory=2_int64**31, route=anygemm_route_vendor)
  call gemm(a, b, c, context=context)
  call context%destroy()

  call expect(c(m, n), 2*k)

  call region%begin([map_in(a), map_in(b), map_inout(c)])
  do step = 1, steps
    call gemm(a, b, c, alpha=dt, beta=1)
  end do
  call region%finish()

  call expect(c(m, n), 4*k)

  call gemm(generated(m, k, hilbert, mold=c, concurrent=.true.), b, c)

  call expect(c(1, n), 3)
  x = 5

  call plan%create(x, y, dims=[1, 2])
  call plan%forward(x, y)
  call plan%backward(y, x, scale=1d0/(nx*ny))
  call plan%destroy()

  call expect(y(1, 1, 100)%re, 5*nx*ny)
  call expect(x(nx, ny, 100), 5)

contains

  subroutine expect(value, wanted)
    real(8), intent(in) :: value
    integer, intent(in) :: wanted
    if (.not. abs(value - wanted) <= 0) error stop 'a wrong value'
  end subroutine
end program
