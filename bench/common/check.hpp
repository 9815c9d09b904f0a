// Holds results against a reference in long double, within the classical bound of a floating-point product.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "common/basics.hpp"
#include "common/parallel.hpp"

namespace bench {

using Wide = std::complex<long double>;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
/// A rounding in long double, as a share of one in double.
inline constexpr double kWideRounding =
    std::numeric_limits<long double>::epsilon() / std::numeric_limits<double>::epsilon();

/// A sum of products.
struct Exact {
  Wide value;
  long double magnitude = 0;  ///< The sum of the terms' absolute values.

  template <class T>
  static Exact of(T x) {
    return {Wide(x), std::abs(x)};
  }
  void operator+=(const Exact& other) {
    value += other.value;
    magnitude += other.magnitude;
  }
  Exact operator*(const Exact& other) const { return {value * other.value, magnitude * other.magnitude}; }
};

/// The outcome of any number of comparisons.
class Verdict {
 public:
  /// `computed` may be off by `bound` units of 2^-53 `exact.magnitude`. NaN never passes.
  void compare(Wide computed, const Exact& exact, double bound);
  void require(bool condition) { passed_ = passed_ && condition; }

  [[nodiscard]] bool passed() const { return passed_; }
  /// The worst error in those units, or "WRONG".
  [[nodiscard]] std::string text() const;

 private:
  double worst_ = 0;
  bool passed_ = true;
};

/// What an entry may be off by, in the units of `Verdict`, if each term meets `roundings` roundings here and in the
/// reference.
double error_bound(Index roundings, bool complex);

/// The right values of some entries of C: its corners, and others all over it.
class Samples {
 public:
  /// Many threads call `entry(row, col)` at once.
  Samples(Index rows, Index cols, double bound, const std::function<Exact(Index, Index)>& entry);

  template <class T>
  static Samples of(const Product<T>& x) {
    const auto entry = [&](Index row, Index col) {
      Exact sum;
      for (Index l = 0; l < x.a.cols(); ++l) sum += Exact::of(at(x.a, row, l)) * Exact::of(at(x.b, l, col));
      return sum;
    };
    return {x.c.rows(), x.c.cols(), error_bound(x.a.cols() + 2, std::is_same_v<T, Complex>), entry};
  }

  /// Leaves NaN in the sampled entries, so that the next result cannot pass on this one's.
  template <class T>
  void check_and_poison(const ag::View<T>& c, Verdict& verdict) const {
    for (const Sample& sample : samples_) verdict.compare(Wide(at(c, sample.row, sample.col)), sample.exact, bound_);
    for (const Sample& sample : samples_) at(c, sample.row, sample.col) = kNaN;
  }

 private:
  struct Sample {
    Index row;
    Index col;
    Exact exact = {};
  };

  std::vector<Sample> samples_;
  double bound_;
};

/// Fills C with NaN, so that an entry that is never written shows in `sum_of`.
template <class T>
void poison(const ag::View<T>& c) {
  parallel_for(c.cols(), [&](Index col) { std::fill_n(&at(c, 0, col), c.rows(), T(kNaN)); });
}

/// A term meets at most rows + cols roundings, all in long double.
template <class T>
Wide sum_of(const ag::View<T>& c) {
  std::vector<Wide> columns(c.cols());
  parallel_for(c.cols(), [&](Index col) {
    Wide sum;
    for (Index row = 0; row < c.rows(); ++row) sum += at(c, row, col);
    columns[col] = sum;
  });
  return std::accumulate(columns.begin(), columns.end(), Wide());
}

template <class T>
bool all_finite(const ag::View<T>& c) {
  return std::isfinite(std::abs(sum_of(c)));
}

}  // namespace bench
