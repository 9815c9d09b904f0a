// Products of small non-zero integers, whose results are exact in any order of summation and owe nothing to a BLAS.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "check/findings.hpp"

namespace anygemm::cli {

/// The bytes of an allocation, and the matrix within them. What lies around that is a guard.
struct Image {
  std::vector<std::byte> bytes;
  Matrix matrix;
  Index offset = 0;  ///< In bytes.

  [[nodiscard]] Matrix at(void* allocation) const {
    Matrix placed = matrix;
    placed.data = static_cast<std::byte*>(allocation) + offset;
    return placed;
  }

  /// Notes in the tally of one call how `found` differs.
  void compare(const std::byte* found, Tally& call) const;
};

/// `result = alpha a b + beta c`
struct Instance {
  double alpha = 1;
  double beta = 0;
  Image a;
  Image b;
  Image c;
  Image result;
};

/// Each instance draws its rows of A and columns of B from a few whose products are known, scales them, and flips
/// signs along k. So it differs from those before it, which stale memory would hold, and costs no more than writing it.
class ExactProduct {
 public:
  /// So many rounds in a row have both values of beta, each with and without gaps in C.
  static constexpr int kVariants = 4;

  /// The longest k whose sums are exact.
  static Index longest_k(Type type);

  ExactProduct(const BenchCase& product, std::mt19937_64& random);

  /// Rounds take turns between beta = 0 with a C of NaN and beta = 2, and between a dense C and one with gaps.
  void draw(int round, std::mt19937_64& random, Instance& instance) const;

 private:
  template <class Real>
  void draw_as(std::mt19937_64& random, Instance& instance) const;

  BenchCase product_;
  Index parts_;
  Index rows_;
  Index cols_;
  std::vector<std::int8_t> a_;  ///< [row][k][part]
  std::vector<std::int8_t> b_;  ///< [col][k][part]
  std::vector<Index> sums_;     ///< [col][row][part]
};

}  // namespace anygemm::cli
