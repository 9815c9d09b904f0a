!> The operations of ../operations.f90 on distributed matrices: this rank's arrays, and then their layouts.
module anygemm_mpi_operations
  use anygemm_arguments
  use anygemm_contexts
  use anygemm_grids
  use anygemm_mpi_abi
  use anygemm_operations, only: anygemm_report, factors_of, report_of
  use anygemm_outcomes
  implicit none
  private
  public :: gemm, plan_gemm, add, copy, scatter, gather

  !> How an operation is shared; see `anygemm_sharing` in anygemm_mpi.h.
  type, public :: anygemm_sharing
    character(:), allocatable :: scheme, transport
    integer(c_int64_t) :: steps = 0, buffer_bytes = 0, exchanged_bytes = 0
  end type

  interface gemm; module procedure distributed_gemm; end interface
  interface add; module procedure distributed_add; end interface
  interface copy; module procedure distributed_copy; end interface

contains

  !> C = alpha op(A) op(B) + beta C.
  subroutine distributed_gemm(a, b, c, layout_a, layout_b, layout_c, transa, transb, alpha, beta, context, sharing, &
                              report, stat, errmsg)
    type(*), intent(in), target :: a(..), b(..)
    type(*), intent(inout), target :: c(..)
    type(anygemm_layout), intent(in) :: layout_a, layout_b, layout_c
    character(*), intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(anygemm_sharing), intent(out), optional :: sharing
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(part), target :: x, y, z
    type(c_scalar) :: factors(2)
    type(c_sharing) :: shared
    type(c_report) :: done
    type(job) :: work

    work = start('gemm', context)
    factors = factors_of(work, alpha, beta)
    call take_part(work, a, layout_a, 'A', x, transa)
    call take_part(work, b, layout_b, 'B', y, transb)
    call take_part(work, c, layout_c, 'C', z)
    call agree(work, layout_c)
    if (work%ok()) call work%check(anygemm_pgemm(work%context, factors(1), x%matrix, y%matrix, factors(2), z%matrix, &
                                                 shared, done))
    if (present(report) .and. work%ok()) report = report_of(done)
    call finish(work, z%array, layout_c, stat, errmsg, shared, sharing)
  end subroutine

  !> What `gemm` would do now.
  subroutine plan_gemm(a, b, c, layout_a, layout_b, layout_c, sharing, transa, transb, context, stat, errmsg)
    type(*), intent(in), target :: a(..), b(..), c(..)
    type(anygemm_layout), intent(in) :: layout_a, layout_b, layout_c
    type(anygemm_sharing), intent(out) :: sharing
    character(*), intent(in), optional :: transa, transb
    type(anygemm_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(part), target :: x, y, z
    type(c_sharing) :: shared
    type(job) :: work

    work = start('plan_gemm', context)
    call take_part(work, a, layout_a, 'A', x, transa)
    call take_part(work, b, layout_b, 'B', y, transb)
    call take_part(work, c, layout_c, 'C', z)
    call agree(work, layout_c)
    if (work%ok()) call work%check(anygemm_pgemm_plan(work%context, x%matrix, y%matrix, z%matrix, shared))
    if (work%ok()) sharing = sharing_of(shared)
    call work%deliver(stat, errmsg)
  end subroutine

  !> C = alpha op(A) + beta C, where both factors are 1 by default.
  subroutine distributed_add(a, c, layout_a, layout_c, trans, alpha, beta, context, sharing, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    type(anygemm_layout), intent(in) :: layout_a, layout_c
    character(*), intent(in), optional :: trans
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(anygemm_sharing), intent(out), optional :: sharing
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(part), target :: x, z
    type(c_scalar) :: factors(2)
    type(c_sharing) :: shared
    type(job) :: work

    work = start('add', context)
    factors(1) = work%scalar(alpha, 'alpha', default=1)
    factors(2) = work%scalar(beta, 'beta', default=1)
    call take_part(work, a, layout_a, 'A', x, trans)
    call take_part(work, c, layout_c, 'C', z)
    call agree(work, layout_c)
    if (work%ok()) call work%check(anygemm_padd(work%context, factors(1), x%matrix, factors(2), z%matrix, shared))
    call finish(work, z%array, layout_c, stat, errmsg, shared, sharing)
  end subroutine

  !> C = op(A), which redistributes.
  subroutine distributed_copy(a, c, layout_a, layout_c, trans, context, sharing, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    type(anygemm_layout), intent(in) :: layout_a, layout_c
    character(*), intent(in), optional :: trans
    type(anygemm_context), intent(in), optional :: context
    type(anygemm_sharing), intent(out), optional :: sharing
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(part), target :: x, z
    type(c_sharing) :: shared
    type(job) :: work

    work = start('copy', context)
    call take_part(work, a, layout_a, 'A', x, trans)
    call take_part(work, c, layout_c, 'C', z)
    call agree(work, layout_c)
    if (work%ok()) call work%check(anygemm_pcopy(work%context, x%matrix, z%matrix, shared))
    call finish(work, z%array, layout_c, stat, errmsg, shared, sharing)
  end subroutine

  !> Deals out the `whole` of the rank `root`, by default 0. That of the others is not looked at.
  subroutine scatter(whole, c, layout, root, context, stat, errmsg)
    type(*), intent(in), target, optional :: whole(..)
    type(*), intent(inout), target :: c(..)
    type(anygemm_layout), intent(in) :: layout
    integer, intent(in), optional :: root
    type(anygemm_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x
    type(part), target :: z
    type(job) :: work

    work = start('scatter', context)
    if (is_rank(layout, root_of(root))) call take_whole(work, whole, x)
    call take_part(work, c, layout, 'C', z)
    call agree(work, layout)
    if (work%ok()) call work%check(anygemm_scatter(work%context, x%matrix, root_of(root), z%matrix))
    call finish(work, z%array, layout, stat, errmsg)
  end subroutine

  subroutine gather(a, whole, layout, root, context, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target, optional :: whole(..)
    type(anygemm_layout), intent(in) :: layout
    integer, intent(in), optional :: root
    type(anygemm_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(part), target :: x
    type(argument), target :: z
    type(job) :: work

    work = start('gather', context)
    call take_part(work, a, layout, 'A', x)
    if (is_rank(layout, root_of(root))) call take_whole(work, whole, z)
    call agree(work, layout)
    if (work%ok()) call work%check(anygemm_gather(work%context, x%matrix, z%matrix, root_of(root)))
    call finish(work, z, layout, stat, errmsg)
  end subroutine

  integer function root_of(root)
    integer, intent(in), optional :: root
    root_of = 0
    if (present(root)) root_of = root
  end function

  subroutine take_whole(work, whole, x)
    type(job), intent(inout) :: work
    type(*), intent(in), target, optional :: whole(..)
    type(argument), intent(inout), target :: x
    if (present(whole)) then
      call work%take(whole, 'the whole matrix', x)
    else
      call work%fail('the root has no whole matrix')
    end if
  end subroutine

  type(anygemm_sharing) function sharing_of(shared) result(sharing)
    type(c_sharing), intent(in) :: shared
    sharing = anygemm_sharing(null(), null(), shared%steps, shared%buffer_bytes, shared%exchanged_bytes)
    call read_c_string(shared%scheme, sharing%scheme)
    call read_c_string(shared%transport, sharing%transport)
  end function

  subroutine finish(work, output, layout, stat, errmsg, shared, sharing)
    type(job), intent(inout) :: work
    type(argument), intent(inout), target :: output
    type(anygemm_layout), intent(in) :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_sharing), intent(in), optional :: shared
    type(anygemm_sharing), intent(out), optional :: sharing

    if (work%ok()) then
      call work%put_back(output)
      call agree(work, layout)
    end if
    if (present(sharing) .and. work%ok()) sharing = sharing_of(shared)
    call work%deliver(stat, errmsg)
  end subroutine
end module
