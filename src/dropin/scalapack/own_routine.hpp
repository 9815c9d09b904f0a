// The application's own p?gemm, and its handler of bad arguments.
#pragma once

#include "dropin/scalapack/arguments.hpp"

namespace anygemm::dropin::scalapack {

/// Ends the process if there is none.
void call_own_routine(anygemm_type type, const Arguments& x);

/// Reports what `first_bad` found, as PBLAS does. It returns only if the program has its own handler.
void reject(anygemm_type type, int context, int position);

}  // namespace anygemm::dropin::scalapack
