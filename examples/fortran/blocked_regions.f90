! With the module: the arrays stay on the device, and A is never stored. The same program runs on a CPU and on a GPU.
module blocked_panels
  use blocked_problem
  implicit none
contains
  subroutine fill_panel(panel, row, col, stat)
    real(dp), intent(out) :: panel(:, :)
    integer, intent(in) :: row, col
    integer, intent(out) :: stat
    call build_block(panel, row, col)
    stat = 0
  end subroutine
end module

program blocked_regions
  use anygemm
  use blocked_panels
  implicit none
  type(anygemm_context) :: context
  type(anygemm_device_info) :: device

  call context%create()
  call context%first_device(device)

  ! Any A can be generated: a panel at a time, while the previous one is multiplied.
  call set_up()
  call run(generated(m, k, fill_panel, mold=c, concurrent=.true.))
  call conclude('generated, on '//device%name)

  ! This A is a Kronecker product, and saying so divides the work by the length of v.
  call set_up()
  call run(kron(v, p))
  call conclude('structured, on '//device%name)
  call context%destroy()

contains

  subroutine run(a)
    type(anygemm_operand), intent(in) :: a
    type(anygemm_region) :: region
    integer :: outer, inner

    ! Until `finish`, every call on these arrays uses their copies on the device.
    call region%begin([map_create(p), map_in(v), map_in(b), map_out(c)], context)
    do outer = 1, outer_steps
      call random_number(p)  ! P changes on the host, so the device must be told.
      call update_device(p)
      do inner = 1, inner_steps
        call scal(b, decay, context)  ! B changes where it lies.
        call gemm(a, b, c, context=context)
      end do
    end do
    call region%finish()  ! C comes back.
  end subroutine
end program
