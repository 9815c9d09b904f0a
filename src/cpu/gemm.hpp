#pragma once

#include "core/product.hpp"

namespace anygemm::cpu {

/// Any product in normal form with sizes of at least 1, through the system's BLAS and on its threads. Operands that the
/// BLAS cannot take are widened for it, a block at a time.
void gemm(const Product& product);

}  // namespace anygemm::cpu
