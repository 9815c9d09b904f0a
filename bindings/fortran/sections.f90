!> Where the elements of a Fortran array lie, and how to say that to the C interface. Nothing here touches an element.
module anygemm_sections
  use anygemm_abi
  use anygemm_outcomes
  implicit none
  private
  public :: section_of, check_section, lies_as_matrix, matrix_of, words_of, anygemm_fortran_describe

  integer, parameter, public :: word_bytes = 4, most_dimensions = 15
  character(*), parameter, public :: &
    assumed_size_array = 'is an assumed-size array; pass a section with its last bound', &
    not_a_number_array = 'must be a real or complex array of single or double precision'

  integer, parameter :: sound = 0, uneven = 1, assumed_size = 2, no_numbers = 3

  !> Any array as a batch of matrices: a vector is a column, and the dimensions after the second count the members.
  type, public :: section
    type(c_ptr) :: first = c_null_ptr
    integer(c_int32_t) :: type = 0
    integer(c_int64_t) :: element_bytes = 0
    integer(c_int64_t) :: extents(3) = 1
    integer(c_int64_t) :: strides(3) = 0  !< In bytes, and zero where the extent is 1.
    integer :: defect = sound             !< Why it cannot be used.
  end type

  interface
    integer(c_int32_t) function anygemm_fortran_describe(x, first, element_bytes, extents, strides) bind(c)
      import
      type(*), intent(in), target :: x(..)
      type(c_ptr), intent(out) :: first
      integer(c_int64_t), intent(out) :: element_bytes
      integer(c_int64_t), intent(inout) :: extents(*), strides(*)
    end function
  end interface

contains

  type(section) function section_of(x) result(s)
    type(*), intent(in), target :: x(..)
    integer(c_int64_t) :: extents(most_dimensions), strides(most_dimensions)
    integer :: i

    extents(:3) = 1
    s%type = anygemm_fortran_describe(x, s%first, s%element_bytes, extents, strides)
    s%extents = extents(:3)
    where (s%extents /= 1) s%strides = strides(:3)
    do i = 4, rank(x)
      if (extents(i) == 1) cycle
      if (s%extents(3) == 1) s%strides(3) = strides(i)
      if (strides(i) /= s%extents(3)*s%strides(3) .and. all(extents(:rank(x)) > 0)) s%defect = uneven
      s%extents(3) = s%extents(3)*extents(i)
    end do
    if (any(extents(:rank(x)) < 0)) s%defect = assumed_size
    if (s%type == 0 .or. rank(x) == 0) s%defect = no_numbers
  end function

  subroutine check_section(s, name, result)
    type(section), intent(in) :: s
    character(*), intent(in) :: name
    class(outcome), intent(inout) :: result
    select case (s%defect)
    case (uneven); call result%fail(name//' has matrices that are not evenly spaced')
    case (assumed_size); call result%fail(name//' '//assumed_size_array)
    case (no_numbers); call result%fail(name//' '//not_a_number_array)
    end select
  end subroutine

  !> Whether `matrix_of` can describe it.
  logical function lies_as_matrix(s)
    type(section), intent(in) :: s
    lies_as_matrix = is_empty(s) .or. (all(s%strides >= 0 .and. mod(s%strides, s%element_bytes) == 0) .and. &
                                       (is_dense_along(s, 1) .or. is_dense_along(s, 2)))
  end function

  !> A row of an array, or the transpose that a compiler passes without moving it, is row-major.
  type(c_matrix) function matrix_of(s) result(x)
    type(section), intent(in) :: s
    integer :: run

    x = c_matrix(s%first, s%type, rows=s%extents(1), cols=s%extents(2), batch=s%extents(3), batch_stride=1)
    if (is_empty(s)) return
    run = merge(1, 2, is_dense_along(s, 1))
    if (run == 2) x%layout = anygemm_row_major
    x%ld = max(s%strides(3 - run)/s%element_bytes, s%extents(run))
    x%batch_stride = s%strides(3)/s%element_bytes
  end function

  !> The memory of one member of any section, by rising address along each dimension. In this view an element is a
  !> column of words and a column is a member of the batch, which leaves a free stride for both.
  type(c_matrix) function words_of(s, member) result(x)
    type(section), intent(in) :: s
    integer(c_int64_t), intent(in) :: member
    integer(c_intptr_t) :: lowest

    lowest = transfer(s%first, lowest) + (member - 1)*s%strides(3)
    lowest = lowest + sum(min((s%extents(:2) - 1)*s%strides(:2), 0_c_int64_t))
    x = c_matrix(transfer(lowest, x%data), anygemm_int32, rows=s%element_bytes/word_bytes, cols=s%extents(1), &
                 ld=max(abs(s%strides(1)), s%element_bytes)/word_bytes, &
                 batch=s%extents(2), batch_stride=abs(s%strides(2))/word_bytes)
  end function

  logical function is_empty(s)
    type(section), intent(in) :: s
    is_empty = any(s%extents == 0)
  end function

  logical function is_dense_along(s, dimension)
    type(section), intent(in) :: s
    integer, intent(in) :: dimension
    is_dense_along = s%extents(dimension) == 1 .or. s%strides(dimension) == s%element_bytes
  end function
end module
