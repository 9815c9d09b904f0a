// A call that a drop-in has taken from the application, in the terms of the C interface.
#pragma once

#include <cstdint>

#include "anygemm/anygemm.h"
#include "core/types.hpp"

namespace anygemm::dropin {

enum class Routine : std::uint8_t { gemm, gemmt, syrk, herk, trsm };

inline Type type_of(anygemm_type type) { return static_cast<Type>(type - ANYGEMM_FLOAT32); }

/// The number at `address`, of one of the BLAS's types; if `real`, it has the type of a part.
inline anygemm_scalar scalar_at(const void* address, anygemm_type type, bool real = false) {
  const auto part = [&](int i) -> double {
    return is_single(type_of(type)) ? static_cast<const float*>(address)[i] : static_cast<const double*>(address)[i];
  };
  return {part(0), is_complex(type_of(type)) && !real ? part(1) : 0};
}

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

  [[nodiscard]] Type type() const { return type_of(c.type); }
  /// The k of a product, or the order of trsm's triangle.
  [[nodiscard]] std::int64_t depth() const { return a.op == ANYGEMM_NO_TRANS ? a.cols : a.rows; }
  [[nodiscard]] bool reads_c() const { return routine == Routine::trsm || beta.re != 0 || beta.im != 0; }
  [[nodiscard]] bool reads_inputs() const { return alpha.re != 0 || alpha.im != 0; }
  /// In real multiply-adds, as if no triangle halved them.
  [[nodiscard]] double volume() const {
    return static_cast<double>(c.rows) * static_cast<double>(c.cols) * static_cast<double>(depth()) *
           (is_complex(type()) ? 4 : 1);
  }
};

}  // namespace anygemm::dropin
