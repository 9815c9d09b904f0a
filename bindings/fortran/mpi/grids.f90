!> Grids of ranks, and the layouts of matrices on them. Indices count from 1; ranks and places in a grid from 0.
module anygemm_grids
  use anygemm_arguments
  use anygemm_mpi_abi
  implicit none
  private
  public :: take_part, agree, is_rank

  !> A handle: copies, and the layouts made from it, share one grid and end with it.
  type, public :: anygemm_grid
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: extents(2) = 0, place(2) = -1, rank = -1
  contains
    procedure :: create, destroy, row => own_row, col => own_col, block_cyclic, cyclic, blocked
  end type

  !> Which rank has which entry of a matrix. A bad one is reported by the operation that gets it.
  type, public :: anygemm_layout
    private
    type(anygemm_grid) :: grid
    type(c_axis) :: axes(2)
    type(c_window) :: window
  contains
    procedure :: submatrix, local_rows, local_cols, global_row, global_col, local_row, local_col, owner_row, owner_col
  end type

  !> This rank's part of an operand. `matrix` points into the rest, so a variable of this type must be a target.
  type, public :: part
    type(c_distributed) :: matrix
    type(argument) :: array
    type(c_window), private :: window
  end type

  interface
    integer(c_int32_t) function anygemm_fortran_agree(grid, status, message) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int32_t), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function
  end interface

contains

  !> Collective. `communicator` is an integer handle, or the MPI_VAL of one. Success destroys what `self` was before.
  subroutine create(self, communicator, rows, cols, order, transport, stat, errmsg)
    class(anygemm_grid), intent(inout) :: self
    integer, intent(in) :: communicator, rows, cols
    character(*), intent(in), optional :: order
    integer, intent(in), optional :: transport
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int32_t) :: filling, carrier
    type(c_ptr) :: handle
    type(job) :: work

    work = start('create')
    filling = work%choice(order, 'order', 'RC', [anygemm_row_major, anygemm_col_major])
    if (.not. work%ok()) filling = 0  ! So that the other ranks fail too.
    carrier = anygemm_transport_unset
    if (present(transport)) carrier = transport
    call work%check(anygemm_grid_create_fortran(communicator, rows, cols, filling, carrier, handle))
    if (work%ok()) then
      call self%destroy()
      self%handle = handle
      self%extents = [rows, cols]
      call work%check(anygemm_grid_position(handle, self%place(1), self%place(2)))
      self%rank = dot_product(self%place, merge([cols, 1], [1, rows], filling == anygemm_row_major))
    end if
    call work%deliver(stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(anygemm_grid), intent(inout) :: self
    call anygemm_grid_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  pure integer function own_row(self)
    class(anygemm_grid), intent(in) :: self
    own_row = self%place(1)
  end function

  pure integer function own_col(self)
    class(anygemm_grid), intent(in) :: self
    own_col = self%place(2)
  end function

  !> A source is the row, or column, of the grid that has the first block; or `anygemm_replicated`.
  type(anygemm_layout) function block_cyclic(self, rows, cols, block_rows, block_cols, source_row, source_col) result(x)
    class(anygemm_grid), intent(in) :: self
    integer, intent(in) :: rows, cols, block_rows, block_cols
    integer, intent(in), optional :: source_row, source_col
    x%grid = self
    x%axes = [c_axis(rows, block_rows), c_axis(cols, block_cols)]
    x%window = c_window(0, 0, rows, cols)
    if (present(source_row)) x%axes(1)%source = source_row
    if (present(source_col)) x%axes(2)%source = source_col
  end function

  type(anygemm_layout) function cyclic(self, rows, cols)
    class(anygemm_grid), intent(in) :: self
    integer, intent(in) :: rows, cols
    cyclic = self%block_cyclic(rows, cols, 1, 1)
  end function

  !> One block for each rank.
  type(anygemm_layout) function blocked(self, rows, cols)
    class(anygemm_grid), intent(in) :: self
    integer, intent(in) :: rows, cols
    blocked = self%block_cyclic(rows, cols, 0, 0)
  end function

  !> An operation then takes only the `rows` x `cols` entries from (`row`, `col`) of the whole matrix on.
  type(anygemm_layout) function submatrix(self, row, col, rows, cols)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: row, col, rows, cols
    submatrix = anygemm_layout(self%grid, self%axes, c_window(offset_of(row), offset_of(col), rows, cols))
  end function

  !> ScaLAPACK's `numroc`, by default for this rank's row of the grid.
  pure integer function local_rows(self, grid_row)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in), optional :: grid_row
    local_rows = int(anygemm_numroc(self%axes(1), self%grid%extents(1), place_of(self, 1, grid_row)))
  end function

  pure integer function local_cols(self, grid_col)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in), optional :: grid_col
    local_cols = int(anygemm_numroc(self%axes(2), self%grid%extents(2), place_of(self, 2, grid_col)))
  end function

  !> The row of the matrix that is row `i` of a local array.
  elemental integer function global_row(self, i, grid_row)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: i
    integer, intent(in), optional :: grid_row
    global_row = 1 + int(anygemm_index_global(self%axes(1), self%grid%extents(1), place_of(self, 1, grid_row), &
                                              offset_of(i)))
  end function

  elemental integer function global_col(self, j, grid_col)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: j
    integer, intent(in), optional :: grid_col
    global_col = 1 + int(anygemm_index_global(self%axes(2), self%grid%extents(2), place_of(self, 2, grid_col), &
                                              offset_of(j)))
  end function

  !> Where row `i` of the matrix lies in its owners' arrays.
  elemental integer function local_row(self, i)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: i
    local_row = 1 + int(anygemm_index_local(self%axes(1), self%grid%extents(1), offset_of(i)))
  end function

  elemental integer function local_col(self, j)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: j
    local_col = 1 + int(anygemm_index_local(self%axes(2), self%grid%extents(2), offset_of(j)))
  end function

  !> The row of the grid that has row `i` of the matrix.
  elemental integer function owner_row(self, i)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: i
    owner_row = anygemm_index_owner(self%axes(1), self%grid%extents(1), offset_of(i))
  end function

  elemental integer function owner_col(self, j)
    class(anygemm_layout), intent(in) :: self
    integer, intent(in) :: j
    owner_col = anygemm_index_owner(self%axes(2), self%grid%extents(2), offset_of(j))
  end function

  !> The array may be larger than this rank's part, which is then its upper left corner.
  subroutine take_part(work, array, layout, name, x, trans)
    type(job), intent(inout) :: work
    type(*), intent(in), target :: array(..)
    type(anygemm_layout), intent(in) :: layout
    character(*), intent(in) :: name
    type(part), intent(out), target :: x
    character(*), intent(in), optional :: trans
    character(120) :: sizes

    call work%take(array, name, x%array, trans, column_major=.true.)
    if (.not. c_associated(layout%grid%handle)) call work%fail('the grid of '//name//' has not been created')
    associate (given => x%array%matrix, needed => [layout%local_rows(), layout%local_cols()])
      if (given%batch /= 1) call work%fail(name//' must be one matrix')
      if (all(needed > 0) .and. any([given%rows, given%cols] < needed)) then
        write (sizes, '(4(a, i0))') ' is ', given%rows, ' x ', given%cols, ', but this rank has ', needed(1), ' x ', &
          needed(2)
        call work%fail('the array of '//name//trim(sizes))
      end if
      x%window = layout%window
      x%matrix = c_distributed(layout%grid%handle, layout%axes(1), layout%axes(2), given%data, given%ld, given%type, &
                               given%op, c_loc(x%window))
    end associate
  end subroutine

  !> Collective. An error that any rank has met so far becomes that of all.
  subroutine agree(work, layout)
    type(job), intent(inout) :: work
    type(anygemm_layout), intent(in) :: layout
    integer(c_int32_t) :: status

    if (.not. c_associated(layout%grid%handle)) return
    if (work%ok()) work%message = ''
    status = anygemm_fortran_agree(layout%grid%handle, work%status, work%message//c_null_char)
    work%status = anygemm_success
    call work%check(status)
  end subroutine

  logical function is_rank(layout, rank)
    type(anygemm_layout), intent(in) :: layout
    integer, intent(in) :: rank
    is_rank = layout%grid%rank == rank
  end function

  pure integer function place_of(layout, side, given)
    type(anygemm_layout), intent(in) :: layout
    integer, intent(in) :: side
    integer, intent(in), optional :: given
    place_of = layout%grid%place(side)
    if (present(given)) place_of = given
  end function

  pure integer(c_int64_t) function offset_of(index)
    integer, intent(in) :: index
    offset_of = index - 1_c_int64_t
  end function
end module
