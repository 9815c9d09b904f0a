// MPI's start and end for distributed.f90, so that it needs no MPI that was built with this Fortran compiler.
#include <mpi.h>
#include <stddef.h>

/// Returns the Fortran handle of MPI_COMM_WORLD.
// NOLINTNEXTLINE(misc-use-internal-linkage)
int start_world(int* rank) {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  return MPI_Comm_c2f(MPI_COMM_WORLD);
}

// NOLINTNEXTLINE(misc-use-internal-linkage)
void end_world(void) { MPI_Finalize(); }
