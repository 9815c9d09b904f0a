// The libraries that this one calls without linking them. Each is looked up on first use.
#pragma once

#include <string>

#include "anygemm/anygemm_mpi.h"

namespace anygemm::dropin::scalapack {

/// The application's BLACS, and the MPI under it.
struct Blacs {
  /// Why no call can be taken, which is the same on all ranks. Unless it is null, nothing else may be used.
  const char* obstacle = nullptr;

  void (*gridinfo)(int context, int* rows, int* cols, int* row, int* col) = nullptr;
  void (*get)(int context, int what, int* value) = nullptr;
  MPI_Comm (*communicator_of)(int system_handle) = nullptr;
  void (*largest)(int context, const char* scope, const char* topology, int rows, int cols, int* values, int ld,
                  int* found_in_row, int* found_in_col, int found_ld, int to_row, int to_col) = nullptr;
  /// The handler of bad arguments, which a program may replace. Not every ScaLAPACK exports one.
  void (*reject)(int context, const char* routine, int info) = nullptr;

  decltype(&MPI_Comm_create_keyval) create_keyval = nullptr;
  decltype(&MPI_Comm_get_attr) get_attr = nullptr;
  decltype(&MPI_Comm_set_attr) set_attr = nullptr;
  decltype(&MPI_Comm_split) split = nullptr;
  decltype(&MPI_Comm_free) free = nullptr;
};

const Blacs& blacs();

/// libanygemm_mpi.so. It brings its MPI along, so it may be asked for only if `blacs()` has no obstacle.
struct Engine {
  std::string error;  ///< Unless it is empty, nothing else may be used.
  decltype(&anygemm_error_message) error_message = nullptr;
  decltype(&anygemm_grid_create) grid_create = nullptr;
  decltype(&anygemm_grid_destroy) grid_destroy = nullptr;
  decltype(&anygemm_pgemm) pgemm = nullptr;
};

const Engine& engine();

}  // namespace anygemm::dropin::scalapack
