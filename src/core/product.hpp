#pragma once

#include <complex>
#include <string>

#include "anygemm/matrix.hpp"
#include "anygemm/operand.hpp"
#include "core/arithmetic.hpp"

namespace anygemm {

using Scalar = std::complex<double>;

template <class T>
T scalar_as(Scalar x) {
  return make_scalar<T>(x.real(), x.imag());
}

/// The sizes of a product or of a block of it; also a block's origin.
struct Extent {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 0;

  bool operator==(const Extent&) const = default;
};

/// `c = alpha a b + beta c`, valid and in normal form: C is column-major and not conjugated, real operands are not
/// conjugated, alpha and beta are exact in C's type, and a product with alpha = 0 has k = 0.
/// A or B has C's batch, or a batch of 1 and a stride of 0.
struct Product {
  Scalar alpha;
  Matrix a;
  Matrix b;
  Scalar beta;
  Matrix c;
  const Generator* a_generator = nullptr;  ///< Set for an operand that has no data.
  const Generator* b_generator = nullptr;

  [[nodiscard]] Extent size() const { return {c.rows, c.cols, a.cols, c.batch}; }

  /// The share of one block. Blocks past the first along k add to C.
  [[nodiscard]] Product block(const Extent& at, const Extent& size) const {
    return {alpha,
            a.members(at.batch, size.batch).block(at.m, at.k, size.m, size.k),
            b.members(at.batch, size.batch).block(at.k, at.n, size.k, size.n),
            at.k == 0 ? beta : 1.0,
            c.members(at.batch, size.batch).block(at.m, at.n, size.m, size.n),
            a_generator,
            b_generator};
  }
};

/// Checks a caller's arguments and folds them into normal form. Throws `Error` with the cause.
Product make_product(Scalar alpha, const Operand& left, const Operand& right, Scalar beta, const Matrix& c);

/// The same without the checks for null pointers and overlap.
Product make_shaped_product(Scalar alpha, const Operand& left, const Operand& right, Scalar beta, const Matrix& c);

/// The types and shapes as the caller gave them, for error messages.
std::string describe_operands(const Matrix& a, const Matrix& b, const Matrix& c);

}  // namespace anygemm
