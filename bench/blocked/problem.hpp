// C = A B with A(i, p + 5 j) = P(i, p) v(j). P changes in an outer loop and B in an inner one.
#pragma once

#include <algorithm>
#include <vector>

#include "common/basics.hpp"
#include "common/check.hpp"
#include "common/host_array.hpp"

namespace bench::blocked {

inline constexpr Index kWidth = 5;         ///< The columns of P.
inline constexpr Index kPlainRows = 1000;  ///< The rows of A that the plain variants build at a time.

struct Sizes {
  Index m = 50000;
  Index n = 2000;
  Index length = 0;  ///< Of v.
  Index outer = 10;
  Index inner = 5;

  [[nodiscard]] Index k() const { return kWidth * length; }
  [[nodiscard]] Index steps() const { return outer * inner; }
};

/// The matrices of one step.
struct Step {
  ag::View<double> p;
  ag::View<double> v;
  ag::View<double> b;
  ag::View<double> c;

  /// The part of the step that makes `count` rows of C from `first` on.
  [[nodiscard]] Step rows(Index first, Index count) const {
    return {p.block(first, 0, count, kWidth), v, b, c.block(first, 0, count, c.cols())};
  }
};

/// The matrices of all steps, in host or device memory. Each P and each B is a window on a wider matrix, so that
/// changing them costs no variant anything.
template <class Array>
class Arrays {
 public:
  /// `make(doubles)` returns an array.
  template <class Make>
  Arrays(const Sizes& sizes, const Make& make)
      : sizes_(sizes),
        p_(make(sizes.m * p_cols())),
        v_(make(sizes.length)),
        b_(make(sizes.k() * b_cols())),
        c_(make(sizes.m * sizes.n)) {}

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }

  /// With every P and every B.
  [[nodiscard]] Step whole() const {
    return {p_.view(sizes_.m, p_cols()), v_.view(sizes_.length, 1), b_.view(sizes_.k(), b_cols()),
            c_.view(sizes_.m, sizes_.n)};
  }

  [[nodiscard]] Step step(Index number) const {
    const Step all = whole();
    return {all.p.block(0, number / sizes_.inner * kWidth, sizes_.m, kWidth), all.v,
            all.b.block(0, number % sizes_.inner, sizes_.k(), sizes_.n), all.c};
  }

 private:
  [[nodiscard]] Index p_cols() const { return kWidth * sizes_.outer; }
  [[nodiscard]] Index b_cols() const { return sizes_.n + sizes_.inner - 1; }

  Sizes sizes_;
  Array p_;
  Array v_;
  Array b_;
  Array c_;
};

using Problem = Arrays<HostArray>;

Problem make_problem(const Sizes& sizes);

/// The plain way: for each block of rows, `build(rows, panel)` makes its part of A and `multiply(product)` its C.
template <class Array, class Build, class Multiply>
void multiply_by_blocks(const Step& step, const Array& scratch, const Build& build, const Multiply& multiply) {
  for (Index first = 0; first < step.c.rows(); first += kPlainRows) {
    const Step part = step.rows(first, std::min(kPlainRows, step.c.rows() - first));
    const ag::View<double> a = scratch.view(part.c.rows(), step.b.rows());
    build(part, ag::Panel<double>{.data = a.data(), .rows = a.rows(), .cols = a.cols(), .ld = a.ld()});
    multiply(Product<double>{a, part.b, part.c});
  }
}

/// What every variant must get in one step.
class Reference {
 public:
  explicit Reference(const Step& step);

  /// Checks the sum and sampled entries of `c`, which is C or its first rows, and returns the sum.
  double check(const ag::View<double>& c, Verdict& verdict) const;

 private:
  Step step_;
  std::vector<Exact> contracted_;  ///< W(p, col), the sum over j of v(j) B(p + 5 j, col), so that C = P W.
};

}  // namespace bench::blocked
