! A program that knows nothing of anygemm: dgemm on host arrays. See contest.py for its dialogue.
!
! Usage: bench_dropin_large N    A request is: float64 SECONDS
program large
  use, intrinsic :: iso_fortran_env, only: int64, output_unit, dp => real64
  implicit none
  external :: dgemm
  real(dp), allocatable, save :: a(:, :), b(:, :), c(:, :)
  character(32) :: word
  real(dp) :: seconds, start, elapsed
  integer :: n, calls, ended

  call get_command_argument(1, word)
  read (word, *) n
  allocate (a(n, n), b(n, n), c(n, n))
  call randomize(a)
  call randomize(b)
  print '(a)', '{}'
  do
    flush (output_unit)
    read (*, *, iostat=ended) word, seconds
    if (ended /= 0) exit
    c = 0
    calls = 0
    start = now()
    do
      call dgemm('N', 'N', n, n, n, 1.0_dp, a, n, b, n, 0.0_dp, c, n)
      calls = calls + 1
      elapsed = now() - start
      if (elapsed >= seconds) exit
    end do
    print '(a, es13.6, 3a)', '{"seconds":', elapsed/calls, ', "right": ', merge('true ', 'false', is_right()), '}'
  end do

contains

  !> (rand - 0.5) exp(0.5 randn), with normal numbers by Box and Muller.
  subroutine randomize(x)
    real(dp), intent(out) :: x(:, :)
    real(dp) :: uniform(n)
    real :: radius(n), angle(n)
    integer :: j
    do j = 1, n
      call random_number(uniform)
      call random_number(radius)
      call random_number(angle)
      x(:, j) = (uniform - 0.5_dp)*exp(0.5*sqrt(-2*log(1 - radius))*cos(2*acos(-1.0)*angle))
    end do
  end subroutine

  !> Whether a grid of entries is within the bounds of dgemm and of this check together.
  logical function is_right()
    integer :: i, j
    is_right = .true.
    do j = n, 1, -max(n/8, 1)
      do i = n, 1, -max(n/8, 1)
        associate (terms => a(i, :)*b(:, j))
          is_right = is_right .and. abs(c(i, j) - sum(terms)) <= (n + 2)*epsilon(c)*sum(abs(terms))
        end associate
      end do
    end do
  end function

  real(dp) function now()
    integer(int64) :: ticks, ticks_per_second
    call system_clock(ticks, ticks_per_second)
    now = real(ticks, dp)/real(ticks_per_second, dp)
  end function
end program
