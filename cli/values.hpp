// The words and numbers that flags take. A bad one is a usage `Failure` that shows good ones.
#pragma once

#include <string>
#include <string_view>

#include "anygemm/matrix.hpp"
#include "core/product.hpp"

namespace anygemm::cli {

/// As in the BLAS: N leaves an operand alone, T transposes it, C also conjugates it.
struct Transpositions {
  char a = 'N';
  char b = 'N';

  [[nodiscard]] std::string letters() const { return {a, b}; }
};

constexpr Matrix transposed(char letter, const Matrix& x) {
  if (letter == 'N') return x;
  return letter == 'T' ? x.t() : x.t().conj();
}

Transpositions parse_transpositions(std::string_view text);

/// "n" or "m x n x k", with a batch of 1.
Extent parse_shape(std::string_view text);
/// Throws unless the operands of `size`, whose members are at least 1, could be counted in bytes.
void check_size(const Extent& size);
std::string format_shape(const Extent& size);

/// A type that A and B can have.
Type parse_type(std::string_view text);

/// A real or complex number as Python, Fortran, Julia or MATLAB spell it. `flag` names it in the error.
Scalar parse_scalar(std::string_view text, std::string_view flag);

}  // namespace anygemm::cli
