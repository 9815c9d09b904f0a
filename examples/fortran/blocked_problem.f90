!> C = A B in a loop, where A(i, q + 5 (j - 1)) = P(i, q) v(j) is too large to be worth storing. P changes in an outer
!> loop and B in an inner one. This is what the three programs share; each takes the same arguments:
!>
!>     [rows of P] [columns of B] [length of v]
module blocked_problem
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  implicit none

  integer, parameter :: width = 5  !< The columns of P.
  integer, parameter :: block_rows = 1000, outer_steps = 10, inner_steps = 5
  real(dp), parameter :: decay = 0.99_dp

  integer, protected :: m, n, length, k
  real(dp), allocatable, target :: p(:, :), v(:), b(:, :), c(:, :)

  real(dp), allocatable, private :: first_row_sums(:)
  integer(int64), private :: started

  interface
    subroutine dgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
      import :: dp
      character, intent(in) :: transa, transb
      integer, intent(in) :: m, n, k, lda, ldb, ldc
      real(dp), intent(in) :: alpha, a(lda, *), b(ldb, *), beta
      real(dp), intent(inout) :: c(ldc, *)
    end subroutine
  end interface

contains

  !> Makes fresh arrays and starts the clock.
  subroutine set_up()
    m = size_argument(1, default=5000)
    n = size_argument(2, default=200)
    length = size_argument(3, default=100)
    k = width*length
    if (.not. allocated(p)) allocate (p(m, width), v(length), b(k, n), c(m, n))
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(v)
    call random_number(b)
    c = 0
    first_row_sums = sum(b, dim=2)
    call system_clock(started)
  end subroutine

  !> Fills `a` with the block of A that starts at (row, col).
  subroutine build_block(a, row, col)
    real(dp), intent(out) :: a(:, :)
    integer, intent(in) :: row, col
    integer :: j
    do j = 1, size(a, 2)
      associate (before => col + j - 2)
        a(:, j) = p(row:row + size(a, 1) - 1, mod(before, width) + 1)*v(before/width + 1)
      end associate
    end do
  end subroutine

  !> Prints the time and the sum of C, which must be the column sums of A times the row sums of B.
  subroutine conclude(method)
    character(*), intent(in) :: method
    integer(int64) :: now, ticks_per_second
    real(dp) :: wanted, roundings

    call system_clock(now, ticks_per_second)
    wanted = decay**(outer_steps*inner_steps)* &
             dot_product(sum(p, dim=1), matmul(reshape(first_row_sums, [width, length]), v))
    print '(3(i0, a), a, f9.3, a, es21.14)', m, ' x ', n, ' x ', k, ', ', method//':', &
      real(now - started, dp)/real(ticks_per_second, dp), ' s, sum of C', sum(c)
    ! No term is negative, so each rounding on a term's way adds at most epsilon / 2 to a sum's relative error.
    roundings = real(m, dp)*n + k + outer_steps*inner_steps + 8
    if (.not. abs(sum(c) - wanted) <= roundings*epsilon(wanted)*wanted) error stop 'the sum is wrong'
  end subroutine

  integer function size_argument(position, default) result(value)
    integer, intent(in) :: position, default
    character(32) :: text
    integer :: failed

    value = default
    if (position > command_argument_count()) return
    call get_command_argument(position, text)
    read (text, '(i32)', iostat=failed) value
    if (failed /= 0 .or. value < 1) error stop "sizes must be positive integers, not '"//trim(text)//"'"
  end function
end module
