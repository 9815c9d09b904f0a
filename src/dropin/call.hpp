// A call that a drop-in has taken from the application, in the terms of the C interface.
#pragma once

#include <cstdint>

#include "anygemm/anygemm.h"

namespace anygemm::dropin {

enum class Routine : std::uint8_t { gemm, gemmt, syrk, herk, trsm };

/// `c` is always the result: for trsm it is what the BLAS calls B. Only gemm and gemmt have a `b`.
struct Call {
  Routine routine = Routine::gemm;
  anygemm_scalar alpha = {};
  anygemm_scalar beta = {};
  anygemm_matrix a = {};
  anygemm_matrix b = {};
  anygemm_matrix c = {};
  anygemm_triangle triangle = ANYGEMM_LOWER;
  anygemm_side side = ANYGEMM_LEFT;
  anygemm_diagonal diagonal = ANYGEMM_NON_UNIT;
};

}  // namespace anygemm::dropin
