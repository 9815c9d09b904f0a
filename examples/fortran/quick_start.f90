! One product of ordinary arrays, on the best device there is.
program quick_start
  use anygemm
  implicit none
  real(8) :: a(3, 2) = 1, b(3, 4) = 2, c(2, 4)
  call gemm(a, b, c, transa='T', alpha=2)  ! C = 2 A^T B, on the best device
  print *, c(1, 1)                         ! 12
end program
