! All entries are small integers, so every result is exact.
  use anygemm
  use checks
  implicit none
  private
  public :: run

  character, parameter :: ops(3) = ['N', 't', 'C']
  FIELD(wp), parameter :: alpha = NUMBER(2, -4), beta = NUMBER(-3, 1)

contains

  subroutine run()
    call transpositions()
    call sections_of_every_stride(held=.false.)
    call sections_of_every_stride(held=.true.)
    call vectors_and_batches()
    call triangular_updates()
    call solves()
    call small_operations()
    call operands()
  end subroutine

  subroutine transpositions()
    FIELD(wp), allocatable :: a(:, :), b(:, :), c(:, :)
    type(anygemm_report) :: report
    integer :: i, j

    do i = 1, size(ops)
      do j = 1, size(ops)
        allocate (a, source=op(numbers(7, 9, 1), ops(i)))
        allocate (b, source=op(numbers(9, 5, 2), ops(j)))
        allocate (c, source=numbers(7, 5, 3))
        call gemm(a, b, c, ops(i), ops(j), alpha, beta, ctx, report=report)
        call expect(same(c, alpha*times(numbers(7, 9, 1), numbers(9, 5, 2)) + beta*numbers(7, 5, 3)), ops(i)//ops(j))
        call expect(report%gpus == gpus .and. len(report%reason) > 0, 'the report names the device')
        deallocate (a, b, c)
      end do
    end do
  end subroutine

  !> In a region the host's arrays are spoilt, so that a copy made by the compiler would give a wrong result.
  subroutine sections_of_every_stride(held)
    logical, intent(in) :: held
    integer, parameter :: steps(*) = [1, 2, -1, -3]
    FIELD(wp), target :: a(20, 18), b(18, 16), c(20, 16)
    FIELD(wp) :: wanted(20, 16)
    type(anygemm_region) :: region
    integer :: i, j

    do i = 1, size(steps)
      do j = 1, size(steps)
        associate (s => steps(i), t => steps(j))
          a = numbers(20, 18, 1); b = numbers(18, 16, 2); c = numbers(20, 16, 3)
          wanted = c
          wanted(10:10 + 3*t:t, 8:8 + 2*s:s) = alpha*times(a(11:11 + 3*s:s, 9:9 + t:t), b(9:9 + s:s, 7:7 + 2*t:t)) &
                                               + beta*c(10:10 + 3*t:t, 8:8 + 2*s:s)
          if (held) call region%begin([map_in(a), map_in(b), map_inout(c)], ctx)
          if (held .and. gpus > 0) then
            a = 99; b = 99; c = 99
          end if
          call gemm(a(11:11 + 3*s:s, 9:9 + t:t), b(9:9 + s:s, 7:7 + 2*t:t), c(10:10 + 3*t:t, 8:8 + 2*s:s), &
                    alpha=alpha, beta=beta, context=ctx)
          call region%finish()
          call expect(same(c, wanted), 'sections')
        end associate
      end do
    end do
  end subroutine

  subroutine vectors_and_batches()
    FIELD(wp) :: a(6, 4), b(4, 4), c(6, 4), many(6, 4, 2, 3), results(6, 4, 6), none(6, 0)
    integer :: i

    a = numbers(6, 4, 1); b = numbers(4, 4, 2); c = 0
    call gemm(a, b(2, :), c(:, 3), context=ctx)
    call expect(same(c(:, 3:3), times(a, transpose(b(2:2, :)))), 'a row as a vector')
    call gemm(transpose(a), a + 1, b, context=ctx)
    call expect(same(b, times(transpose(a), a + 1)), 'expressions')
    c = a
    call gemm(none, none(:4, :), c, transb='T', beta=2, context=ctx)
    call expect(same(c, 2*a), 'k = 0 scales C')
    call gemm(a, b(:, 3:2), none, context=ctx)
    call gemm(many(:, :, 2:1, :), b, results(:, :, :0), context=ctx)

    many = reshape(numbers(6, 24, 4), shape(many))
    call gemm(many, b, results, context=ctx)
    do i = 0, 5
      call expect(same(results(:, :, i + 1), times(many(:, :, mod(i, 2) + 1, i/2 + 1), b)), 'a batch')
    end do
    call gemm(many(6:1:-1, :, 2, :), b, results(:, :, 5:1:-2), context=ctx)
    do i = 1, 3
      call expect(same(results(:, :, 7 - 2*i), times(many(6:1:-1, :, 2, i), b)), 'a reversed batch')
    end do
  end subroutine

  subroutine triangular_updates()
    FIELD(wp) :: a(4, 6), b(4, 6), before(6, 6), c(6, 6)
    logical :: upper(6, 6)

    a = numbers(4, 6, 1); b = numbers(4, 6, 2); upper = upper_triangle(6)
    before = numbers(6, 6, 3) + op(numbers(6, 6, 3), 'C')
    c = before
    call gemmt(a, b, c, 'Lower', transa='C', alpha=alpha, beta=beta, context=ctx)
    call expect(same(c, merge(alpha*times(op(a, 'C'), b) + beta*before, before, transpose(upper))), 'gemmt')
    c = before
    call syrk(a, c, trans='T', alpha=alpha, beta=beta, context=ctx)
    call expect(same(c, merge(alpha*times(transpose(a), a) + beta*before, before, upper)), 'syrk')
    c = before
    call herk(a, c(6:1:-1, 6:1:-1), 'u', 'C', 2, -3.0, ctx)
    call expect(same(c, merge(2*times(op(a(:, 6:1:-1), 'C'), a(:, 6:1:-1)) - 3*before, before, transpose(upper))), &
                'herk')
  end subroutine

  subroutine solves()
    FIELD(wp) :: a(4, 4), identity(4, 4), x(4, 4), b(4, 4)
    logical :: upper(4, 4), diagonal(4, 4)

    upper = upper_triangle(4); diagonal = upper .and. transpose(upper)
    identity = merge(1, 0, diagonal)
    a = merge(2*identity, numbers(4, 4, 1), diagonal)
    x = numbers(4, 4, 2)
    b = times(merge(a, 0*a, upper), x)
    call trsm(a, b, context=ctx)
    call expect(same(b, x), 'trsm by default')
    b = times(x, op(merge(identity, a, upper), 'C'))
    call trsm(a, b, 'R', 'L', 'C', 'U', alpha, ctx)
    call expect(same(b, alpha*x), 'trsm with every option')
  end subroutine

  subroutine small_operations()
    FIELD(wp) :: a(5, 3), c(3, 5), wanted(3, 5)

    a = numbers(5, 3, 1)
    call copy(a, c, 'C', ctx)
    wanted = op(a, 'C')
    call expect(same(c, wanted), 'copy')
    call fill(c(::2, 2:), alpha, ctx)
    wanted(::2, 2:) = alpha
    call expect(same(c, wanted), 'fill')
    call add(a, c, 'T', alpha, beta, ctx)
    wanted = alpha*transpose(a) + beta*wanted
    call expect(same(c, wanted), 'add')
    call add(wanted, c, context=ctx)
    call scal(c, beta, ctx)
    call expect(same(c, 2*beta*wanted), 'add by default, and scal')
    call expect(abs(sum_of(c(:, 2:), ctx) - sum(c(:, 2:))) < 0.5, 'sum_of')
  end subroutine

  subroutine operands()
    FIELD(wp), target :: v(6), p(5, 2)
    FIELD(wp) :: b(6, 4), c(5, 4), whole(5, 6)
    integer :: j

    b = numbers(6, 4, 2)
    call gemm(generated(6, 5, panel_of_numbers, mold=c), b, c, transa='C', context=ctx)
    call expect(same(c, times(op(numbers(6, 5, 1), 'C'), b)), 'a generated A')
    call gemm(generated(5, 6, panel_of_numbers, c), generated(6, 4, panel_of_numbers, c, .true.), c, context=ctx)
    call expect(same(c, times(numbers(5, 6, 1), numbers(6, 4, 1))), 'two generated operands')

    v = reshape(numbers(6, 1, 4), [6]); p = numbers(5, 2, 5)
    do j = 1, 3
      whole(:, 2*j - 1:2*j) = p*v(8 - 2*j)
    end do
    call gemm(kron(v(6:1:-2), p), b, c, alpha=alpha, context=ctx)
    call expect(same(c, alpha*times(whole, b)), 'kron')
  end subroutine

  subroutine panel_of_numbers(panel, row, col, status)
    FIELD(wp), intent(out) :: panel(:, :)
    integer, intent(in) :: row, col
    integer, intent(out) :: status
    associate (whole => numbers(row + size(panel, 1) - 1, col + size(panel, 2) - 1, 1))
      panel = whole(row:, col:)
    end associate
    status = 0
  end subroutine

  pure function numbers(rows, cols, seed) result(x)
    integer, intent(in) :: rows, cols, seed
    FIELD(wp) :: x(rows, cols)
    integer :: i, j
    do concurrent (i = 1:rows, j = 1:cols)
      x(i, j) = NUMBER(mod(i*i + 5*j + 3*seed + i*j, 11) - 5, mod(2*i + j*j + seed, 7) - 3)
    end do
  end function

  !> libgfortran 12's matmul crashes on negative strides.
  pure function times(x, y) result(z)
    FIELD(wp), intent(in) :: x(:, :), y(:, :)
    FIELD(wp) :: z(size(x, 1), size(y, 2))
    integer :: i, j
    do concurrent (i = 1:size(x, 1), j = 1:size(y, 2))
      z(i, j) = sum(x(i, :)*y(:, j))
    end do
  end function

  pure function upper_triangle(n) result(mask)
    integer, intent(in) :: n
    logical :: mask(n, n)
    integer :: i, j
    mask = reshape([((i <= j, i=1, n), j=1, n)], [n, n])
  end function

  pure function op(x, letter) result(y)
    FIELD(wp), intent(in) :: x(:, :)
    character, intent(in) :: letter
    FIELD(wp) :: y(size(x, merge(1, 2, letter == 'N')), size(x, merge(2, 1, letter == 'N')))
    if (letter == 'N') then
      y = x
    else
      y = transpose(x)
    end if
    if (letter == 'C') y = CONJUGATE(y)
  end function

  pure logical function same(x, y)
    FIELD(wp), intent(in) :: x(:, :), y(:, :)
    same = all(shape(x) == shape(y))
    if (same) same = all(abs(x - y) < 0.01)
  end function
#undef FIELD
#undef NUMBER
#undef CONJUGATE
