!> The part of anygemm_mpi.h that the module uses, named as in ../abi.f90 and held to the header in the same way.
module anygemm_mpi_abi
  use anygemm_abi
  implicit none

  integer(c_int32_t), parameter :: &
    anygemm_transport_unset = 0, anygemm_transport_auto = 1, anygemm_transport_mpi = 2, anygemm_transport_nccl = 3, &
    anygemm_replicated = -1

  type, bind(c) :: c_axis
    integer(c_int64_t) :: length = 0, block = 0
    integer(c_int32_t) :: source = 0
    integer(c_int64_t) :: first_block = 0
  end type

  type, bind(c) :: c_window
    integer(c_int64_t) :: row = 0, col = 0, rows = 0, cols = 0
  end type

  type, bind(c) :: c_distributed
    type(c_ptr) :: grid
    type(c_axis) :: rows, cols
    type(c_ptr) :: data
    integer(c_int64_t) :: ld
    integer(c_int32_t) :: type, op
    type(c_ptr) :: window
  end type

  type, bind(c) :: c_sharing
    type(c_ptr) :: scheme, transport
    integer(c_int64_t) :: steps, buffer_bytes, exchanged_bytes
  end type

  interface
    integer(c_int32_t) function anygemm_grid_create_fortran(communicator, rows, cols, order, transport, grid) bind(c)
      import
      integer(c_int32_t), value :: communicator, rows, cols, order, transport
      type(c_ptr), intent(out) :: grid
    end function

    subroutine anygemm_grid_destroy(grid) bind(c)
      import
      type(c_ptr), value :: grid
    end subroutine

    integer(c_int32_t) function anygemm_grid_position(grid, row, col) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int32_t), intent(out) :: row, col
    end function

    pure integer(c_int64_t) function anygemm_numroc(axis, parts, part) bind(c)
      import
      type(c_axis), intent(in) :: axis
      integer(c_int32_t), value :: parts, part
    end function

    pure integer(c_int32_t) function anygemm_index_owner(axis, parts, index) bind(c)
      import
      type(c_axis), intent(in) :: axis
      integer(c_int32_t), value :: parts
      integer(c_int64_t), value :: index
    end function

    pure integer(c_int64_t) function anygemm_index_local(axis, parts, index) bind(c)
      import
      type(c_axis), intent(in) :: axis
      integer(c_int32_t), value :: parts
      integer(c_int64_t), value :: index
    end function

    pure integer(c_int64_t) function anygemm_index_global(axis, parts, part, local) bind(c)
      import
      type(c_axis), intent(in) :: axis
      integer(c_int32_t), value :: parts, part
      integer(c_int64_t), value :: local
    end function

    integer(c_int32_t) function anygemm_pgemm(context, alpha, a, b, beta, c, sharing, report) bind(c)
      import
      type(c_ptr), value :: context
      type(c_scalar), value :: alpha, beta
      type(c_distributed), intent(in) :: a, b, c
      type(c_sharing), intent(out) :: sharing
      type(c_report), intent(out) :: report
    end function

    integer(c_int32_t) function anygemm_pgemm_plan(context, a, b, c, sharing) bind(c)
      import
      type(c_ptr), value :: context
      type(c_distributed), intent(in) :: a, b, c
      type(c_sharing), intent(out) :: sharing
    end function

    integer(c_int32_t) function anygemm_padd(context, alpha, a, beta, c, sharing) bind(c)
      import
      type(c_ptr), value :: context
      type(c_scalar), value :: alpha, beta
      type(c_distributed), intent(in) :: a, c
      type(c_sharing), intent(out) :: sharing
    end function

    integer(c_int32_t) function anygemm_pcopy(context, a, c, sharing) bind(c)
      import
      type(c_ptr), value :: context
      type(c_distributed), intent(in) :: a, c
      type(c_sharing), intent(out) :: sharing
    end function

    integer(c_int32_t) function anygemm_scatter(context, whole, root, c) bind(c)
      import
      type(c_ptr), value :: context
      type(c_matrix), intent(in) :: whole
      integer(c_int32_t), value :: root
      type(c_distributed), intent(in) :: c
    end function

    integer(c_int32_t) function anygemm_gather(context, a, whole, root) bind(c)
      import
      type(c_ptr), value :: context
      type(c_distributed), intent(in) :: a
      type(c_matrix), intent(in) :: whole
      integer(c_int32_t), value :: root
    end function
  end interface
end module
