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
  double share = 1;  ///< This process's part of the work, where the ranks of a grid make the call together.

  /// The k of a product, or the order of trsm's triangle.
  [[nodiscard]] std::int64_t depth() const { return a.op == ANYGEMM_NO_TRANS ? a.cols : a.rows; }
  [[nodiscard]] bool reads_c() const { return routine == Routine::trsm || beta.re != 0 || beta.im != 0; }
  /// In real multiply-adds, as if no triangle halved them.
  [[nodiscard]] double volume() const {
    return static_cast<double>(c.rows) * static_cast<double>(c.cols) * static_cast<double>(depth()) *
           (c.type >= ANYGEMM_COMPLEX64 ? 4 : 1);
  }
};

}  // namespace anygemm::dropin
