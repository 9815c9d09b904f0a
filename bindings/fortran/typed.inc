! The body of a module for arrays of FIELD(PRECISION).
!
! A function whose result keeps an array's address takes a pointer. The compiler then insists on a target, and so
! neither passes a temporary nor assumes that later calls leave the array alone.
  use anygemm_abi
  use anygemm_arguments
  use anygemm_contexts
  use anygemm_operations
  use anygemm_regions
  use anygemm_sections
  implicit none
  private
  public :: map_in, map_out, map_inout, map_create, map_present, kron, generated, sum_of

  interface map_in; module procedure in_clause; end interface
  interface map_out; module procedure out_clause; end interface
  interface map_inout; module procedure inout_clause; end interface
  interface map_create; module procedure create_clause; end interface
  interface map_present; module procedure present_clause; end interface
  interface kron; module procedure typed_kron; end interface
  interface generated; module procedure typed_generated; end interface
  interface sum_of; module procedure typed_sum; end interface

  abstract interface
    !> Sets panel(i, j) to the matrix's entry (row + i - 1, col + j - 1). A `stat` other than 0 ends the product.
    subroutine panel_filler(panel, row, col, stat)
      import
      FIELD(PRECISION), intent(out) :: panel(:, :)
      integer, intent(in) :: row, col
      integer, intent(out) :: stat
    end subroutine
  end interface

contains

  type(anygemm_clause) function in_clause(x)
    FIELD(PRECISION), pointer, intent(in) :: x(..)
    in_clause = clause_of(anygemm_in, x)
  end function

  type(anygemm_clause) function out_clause(x)
    FIELD(PRECISION), pointer, intent(in) :: x(..)
    out_clause = clause_of(anygemm_out, x)
  end function

  type(anygemm_clause) function inout_clause(x)
    FIELD(PRECISION), pointer, intent(in) :: x(..)
    inout_clause = clause_of(anygemm_inout, x)
  end function

  type(anygemm_clause) function create_clause(x)
    FIELD(PRECISION), pointer, intent(in) :: x(..)
    create_clause = clause_of(anygemm_create, x)
  end function

  type(anygemm_clause) function present_clause(x)
    FIELD(PRECISION), pointer, intent(in) :: x(..)
    present_clause = clause_of(anygemm_present, x)
  end function

  !> The matrix A(i, q + (j - 1) size(p, 2)) = p(i, q) v(j).
  type(anygemm_operand) function typed_kron(v, p)
    FIELD(PRECISION), pointer, intent(in) :: v(:), p(:, :)
    typed_kron = kron_operand(section_of(v), section_of(p))
  end function

  !> A matrix of the type of `mold` that `filler` makes, a panel at a time.
  type(anygemm_operand) function typed_generated(rows, cols, filler, mold, concurrent)
    integer, intent(in) :: rows, cols
    procedure(panel_filler) :: filler
    FIELD(PRECISION), intent(in) :: mold(..)
    logical, intent(in), optional :: concurrent
    type(section) :: like
    like = section_of(mold)
    typed_generated = generated_operand(like%type, rows, cols, fill_panel, c_funloc(filler), concurrent)
  end function

  integer(c_int) function fill_panel(panel, filler_address) bind(c, name='') result(stat)
    type(c_panel), intent(in) :: panel
    type(c_funptr), intent(in) :: filler_address
    procedure(panel_filler), pointer :: filler
    FIELD(PRECISION), pointer :: columns(:, :)
    call c_f_procpointer(filler_address, filler)
    call c_f_pointer(panel%data, columns, [panel%ld, panel%cols])
    call filler(columns(:panel%rows, :), int(panel%row) + 1, int(panel%col) + 1, stat)
  end function

  !> The sum of all entries, in double precision and in a fixed order.
  FIELD(c_double) function typed_sum(a, context, stream, stat, errmsg)
    FIELD(PRECISION), intent(in), target :: a(..)
    type(anygemm_context), intent(in), optional :: context
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    typed_sum = transfer(complex_sum(a, context, stream, stat, errmsg), typed_sum)
  end function
#undef FIELD
#undef PRECISION
