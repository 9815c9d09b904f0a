! The program as it was written for a CPU. To move its products to a GPU: anygemm run -- example_blocked_plain
program blocked_plain
  use blocked_problem
  implicit none
  real(dp), allocatable :: a(:, :)
  integer :: outer, inner, first, rows

  call set_up()
  allocate (a(block_rows, k))
  do outer = 1, outer_steps
    call random_number(p)
    do inner = 1, inner_steps
      b = decay*b
      do first = 1, m, block_rows
        rows = min(block_rows, m - first + 1)
        call build_block(a(:rows, :), first, 1)
        call dgemm('N', 'N', rows, n, k, 1.0_dp, a, block_rows, b, k, 0.0_dp, c(first, 1), m)
      end do
    end do
  end do
  call conclude('dgemm')
  deallocate (a)
end program
