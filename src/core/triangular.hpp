// The level-3 problems on triangles, valid and in normal form.
#pragma once

#include "anygemm/level3.hpp"
#include "core/product.hpp"

namespace anygemm {

/// How B follows from A, if it does.
enum class Symmetry { none, symmetric, hermitian };

/// One triangle of a square product.
struct Update {
  Product product;
  bool lower = true;
  Symmetry symmetry = Symmetry::none;  ///< Hermitian only for complex types.

  [[nodiscard]] Index order() const { return product.c.rows; }
  [[nodiscard]] Index depth() const { return product.a.cols; }

  /// The share of a block on the diagonal and a range of k. Ranges past the first add to C.
  [[nodiscard]] Update block(Index first, Index size, Index k_first, Index k_size) const {
    return {product.block({first, first, k_first, 0}, {size, size, k_size, 1}), lower, symmetry};
  }
  /// Whether a BLAS has a routine for it. It conjugates only what it transposes, and never in syrk.
  [[nodiscard]] bool is_rank_update() const {
    return symmetry != Symmetry::none &&
           product.a.conjugated == (symmetry == Symmetry::hermitian && product.a.row_major);
  }
};

/// B is column-major and not conjugated, a real A is not conjugated, and alpha is exact in their type.
struct Solve {
  Side side = Side::left;
  Scalar alpha;
  AnyTriangle a;
  Matrix b;

  [[nodiscard]] Index order() const { return a.matrix.rows; }
  /// How many independent systems B holds.
  [[nodiscard]] Index systems() const { return side == Side::left ? b.cols : b.rows; }
  /// Whether the first unknowns are found first.
  [[nodiscard]] bool forward() const { return a.lower == (side == Side::left); }

  /// The systems of a block on the diagonal.
  [[nodiscard]] Solve block(Index first, Index size) const {
    return {side,
            alpha,
            {a.matrix.block(first, first, size, size), a.lower, a.unit_diagonal},
            side == Side::left ? b.block(first, 0, size, b.cols) : b.block(0, first, b.rows, size)};
  }
  [[nodiscard]] Solve some_systems(Index first, Index count) const {
    return {side, alpha, a, side == Side::left ? b.block(0, first, b.rows, count) : b.block(first, 0, count, b.cols)};
  }
};

/// These check a caller's arguments and fold them into normal form. They throw `Error` with the cause.
Update make_update(Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta, const AnyTriangle& c,
                   Symmetry symmetry);
Solve make_solve(Side side, Scalar alpha, const AnyTriangle& a, const Matrix& b);

/// The rows `first` to `first + count` of column `col` that belong to a triangle.
struct Run {
  Index first = 0;
  Index count = 0;
};
ANYGEMM_HOST_DEVICE constexpr Run run_in(const AnyTriangle& x, Index col) {
  const Index diagonal = x.unit_diagonal ? 0 : 1;
  return x.lower ? Run{col + 1 - diagonal, x.matrix.rows - col - 1 + diagonal} : Run{0, col + diagonal};
}

}  // namespace anygemm
