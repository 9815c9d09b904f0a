!> All of the module `anygemm`, and distributed matrices; see docs/fortran.md.
module anygemm_mpi
  use anygemm
  use anygemm_grids, only: anygemm_grid, anygemm_layout
  use anygemm_mpi_abi, only: anygemm_replicated, anygemm_transport_auto, anygemm_transport_mpi, anygemm_transport_nccl
  use anygemm_mpi_operations
  implicit none
end module
