module checks
  use anygemm
  implicit none

  type(anygemm_context) :: ctx  !< Sends every product to the device under test.
  integer :: gpus               !< How many should then report having run it.
  integer :: failures = 0
  character(:), allocatable :: suite

  ! For the calls that are meant to fail.
  integer :: stat
  character(300) :: errmsg

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    failures = failures + 1
    print '(4a)', 'FAILED in ', suite, ': ', what
  end subroutine

  !> The last call with `stat` and `errmsg` failed in this way.
  subroutine expect_error(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    call expect(stat == status .and. index(errmsg, words) > 0, "an error with '"//words//"'; got '"//trim(errmsg)//"'")
    errmsg = ''
  end subroutine
end module
