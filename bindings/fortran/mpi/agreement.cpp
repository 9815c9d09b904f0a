// The errors that the module finds in Fortran's arrays, which the C interface never sees, must reach all ranks too.
#include <exception>

#include "api/c/status.hpp"
#include "mpi/c_grid.hpp"
#include "mpi/team.hpp"

/// Collective. Returns the first failure of any rank, with its message.
// NOLINTNEXTLINE(misc-use-internal-linkage): grids.f90 declares it.
extern "C" anygemm_status anygemm_fortran_agree(const anygemm_grid* grid, anygemm_status status, const char* message) {
  using namespace anygemm;
  return c_api::guarded([&] {
    grid->grid.team().agree(
        status == ANYGEMM_SUCCESS ? nullptr : std::make_exception_ptr(Error(static_cast<Status>(status), message)));
  });
}
