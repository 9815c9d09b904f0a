// Strassen's scheme on residues, where it is exact and so changes no bit of the result.
//
// The sequence is Bodrato's (ISSAC 2010), in which both operands take the same sums. A halving pairs neighbouring
// lines, and neighbouring runs of k, so that all the terms of a sum lie close together in memory.
#pragma once

#include <cstdint>
#include <type_traits>

#include "residue/bits.hpp"

namespace anygemm::residue {

inline constexpr int kMaxHalvings = 2;

/// The planes that one plane becomes.
ANYGEMM_HOST_DEVICE constexpr int products_of(int halvings) {
  int products = 1;
  for (int i = 0; i < halvings; ++i) products *= 7;
  return products;
}

/// The product that an operand's factor belongs to. In each halving, B's last three are turned by one.
ANYGEMM_HOST_DEVICE constexpr int product_of_factor(int halvings, int factor, bool is_b) {
  int product = 0;
  for (int i = 0; i < halvings; ++i) {
    const int digit = factor / products_of(i) % 7;
    product += (digit < 4 ? digit : 4 + (digit - 3) % 3) * products_of(i);
  }
  return is_b ? product : factor;
}

/// Calls `visit` with the count as a constant.
template <class Visitor>
void visit_halvings(int halvings, const Visitor& visit) {
  static_assert(kMaxHalvings == 2);
  if (halvings == 0) return visit(std::integral_constant<int, 0>{});
  if (halvings == 1) return visit(std::integral_constant<int, 1>{});
  visit(std::integral_constant<int, 2>{});
}

/// A square of 2^Halvings x 2^Halvings words of four residues.
template <int Halvings>
struct Square {
  using Quarter = Square<Halvings - 1>;
  static constexpr int kHalf = 1 << (Halvings - 1);

  Quarter q11, q12, q21, q22;

  /// From `word_at(row, col)`.
  template <class Words>
  ANYGEMM_HOST_DEVICE static Square read(const Words& word_at, int row = 0, int col = 0) {
    return {Quarter::read(word_at, row, col), Quarter::read(word_at, row, col + kHalf),
            Quarter::read(word_at, row + kHalf, col), Quarter::read(word_at, row + kHalf, col + kHalf)};
  }
  /// Calls `put(row, col, word)` for each.
  template <class Put>
  ANYGEMM_HOST_DEVICE void write(const Put& put, int row = 0, int col = 0) const {
    q11.write(put, row, col);
    q12.write(put, row, col + kHalf);
    q21.write(put, row + kHalf, col);
    q22.write(put, row + kHalf, col + kHalf);
  }
};

/// Each residue has 16 bits here, so that sums have room.
template <>
struct Square<0> {
  std::uint32_t even, odd;

  ANYGEMM_HOST_DEVICE static Square of(std::uint32_t word) { return {word & 0x00ff00ffU, odd_bytes(word)}; }
  [[nodiscard]] ANYGEMM_HOST_DEVICE std::uint32_t word() const { return even + (odd << 8); }

  template <class Words>
  ANYGEMM_HOST_DEVICE static Square read(const Words& word_at, int row = 0, int col = 0) {
    return of(word_at(row, col));
  }
  template <class Put>
  ANYGEMM_HOST_DEVICE void write(const Put& put, int row = 0, int col = 0) const {
    put(row, col, word());
  }
};

/// The scheme for residues from 0 to `modulus` - 1.
class Strassen {
 public:
  ANYGEMM_HOST_DEVICE explicit Strassen(std::uint32_t modulus)
      : modulus_(modulus * 0x10001U), negated_((0x10000U - modulus) * 0x10001U) {}

  /// Calls `put(factor, word)` with each of an operand's factors. A's rows are lines, B's are along k.
  template <int Halvings, class Put>
  ANYGEMM_HOST_DEVICE void spread(const Square<Halvings>& x, const Put& put, int factor = 0) const {
    if constexpr (Halvings == 0) {
      put(factor, x.word());
    } else {
      const auto emit = [&](const Square<Halvings - 1>& y, int i) { spread(y, put, 7 * factor + i); };
      emit(sum<1>(x.q22, x.q12), 0);
      const auto second = sum<-1>(x.q22, x.q21);
      emit(second, 1);
      const auto third = sum<1>(second, x.q12);
      emit(third, 2);
      emit(x.q11, 3);
      emit(x.q12, 4);
      emit(sum<-1>(third, x.q11), 5);
      emit(x.q21, 6);
    }
  }

  /// The square of A B, from the words of its products.
  template <int Halvings>
  ANYGEMM_HOST_DEVICE Square<Halvings> gather(const std::uint32_t* products) const {
    if constexpr (Halvings == 0) {
      return Square<0>::of(*products);
    } else {
      const auto product = [&](int i) { return gather<Halvings - 1>(products + i * products_of(Halvings - 1)); };
      const auto fifth = product(4);
      const auto q11 = sum<1>(product(3), fifth);
      const auto shared = sum<1>(product(2), fifth);
      const auto lower = sum<-1>(product(0), shared);
      const auto second = product(1);
      return {q11, sum<-1>(sum<-1>(shared, second), product(5)), sum<-1>(lower, product(6)), sum<1>(second, lower)};
    }
  }

 private:
  template <int Sign, int Halvings>
  [[nodiscard]] ANYGEMM_HOST_DEVICE Square<Halvings> sum(const Square<Halvings>& x, const Square<Halvings>& y) const {
    if constexpr (Halvings == 0) {
      const auto pair = [&](std::uint32_t u, std::uint32_t v) {
        return least_with_sum(Sign > 0 ? u + v : u - v + modulus_, negated_);
      };
      return {pair(x.even, y.even), pair(x.odd, y.odd)};
    } else {
      return {sum<Sign>(x.q11, y.q11), sum<Sign>(x.q12, y.q12), sum<Sign>(x.q21, y.q21), sum<Sign>(x.q22, y.q22)};
    }
  }

  std::uint32_t modulus_;  ///< Both in each half of the word.
  std::uint32_t negated_;
};

}  // namespace anygemm::residue
