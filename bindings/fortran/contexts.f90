!> Devices and their settings.
module anygemm_contexts
  use anygemm_abi
  use anygemm_outcomes
  implicit none
  private
  public :: handle_of

  !> A handle: copies share one context. Until it is created, it stands for the default context.
  type, public :: anygemm_context
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create, destroy, first_device
  end type

  type, public :: anygemm_device_info
    character(:), allocatable :: backend, name, uuid, pci
    integer(c_int64_t) :: memory_bytes = 0
    integer :: index = 0, architecture = 0, processors = 0
  end type

contains

  !> An absent option takes its environment variable, or else the default. Success destroys what `self` was before.
  subroutine create(self, devices, memory, route, int8_kernel, offload, verify, stat, errmsg)
    class(anygemm_context), intent(inout) :: self
    character(*), intent(in), optional :: devices
    integer(c_int64_t), intent(in), optional :: memory
    integer, intent(in), optional :: route, int8_kernel, offload
    logical, intent(in), optional :: verify
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:, c_char), allocatable, target :: selector
    type(c_options) :: options
    type(c_ptr) :: handle
    type(outcome) :: result

    if (present(devices)) then
      selector = trim(devices)//c_null_char
      options%devices = c_loc(selector)
    end if
    if (present(memory)) options = c_options(options%devices, has_memory=1, memory=memory)
    if (present(route)) options%route = route
    if (present(int8_kernel)) options%int8_kernel = int8_kernel
    if (present(offload)) options%offload = offload
    if (present(verify)) options%verify = merge(anygemm_verify_on, anygemm_verify_off, verify)

    result%operation = 'create'
    call result%check(anygemm_context_create(options, handle))
    if (result%ok()) then
      call self%destroy()
      self%handle = handle
    end if
    call result%deliver(stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(anygemm_context), intent(inout) :: self
    call anygemm_context_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> The device that holds the context's regions.
  subroutine first_device(self, info, stat, errmsg)
    class(anygemm_context), intent(in) :: self
    type(anygemm_device_info), intent(out) :: info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_device_info) :: found(1)
    integer(c_int32_t) :: count
    type(outcome) :: result

    result%operation = 'first_device'
    call result%check(anygemm_context_devices(self%handle, found, size(found), count))
    if (result%ok()) then
      call read_c_string(found(1)%backend, info%backend)
      call read_c_string(found(1)%name, info%name)
      call read_c_string(found(1)%uuid, info%uuid)
      call read_c_string(found(1)%pci, info%pci)
      info%memory_bytes = found(1)%memory_bytes
      info%index = found(1)%index
      info%architecture = found(1)%architecture
      info%processors = found(1)%processors
    end if
    call result%deliver(stat, errmsg)
  end subroutine

  type(c_ptr) function handle_of(context)
    type(anygemm_context), intent(in), optional :: context
    handle_of = c_null_ptr
    if (present(context)) handle_of = context%handle
  end function
end module
