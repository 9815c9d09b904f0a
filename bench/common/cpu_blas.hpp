// The system's BLAS, called directly.
#pragma once

#include "common/basics.hpp"

namespace bench {

void blas_gemm(const Product<double>& x);
void blas_gemm(const Product<Complex>& x);

}  // namespace bench
