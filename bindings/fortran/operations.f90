!> Products and small operations, with the arguments and defaults of the BLAS's Fortran 95 interface. The arrays are
!> assumed-type and assumed-rank, so each arrives where it lies and one procedure serves all types.
module anygemm_operations
  use anygemm_abi
  use anygemm_arguments
  use anygemm_contexts
  use anygemm_outcomes
  implicit none
  private
  public :: gemm, gemmt, syrk, herk, trsm, fill, copy, add, scal, complex_sum, factors_of, report_of

  !> What a product did; see `anygemm_report` in anygemm.h.
  type, public :: anygemm_report
    integer :: gpus = 0, route = 0, moduli = 0
    integer(c_int64_t) :: refused_entries = 0, workspace_bytes = 0, staged_bytes = 0
    character(:), allocatable :: reason
  end type

  ! Generic, so that the module anygemm_mpi can add to them.
  interface gemm; module procedure local_gemm; end interface
  interface add; module procedure local_add; end interface
  interface copy; module procedure local_copy; end interface

contains

  !> C = alpha op(A) op(B) + beta C. A and B may be `generated`, and A a `kron`.
  subroutine local_gemm(a, b, c, transa, transb, alpha, beta, context, stream, report, stat, errmsg)
    type(*), intent(in), target :: a(..), b(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: transa, transb
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, y, z
    type(argument), allocatable, target :: v
    type(c_scalar) :: factors(2)
    type(c_report) :: done
    type(job) :: work

    work = start('gemm', context, stream)
    factors = factors_of(work, alpha, beta)
    call work%take_factor(a, 'A', x, transa, v)
    call work%take_factor(b, 'B', y, transb)
    call work%take(c, 'C', z)
    if (work%ok() .and. allocated(v)) then
      call work%check(anygemm_gemm_kron(work%context, factors(1), v%matrix, x%matrix, y%matrix, factors(2), z%matrix, &
                                        work%options, done))
    else if (work%ok()) then
      call work%check(anygemm_gemm(work%context, factors(1), x%matrix, y%matrix, factors(2), z%matrix, work%options, &
                                   done))
    end if
    call finish(work, z, stat, errmsg, done, report)
  end subroutine

  !> One triangle of C = alpha op(A) op(B) + beta C.
  subroutine gemmt(a, b, c, uplo, transa, transb, alpha, beta, context, stream, report, stat, errmsg)
    type(*), intent(in), target :: a(..), b(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: uplo, transa, transb
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, y, z
    type(c_scalar) :: factors(2)
    integer(c_int32_t) :: triangle
    type(c_report) :: done
    type(job) :: work

    work = start('gemmt', context, stream)
    triangle = triangle_of(work, uplo)
    factors = factors_of(work, alpha, beta)
    call work%take(a, 'A', x, transa)
    call work%take(b, 'B', y, transb)
    call work%take(c, 'C', z)
    if (work%ok()) call work%check(anygemm_gemmt(work%context, triangle, factors(1), x%matrix, y%matrix, factors(2), &
                                                 z%matrix, work%options, done))
    call finish(work, z, stat, errmsg, done, report)
  end subroutine

  !> One triangle of C = alpha op(A) op(A)^T + beta C.
  subroutine syrk(a, c, uplo, trans, alpha, beta, context, stream, report, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: uplo, trans
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call rank_update('syrk', a, c, uplo, trans, alpha, beta, context, stream, report, stat, errmsg)
  end subroutine

  !> One triangle of C = alpha op(A) op(A)^H + beta C, for real alpha and beta.
  subroutine herk(a, c, uplo, trans, alpha, beta, context, stream, report, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: uplo, trans
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call rank_update('herk', a, c, uplo, trans, alpha, beta, context, stream, report, stat, errmsg)
  end subroutine

  subroutine rank_update(routine, a, c, uplo, trans, alpha, beta, context, stream, report, stat, errmsg)
    character(4), intent(in) :: routine
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: uplo, trans
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, z
    type(c_scalar) :: factors(2)
    integer(c_int32_t) :: triangle
    type(c_report) :: done
    type(job) :: work

    work = start(routine, context, stream)
    triangle = triangle_of(work, uplo)
    factors = factors_of(work, alpha, beta)
    if (routine == 'herk' .and. any(abs(factors%im) > 0)) call work%fail('alpha and beta must be real')
    call work%take(a, 'A', x, trans)
    call work%take(c, 'C', z)
    if (work%ok() .and. routine == 'herk') then
      call work%check(anygemm_herk(work%context, triangle, factors(1)%re, x%matrix, factors(2)%re, z%matrix, &
                                   work%options, done))
    else if (work%ok()) then
      call work%check(anygemm_syrk(work%context, triangle, factors(1), x%matrix, factors(2), z%matrix, work%options, &
                                   done))
    end if
    call finish(work, z, stat, errmsg, done, report)
  end subroutine

  !> Overwrites B with the X that solves op(A) X = alpha B, or on the right X op(A) = alpha B.
  subroutine trsm(a, b, side, uplo, transa, diag, alpha, context, stream, report, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: b(..)
    character(*), intent(in), optional :: side, uplo, transa, diag
    class(*), intent(in), optional :: alpha
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    type(anygemm_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, z
    type(c_scalar) :: factor
    integer(c_int32_t) :: position, triangle, diagonal
    type(c_report) :: done
    type(job) :: work

    work = start('trsm', context, stream)
    position = work%choice(side, 'side', 'LR', [anygemm_left, anygemm_right])
    triangle = triangle_of(work, uplo)
    diagonal = work%choice(diag, 'diag', 'NU', [anygemm_non_unit, anygemm_unit])
    factor = work%scalar(alpha, 'alpha', default=1)
    call work%take(a, 'A', x, transa)
    call work%take(b, 'B', z)
    if (work%ok()) call work%check(anygemm_trsm(work%context, position, triangle, diagonal, factor, x%matrix, &
                                                z%matrix, work%options, done))
    call finish(work, z, stat, errmsg, done, report)
  end subroutine

  !> Sets every entry of C.
  subroutine fill(c, value, context, stream, stat, errmsg)
    type(*), intent(inout), target :: c(..)
    class(*), intent(in) :: value
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: z
    type(c_scalar) :: entry
    type(job) :: work

    work = start('fill', context, stream)
    entry = work%scalar(value, 'the value', default=0)
    call work%take(c, 'C', z)
    if (work%ok()) call work%check(anygemm_fill(work%context, entry, z%matrix, work%options))
    call finish(work, z, stat, errmsg)
  end subroutine

  !> C = op(A).
  subroutine local_copy(a, c, trans, context, stream, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: trans
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, z
    type(job) :: work

    work = start('copy', context, stream)
    call work%take(a, 'A', x, trans)
    call work%take(c, 'C', z)
    if (work%ok()) call work%check(anygemm_copy(work%context, x%matrix, z%matrix, work%options))
    call finish(work, z, stat, errmsg)
  end subroutine

  !> C = alpha op(A) + beta C, where both factors are 1 by default.
  subroutine local_add(a, c, trans, alpha, beta, context, stream, stat, errmsg)
    type(*), intent(in), target :: a(..)
    type(*), intent(inout), target :: c(..)
    character(*), intent(in), optional :: trans
    class(*), intent(in), optional :: alpha, beta
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x, z
    type(c_scalar) :: factors(2)
    type(job) :: work

    work = start('add', context, stream)
    factors(1) = work%scalar(alpha, 'alpha', default=1)
    factors(2) = work%scalar(beta, 'beta', default=1)
    call work%take(a, 'A', x, trans)
    call work%take(c, 'C', z)
    if (work%ok()) call work%check(anygemm_add(work%context, factors(1), x%matrix, factors(2), z%matrix, work%options))
    call finish(work, z, stat, errmsg)
  end subroutine

  !> C = alpha C.
  subroutine scal(c, alpha, context, stream, stat, errmsg)
    type(*), intent(inout), target :: c(..)
    class(*), intent(in) :: alpha
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: z
    type(c_scalar) :: factor
    type(job) :: work

    work = start('scal', context, stream)
    factor = work%scalar(alpha, 'alpha', default=1)
    call work%take(c, 'C', z)
    if (work%ok()) call work%check(anygemm_add(work%context, c_scalar(), z%matrix, factor, z%matrix, work%options))
    call finish(work, z, stat, errmsg)
  end subroutine

  !> The body of `sum_of`. Zero after an error.
  type(c_scalar) function complex_sum(a, context, stream, stat, errmsg) result(total)
    type(*), intent(in), target :: a(..)
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(argument), target :: x
    type(job) :: work

    work = start('sum_of', context, stream)
    call work%take(a, 'A', x)
    if (work%ok()) call work%check(anygemm_sum(work%context, x%matrix, work%options, total))
    if (.not. work%ok()) total = c_scalar()
    call work%deliver(stat, errmsg)
  end function

  !> A product's alpha and beta.
  function factors_of(work, alpha, beta) result(factors)
    type(job), intent(inout) :: work
    class(*), intent(in), optional :: alpha, beta
    type(c_scalar) :: factors(2)
    factors(1) = work%scalar(alpha, 'alpha', default=1)
    factors(2) = work%scalar(beta, 'beta', default=0)
  end function

  integer(c_int32_t) function triangle_of(work, uplo)
    type(job), intent(inout) :: work
    character(*), intent(in), optional :: uplo
    triangle_of = work%choice(uplo, 'uplo', 'UL', [anygemm_upper, anygemm_lower])
  end function

  type(anygemm_report) function report_of(done) result(report)
    type(c_report), intent(in) :: done
    report = anygemm_report(done%gpus, done%route, done%moduli, done%refused_entries, done%workspace_bytes, &
                            done%staged_bytes)
    call read_c_string(done%reason, report%reason)
  end function

  subroutine finish(work, output, stat, errmsg, done, report)
    type(job), intent(inout) :: work
    type(argument), intent(inout), target :: output
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_report), intent(in), optional :: done
    type(anygemm_report), intent(out), optional :: report

    call work%put_back(output)
    if (present(report) .and. work%ok()) report = report_of(done)
    call work%deliver(stat, errmsg)
  end subroutine
end module
