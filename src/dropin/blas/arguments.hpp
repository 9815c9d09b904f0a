// From the arguments of the Fortran and the C interface to a `Call`, with the checks of the reference BLAS.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "dropin/blas/symbol.hpp"
#include "dropin/call.hpp"

namespace anygemm::dropin::blas {

/// What Fortran's sizes point to: 32 or 64 bits, as the application's BLAS has them.
struct Integer;

/// A 32-bit value takes a whole register or stack slot, whose upper half is then undefined.
inline std::int64_t value_of(std::int64_t size, bool wide) { return wide ? size : static_cast<std::int32_t>(size); }
inline std::int64_t value_of(const Integer* size, bool wide) {
  return wide ? *reinterpret_cast<const std::int64_t*>(size) : *reinterpret_cast<const std::int32_t*>(size);
}

/// Reads arguments in their order, and remembers the first bad one. Fortran passes letters and addresses, CBLAS
/// enumerators and values.
class Reader {
 public:
  explicit Reader(const Symbol::Binding& binding) : type_(binding.type), wide_(binding.wide) {}

  /// Counting from 1; 0 if all are good.
  [[nodiscard]] int first_bad() const { return first_bad_; }

  void layout(int value) { layout_ = choice(value, ANYGEMM_ROW_MAJOR, "RC"); }
  anygemm_triangle triangle(auto flag) { return choice(flag, ANYGEMM_UPPER, "UL"); }
  anygemm_diagonal diagonal(auto flag) { return choice(flag, ANYGEMM_NON_UNIT, "NU"); }
  anygemm_side side(auto flag) { return choice(flag, ANYGEMM_LEFT, "LR"); }
  /// Complex syrk and herk each lack one.
  anygemm_op op(auto flag, anygemm_op not_for_complex = 0) {
    const anygemm_op op = choice(flag, ANYGEMM_NO_TRANS, "NTC");
    require(!is_complex(type_of(type_)) || op != not_for_complex);
    return op;
  }

  std::int64_t size(auto argument) {
    const std::int64_t size = integer(argument);
    require(size >= 0);
    return size;
  }

  /// Scalars cannot be bad. They are read out of turn, so that a `Call` is built in place and never copied.
  static anygemm_scalar scalar(double value, bool /*real*/ = true) { return {value, 0}; }
  [[nodiscard]] anygemm_scalar scalar(const void* address, bool real = false) const {
    return scalar_at(address, type_, real);
  }
  Reader& past_scalar() {
    ++position_;
    return *this;
  }

  /// An array and its leading dimension, for a matrix that is `rows` x `cols` after its op.
  anygemm_matrix matrix(const void* data, auto leading, std::int64_t rows, std::int64_t cols,
                        anygemm_op op = ANYGEMM_NO_TRANS) {
    if (op != ANYGEMM_NO_TRANS) std::swap(rows, cols);
    ++position_;
    const std::int64_t ld = integer(leading);
    require(ld >= std::max<std::int64_t>(layout_ == ANYGEMM_COL_MAJOR ? rows : cols, 1));
    // With a field left out, GCC clears the struct by stores that straddle fields, and reading those stalls.
    return {data, type_, layout_, op, rows, cols, ld, 0, 0, nullptr};
  }

 private:
  void require(bool good) {
    if (!good && first_bad_ == 0) [[unlikely]]
      first_bad_ = position_;
  }

  /// The enumerators from `first` on stand for `letters`.
  template <int kEnd>
  int choice(int value, int first, const char (& /*letters*/)[kEnd]) {
    ++position_;
    require(value >= first && value < first + kEnd - 1);
    return value;
  }
  template <int kEnd>
  int choice(const char* letter, int first, const char (&letters)[kEnd]) {
    constexpr char kCaseBit = 'a' - 'A';
    int index = 0;
    while (index < kEnd - 1 && letters[index] != (*letter & ~kCaseBit)) ++index;
    return choice(first + index, first, letters);
  }

  std::int64_t integer(auto argument) {
    ++position_;
    return value_of(argument, wide_);
  }

  anygemm_type type_;
  bool wide_;
  anygemm_layout layout_ = ANYGEMM_COL_MAJOR;
  int position_ = 0;
  int first_bad_ = 0;
};

// The routines. Their arguments are in the same order in both interfaces.

struct Gemm {
  static Call read(Reader& in, auto trans_a, auto trans_b, auto rows, auto cols, auto depth, auto... operands) {
    const anygemm_op op_a = in.op(trans_a);
    const anygemm_op op_b = in.op(trans_b);
    const std::int64_t m = in.size(rows);
    const std::int64_t n = in.size(cols);
    return product(in, Routine::gemm, ANYGEMM_LOWER, op_a, op_b, m, n, in.size(depth), operands...);
  }

  static Call product(Reader& in, Routine routine, anygemm_triangle triangle, anygemm_op op_a, anygemm_op op_b,
                      std::int64_t m, std::int64_t n, std::int64_t k, auto alpha, const void* a, auto lda,
                      const void* b, auto ldb, auto beta, const void* c, auto ldc) {
    return {routine,
            in.scalar(alpha),
            in.scalar(beta),
            in.past_scalar().matrix(a, lda, m, k, op_a),
            in.matrix(b, ldb, k, n, op_b),
            in.past_scalar().matrix(c, ldc, m, n),
            triangle};
  }
};

struct Gemmt {
  static Call read(Reader& in, auto uplo, auto trans_a, auto trans_b, auto order, auto depth, auto... operands) {
    const anygemm_triangle triangle = in.triangle(uplo);
    const anygemm_op op_a = in.op(trans_a);
    const anygemm_op op_b = in.op(trans_b);
    const std::int64_t n = in.size(order);
    return Gemm::product(in, Routine::gemmt, triangle, op_a, op_b, n, n, in.size(depth), operands...);
  }
};

template <Routine kRoutine>
struct RankUpdate {
  static Call read(Reader& in, auto uplo, auto trans, auto order, auto depth, auto alpha, const void* a, auto lda,
                   auto beta, const void* c, auto ldc) {
    constexpr bool kHermitian = kRoutine == Routine::herk;
    const anygemm_triangle triangle = in.triangle(uplo);
    const anygemm_op op = in.op(trans, kHermitian ? ANYGEMM_TRANS : ANYGEMM_CONJ_TRANS);
    const std::int64_t n = in.size(order);
    const std::int64_t k = in.size(depth);
    return {kRoutine,
            in.scalar(alpha, kHermitian),
            in.scalar(beta, kHermitian),
            in.past_scalar().matrix(a, lda, n, k, op),
            {},
            in.past_scalar().matrix(c, ldc, n, n),
            triangle};
  }
};
using Syrk = RankUpdate<Routine::syrk>;
using Herk = RankUpdate<Routine::herk>;

struct Trsm {
  static Call read(Reader& in, auto which_side, auto uplo, auto trans, auto diag, auto rows, auto cols, auto alpha,
                   const void* a, auto lda, const void* b, auto ldb) {
    const anygemm_side side = in.side(which_side);
    const anygemm_triangle triangle = in.triangle(uplo);
    const anygemm_op op = in.op(trans);
    const anygemm_diagonal diagonal = in.diagonal(diag);
    const std::int64_t m = in.size(rows);
    const std::int64_t n = in.size(cols);
    const std::int64_t order = side == ANYGEMM_LEFT ? m : n;
    return {Routine::trsm,
            in.scalar(alpha),
            {},
            in.past_scalar().matrix(a, lda, order, order, op),
            {},
            in.matrix(b, ldb, m, n),
            triangle,
            side,
            diagonal};
  }
};

}  // namespace anygemm::dropin::blas
