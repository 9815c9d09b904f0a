// Sending a call to the engine, or on to the application's own ScaLAPACK. All ranks of a grid go the same way.
#pragma once

#include "dropin/scalapack/arguments.hpp"

namespace anygemm::dropin::scalapack {

void dispatch(anygemm_type type, const Arguments& arguments) noexcept;

}  // namespace anygemm::dropin::scalapack
