! With OpenACC: the program keeps its arrays on the device itself, and hands their addresses to a plain dgemm. That
! needs the drop-in, linked ahead of the BLAS or loaded by `anygemm run`. Without a device, all of it runs on the host.
program blocked_openacc
  use blocked_problem
  use openacc, only: acc_device_host, acc_get_device_type
  implicit none
  real(dp), allocatable :: a(:, :)

  call set_up()
  allocate (a(block_rows, k))
  call run(m, n, k, p, v, a, b, c)
  deallocate (a)
  if (acc_get_device_type() == acc_device_host) then
    call conclude('OpenACC, on the host')
  else
    call conclude('OpenACC, on a device')
  end if

contains

  subroutine run(m, n, k, p, v, a, b, c)
    integer, value :: m, n, k
    real(dp), intent(in) :: v(k/width)
    real(dp), intent(inout) :: b(k, n)
    real(dp), intent(out) :: p(m, width), a(block_rows, k), c(m, n)
    integer :: outer, inner, first, rows, i, j

    !$acc data create(p, a) copyin(v, b) copyout(c)
    do outer = 1, outer_steps
      call random_number(p)
      !$acc update device(p)
      do inner = 1, inner_steps
        !$acc parallel loop collapse(2) present(b)
        do j = 1, n
          do i = 1, k
            b(i, j) = decay*b(i, j)
          end do
        end do
        do first = 1, m, block_rows
          rows = min(block_rows, m - first + 1)
          !$acc parallel loop collapse(2) present(a, p, v)
          do j = 1, k
            do i = 1, rows
              a(i, j) = p(first + i - 1, mod(j - 1, width) + 1)*v((j - 1)/width + 1)
            end do
          end do
          ! The loop above and dgemm both wait for their work. After an `async` loop, put `!$acc wait` here.
          !$acc host_data use_device(a, b, c)
          call dgemm('N', 'N', rows, n, k, 1.0_dp, a, block_rows, b, k, 0.0_dp, c(first, 1), m)
          !$acc end host_data
        end do
      end do
    end do
    !$acc end data
  end subroutine
end program
