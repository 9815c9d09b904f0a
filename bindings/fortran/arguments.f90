!> Turns the arguments of an operation into those of the C interface.
module anygemm_arguments
  use anygemm_abi
  use anygemm_contexts
  use anygemm_outcomes
  use anygemm_sections
  implicit none
  private
  public :: start, generated_operand, kron_operand

  !> An assumed-type argument has no name for a derived type, so an operand is known by its size and this mark.
  integer(c_int64_t), parameter :: operand_mark = int(z'616E7967656D6D21', c_int64_t)

  !> A matrix that is not stored.
  type, public :: anygemm_operand
    private
    integer(c_int64_t) :: mark = operand_mark
    type(c_matrix) :: shape
    type(c_generator) :: generator
    type(c_funptr) :: fill = c_null_funptr  !< The user's procedure, which the generator's callback calls.
    logical :: is_kron = .false.
    type(section) :: v, p
  end type

  !> `matrix` may point into the other components, so a variable of this type must be a target.
  type, public :: argument
    type(c_matrix) :: matrix
    type(section), private :: origin
    integer(c_int32_t), allocatable, private :: packed(:, :, :, :)
    type(anygemm_operand), allocatable, private :: operand  !< Clearing one for every array would slow small calls.
  end type

  !> One call of an operation. After its first error, taking and putting back do nothing.
  type, extends(outcome), public :: job
    type(c_ptr) :: context
    type(c_call_options) :: options
  contains
    procedure :: take, take_factor, put_back, scalar, choice
  end type

  abstract interface
    integer(c_int) function panel_callback(panel, fill) bind(c)
      import
      type(c_panel), intent(in) :: panel
      type(c_funptr), intent(in) :: fill
    end function
  end interface

contains

  type(job) function start(operation, context, stream) result(self)
    character(*), intent(in) :: operation
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    self%operation = operation
    self%context = handle_of(context)
    if (present(stream)) self%options = c_call_options(has_stream=1, stream=stream)
  end function

  !> `callback` is handed `fill` with each panel.
  type(anygemm_operand) function generated_operand(type, rows, cols, callback, fill, concurrent) result(operand)
    integer(c_int32_t), intent(in) :: type
    integer, intent(in) :: rows, cols
    procedure(panel_callback) :: callback
    type(c_funptr), intent(in) :: fill
    logical, intent(in), optional :: concurrent
    operand%shape = c_matrix(type=type, rows=rows, cols=cols)
    operand%generator%on_host = c_funloc(callback)
    operand%fill = fill
    if (present(concurrent)) operand%generator%concurrent = merge(1, 0, concurrent)
  end function

  type(anygemm_operand) function kron_operand(v, p) result(operand)
    type(section), intent(in) :: v, p
    operand = anygemm_operand(shape=c_matrix(), generator=c_generator(), is_kron=.true., v=v, p=p)
  end function

  !> With `column_major`, a section that lies row by row is packed too.
  subroutine take(self, array, name, x, trans, column_major)
    class(job), intent(inout) :: self
    type(*), intent(in), target :: array(..)
    character(*), intent(in) :: name
    type(argument), intent(out), target :: x
    character(*), intent(in), optional :: trans
    logical, intent(in), optional :: column_major
    call take_section(self, section_of(array), name, x, column_major)
    x%matrix%op = op_of(self, name, trans)
  end subroutine

  !> Takes an array or an operand. `v` is given where kron is allowed: it is then allocated for one, and `x` is its P.
  subroutine take_factor(self, factor, name, x, trans, v)
    class(job), intent(inout) :: self
    type(*), intent(in), target :: factor(..)
    character(*), intent(in) :: name
    type(argument), intent(out), target :: x
    character(*), intent(in), optional :: trans
    type(argument), allocatable, intent(out), target, optional :: v
    type(anygemm_operand), pointer :: operand

    operand => operand_in(factor)
    if (.not. associated(operand)) then
      call self%take(factor, name, x, trans)
    else if (.not. operand%is_kron) then
      x%operand = operand
      x%operand%generator%user_data = c_loc(x%operand%fill)
      x%matrix = operand%shape
      x%matrix%generator = c_loc(x%operand%generator)
      x%matrix%op = op_of(self, name, trans)
    else if (op_of(self, name, trans) == anygemm_no_trans .and. present(v)) then
      allocate (v)
      call take_section(self, operand%v, 'v', v)
      call take_section(self, operand%p, 'P', x)
    else
      call self%fail('kron can only be A, and not transposed')
    end if
  end subroutine

  !> Completes a result: if it was packed, its elements go back to where they belong.
  subroutine put_back(self, x)
    class(job), intent(inout) :: self
    type(argument), intent(inout), target :: x
    if (.not. (allocated(x%packed) .and. self%ok())) return
    call mirror(x)
    call copy_members(self, x, packing=.false.)
  end subroutine

  !> An optional number of any usual type.
  type(c_scalar) function scalar(self, given, name, default)
    class(job), intent(inout) :: self
    class(*), intent(in), optional :: given
    character(*), intent(in) :: name
    integer, intent(in) :: default

    scalar = c_scalar(default, 0)
    if (.not. present(given)) return
    select type (given)
    type is (integer(c_int32_t)); scalar%re = real(given, c_double)
    type is (integer(c_int64_t)); scalar%re = real(given, c_double)
    type is (real(c_float)); scalar%re = real(given, c_double)
    type is (real(c_double)); scalar%re = given
    type is (complex(c_float)); scalar = c_scalar(real(given, c_double), real(aimag(given), c_double))
    type is (complex(c_double)); scalar = c_scalar(real(given), aimag(given))
    class default; call self%fail(name//' must be an integer, or real or complex in single or double precision')
    end select
  end function

  !> As in the BLAS, only the first letter counts, in either case. The first of `letters` is the default.
  integer(c_int32_t) function choice(self, given, name, letters, values)
    class(job), intent(inout) :: self
    character(*), intent(in), optional :: given
    character(*), intent(in) :: name, letters
    integer(c_int32_t), intent(in) :: values(len(letters))
    character :: letter

    choice = values(1)
    if (.not. present(given)) return
    letter = given
    if (lge(letter, 'a') .and. lle(letter, 'z')) letter = achar(iachar(letter) - iachar('a') + iachar('A'))
    if (index(letters, letter) > 0) then
      choice = values(index(letters, letter))
    else
      call self%fail(name//" is '"//given//"', but must start with one of the letters "//letters)
    end if
  end function

  integer(c_int32_t) function op_of(self, name, trans)
    class(job), intent(inout) :: self
    character(*), intent(in) :: name
    character(*), intent(in), optional :: trans
    op_of = anygemm_no_trans
    if (present(trans)) op_of = self%choice(trans, 'the transposition of '//name, 'NTC', &
                                            [anygemm_no_trans, anygemm_trans, anygemm_conj_trans])
  end function

  !> Null if `factor` is no operand.
  function operand_in(factor) result(operand)
    type(*), intent(in), target :: factor(..)
    type(anygemm_operand), pointer :: operand
    type(section) :: found

    operand => null()
    if (rank(factor) > 0) return
    found = section_of(factor)
    if (found%element_bytes /= storage_size(operand)/8) return
    call c_f_pointer(found%first, operand)
    if (operand%mark /= operand_mark) operand => null()
  end function

  !> A section that no leading dimension describes is packed. The library does that, and not the compiler, because the
  !> current elements may be on a device.
  subroutine take_section(self, s, name, x, column_major)
    class(job), intent(inout) :: self
    type(section), intent(in) :: s
    character(*), intent(in) :: name
    type(argument), intent(inout), target :: x
    logical, intent(in), optional :: column_major
    integer :: failed

    call check_section(s, name, self)
    if (.not. self%ok()) return
    if (lies_as_matrix(s)) then
      x%matrix = matrix_of(s)
      if (.not. present(column_major)) return
      if (.not. column_major .or. x%matrix%layout == anygemm_col_major) return
    end if
    x%origin = s
    allocate (x%packed(s%element_bytes/word_bytes, s%extents(1), s%extents(2), s%extents(3)), stat=failed)
    if (failed /= 0) then
      call self%fail('there is no room to pack '//name, anygemm_out_of_memory)
      return
    end if
    call copy_members(self, x, packing=.true.)
    call mirror(x)
    x%matrix = c_matrix(c_loc(x%packed), s%type, rows=s%extents(1), cols=s%extents(2), ld=s%extents(1), &
                        batch=s%extents(3), batch_stride=product(s%extents(:2)))
  end subroutine

  subroutine copy_members(self, x, packing)
    class(job), intent(inout) :: self
    type(argument), intent(inout), target :: x
    logical, intent(in) :: packing
    type(c_matrix) :: spread, dense
    integer(c_int64_t) :: member

    do member = 1, x%origin%extents(3)
      spread = words_of(x%origin, member)
      dense = c_matrix(c_loc(x%packed(1, 1, 1, member)), spread%type, rows=spread%rows, cols=spread%cols, &
                       ld=spread%rows, batch=spread%batch, batch_stride=spread%rows*spread%cols)
      call self%check(anygemm_copy(self%context, merge(spread, dense, packing), merge(dense, spread, packing), &
                                   self%options))
      if (.not. self%ok()) return
    end do
  end subroutine

  !> Changes between the order of addresses and that of indices, which differ along a negative stride.
  subroutine mirror(x)
    type(argument), intent(inout) :: x
    if (x%origin%strides(1) < 0) x%packed(:, :, :, :) = x%packed(:, x%origin%extents(1):1:-1, :, :)
    if (x%origin%strides(2) < 0) x%packed(:, :, :, :) = x%packed(:, :, x%origin%extents(2):1:-1, :)
  end subroutine
end module
