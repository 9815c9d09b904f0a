!> Errors: the first one of a call is kept, and handed over in Fortran's manner at its end.
module anygemm_outcomes
  use anygemm_abi
  implicit none
  private
  public :: read_c_string

  type, public :: outcome
    character(16) :: operation
    integer :: status = anygemm_success
    character(:), allocatable :: message
  contains
    procedure :: ok, check, fail, deliver
  end type

contains

  logical function ok(self)
    class(outcome), intent(in) :: self
    ok = self%status == anygemm_success
  end function

  !> Takes the status that this thread's latest call of the C interface returned.
  subroutine check(self, status)
    class(outcome), intent(inout) :: self
    integer(c_int32_t), intent(in) :: status
    if (status == anygemm_success .or. .not. self%ok()) return
    self%status = status
    call read_c_string(anygemm_error_message(), self%message)
  end subroutine

  !> Notes an error that the module found itself: an invalid argument, unless `status` says otherwise.
  subroutine fail(self, cause, status)
    class(outcome), intent(inout) :: self
    character(*), intent(in) :: cause
    integer, intent(in), optional :: status
    if (.not. self%ok()) return
    self%status = anygemm_invalid_argument
    if (present(status)) self%status = status
    self%message = trim(self%operation)//': '//cause
  end subroutine

  !> As with `allocate`: success leaves `errmsg` alone, and an error without `stat` ends the program.
  subroutine deliver(self, stat, errmsg)
    class(outcome), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(stat)) stat = self%status
    if (self%ok()) return
    if (.not. present(stat)) error stop 'anygemm: '//self%message
    if (present(errmsg)) errmsg = self%message
  end subroutine

  !> No function, because gfortran keeps the length of such a result in a static variable, on which threads race.
  subroutine read_c_string(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text(:) = transfer(letters, text)
  end subroutine
end module
