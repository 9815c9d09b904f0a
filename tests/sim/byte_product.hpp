#pragma once

#include "residue/kernels.hpp"

namespace anygemm::sim {

/// `Kernels::multiply` on planes that the host can reach.
void multiply_bytes(const residue::ByteProduct& product);

}  // namespace anygemm::sim
