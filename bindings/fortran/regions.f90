!> Data regions, with OpenACC's meanings.
module anygemm_regions
  use anygemm_abi
  use anygemm_contexts
  use anygemm_outcomes
  use anygemm_sections
  implicit none
  private
  public :: clause_of, update_device, update_host, device_address, bytes_moved

  type, public :: anygemm_clause
    private
    integer(c_int32_t) :: access = 0
    type(section) :: array
  end type

  !> A handle with no finalizer, since that could not report a failed copy.
  type, public :: anygemm_region
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: begin, finish, destroy
  end type

contains

  type(anygemm_clause) function clause_of(access, x)
    integer(c_int32_t), intent(in) :: access
    type(*), intent(in), target :: x(..)
    clause_of = anygemm_clause(access, section_of(x))
  end function

  !> On failure nothing is held.
  subroutine begin(self, clauses, context, stat, errmsg)
    class(anygemm_region), intent(inout) :: self
    type(anygemm_clause), intent(in) :: clauses(:)
    type(anygemm_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_matrix), target :: matrices(size(clauses))
    type(c_clause) :: translated(size(clauses))
    type(outcome) :: result
    integer :: i

    result%operation = 'begin'
    if (c_associated(self%handle)) call result%fail('the region is open already')
    do i = 1, size(clauses)
      matrices(i) = memory_of(clauses(i)%array, result)
      translated(i) = c_clause(clauses(i)%access, c_loc(matrices(i)))
    end do
    if (result%ok()) call result%check(anygemm_region_begin(handle_of(context), translated, size(clauses), self%handle))
    call result%deliver(stat, errmsg)
  end subroutine

  !> Waits for the device and copies back. On failure the region is still open: try again, or destroy it.
  subroutine finish(self, stat, errmsg)
    class(anygemm_region), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result

    result%operation = 'finish'
    call result%check(anygemm_region_end(self%handle))
    if (result%ok()) self%handle = c_null_ptr
    call result%deliver(stat, errmsg)
  end subroutine

  !> Ends an open region even if copying back fails, which only standard error then shows.
  subroutine destroy(self)
    class(anygemm_region), intent(inout) :: self
    call anygemm_region_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine update_device(x, stat, errmsg)
    type(*), intent(in), target :: x(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call update('update_device', anygemm_update_device, section_of(x), stat, errmsg)
  end subroutine

  subroutine update_host(x, stat, errmsg)
    type(*), intent(inout), target :: x(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call update('update_host', anygemm_update_host, section_of(x), stat, errmsg)
  end subroutine

  subroutine update(operation, copy, s, stat, errmsg)
    character(*), intent(in) :: operation
    procedure(anygemm_update_host) :: copy
    type(section), intent(in) :: s
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_matrix) :: x
    type(outcome) :: result

    result%operation = operation
    x = memory_of(s, result)
    if (result%ok()) call result%check(copy(x))
    call result%deliver(stat, errmsg)
  end subroutine

  !> Where the device's copy of a held array starts, and its distances in elements, which can differ from the host's.
  subroutine device_address(x, address, ld, batch_stride, stat, errmsg)
    type(*), intent(in), target :: x(..)
    type(c_ptr), intent(out) :: address
    integer(c_int64_t), intent(out), optional :: ld, batch_stride
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_matrix) :: host, view
    type(outcome) :: result

    result%operation = 'device_address'
    host = memory_of(section_of(x), result)
    if (host%type == anygemm_int32 .or. host%layout /= anygemm_col_major) &
      call result%fail('the first stride of the section must be 1, and no other negative')
    if (result%ok()) call result%check(anygemm_device_view(host, view))
    if (.not. result%ok()) view = c_matrix()
    address = view%data
    if (present(ld)) ld = view%ld
    if (present(batch_stride)) batch_stride = view%batch_stride
    call result%deliver(stat, errmsg)
  end subroutine

  !> The bytes of matrices that this process has had anygemm copy to, from and between GPUs.
  integer(c_int64_t) function bytes_moved()
    bytes_moved = anygemm_bytes_moved()
  end function

  !> A matrix over exactly the memory of `s`, in any order.
  type(c_matrix) function memory_of(s, result) result(x)
    type(section), intent(in) :: s
    type(outcome), intent(inout) :: result

    call check_section(s, 'an array', result)
    if (.not. result%ok()) return
    if (lies_as_matrix(s)) then
      x = matrix_of(s)
    else if (s%extents(3) == 1) then
      x = words_of(s, member=1_c_int64_t)
    else
      call result%fail('a section of several matrices needs a first stride of 1, and no negative one')
    end if
  end function
end module
