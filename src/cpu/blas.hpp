// The system's BLAS, through its Fortran names and 32-bit integers.
#pragma once

#include "core/product.hpp"

namespace anygemm::cpu {

/// Whether the BLAS can take `x` as it lies: its type, alignment, conjugation and sizes.
bool blas_accepts(const Matrix& x);

/// One member of a batch, with all three matrices accepted.
void blas_gemm(const Product& product);

}  // namespace anygemm::cpu
