#include "conformance/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/types.hpp"
#include "support/parallel.hpp"

namespace anygemm::test {
namespace {

using Wide = long double;
using WideComplex = std::complex<Wide>;
static_assert(std::numeric_limits<Wide>::digits >= 64 && std::numeric_limits<Wide>::max_exponent >= 16384);

/// The parts stay doubles, which load several times faster than wide numbers.
template <class Real>
struct Factor {
  double re;
  double im;
  Real modulus;
};

struct Dot {
  Wide re = 0;
  Wide im = 0;
  Wide magnitude = 0;
};

/// The rows of A, or the columns of B, one after the other.
template <class Real>
std::vector<Factor<Real>> gather(const Matrix& x, bool rows, const std::vector<Index>& chosen) {
  const Index depth = rows ? x.cols : x.rows;
  std::vector<Factor<Real>> factors(chosen.size() * depth);
  parallel_for(std::ssize(chosen), 10 * depth, [&](Index i) {
    for (Index l = 0; l < depth; ++l) {
      const Scalar value = rows ? entry_of(x, chosen[i], l) : entry_of(x, l, chosen[i]);
      const Real re = value.real();
      const Real im = value.imag();
      factors[i * depth + l] = {value.real(), value.imag(), std::sqrt(re * re + im * im)};
    }
  });
  return factors;
}

/// Summing in runs keeps the error below a tenth of a double's u |x| . |y| up to a depth of 4096, even for equal terms.
template <class Real>
Dot dot(const Factor<Real>* x, const Factor<Real>* y, Index depth, bool complex) {
  constexpr Index kRun = 64;
  Dot sum;
  for (Index first = 0; first < depth; first += kRun) {
    Real re = 0;
    Real im = 0;
    Real magnitude = 0;
    for (Index l = first, end = std::min(first + kRun, depth); l < end; ++l) {
      const Real x_re = x[l].re;
      const Real term = x_re * y[l].re;
      if (complex) {
        const Real x_im = x[l].im;
        re += term - x_im * y[l].im;
        im += x_re * y[l].im + x_im * y[l].re;
        magnitude += x[l].modulus * y[l].modulus;
      } else {
        re += term;
        magnitude += std::fabs(term);
      }
    }
    sum = {sum.re + re, sum.im + im, sum.magnitude + magnitude};
  }
  return sum;
}

/// The sampled entries of A B, column by column. `Real` must be far wider than the operands, in digits and in range.
template <class Real>
std::vector<Dot> sampled_dots(const Trial& trial) {
  const Product& input = trial.input();
  const Index rows = std::ssize(trial.rows());
  const Index k = input.size().k;
  const auto a = gather<Real>(input.a, true, trial.rows());
  const auto b = gather<Real>(input.b, false, trial.cols());
  std::vector<Dot> dots(rows * trial.cols().size());
  parallel_for(std::ssize(dots), k, [&](Index i) {
    dots[i] = dot(a.data() + i % rows * k, b.data() + i / rows * k, k, is_complex(input.c.type));
  });
  return dots;
}

bool is_finite(Scalar x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

}  // namespace

Reference::Reference(const Trial& trial)
    : is_complex_(is_complex(trial.input().c.type)), is_single_(is_single(trial.input().c.type)) {
  const Product& input = trial.input();
  // Each part of a complex entry is a real sum of 2k terms.
  bound_ = static_cast<double>(input.size().k + 2) * (is_complex_ ? 2 * std::numbers::sqrt2 : 1);
  underflow_ = (is_single_ ? 0x1p-149L : 0x1p-1074L) * std::max(1.0, std::abs(input.alpha));

  const std::size_t rows = trial.rows().size();
  for (const auto& [re, im, magnitude] : is_single_ ? sampled_dots<double>(trial) : sampled_dots<Wide>(trial)) {
    const std::size_t i = entries_.size();
    Entry entry{trial.rows()[i % rows], trial.cols()[i / rows], {}, magnitude * std::abs(input.alpha)};
    entry.value = is_complex_ ? WideComplex(input.alpha) * WideComplex(re, im) : WideComplex(input.alpha.real() * re);
    if (input.beta != 0.0) {
      const WideComplex old = WideComplex(input.beta) * WideComplex(entry_of(input.c, entry.row, entry.col));
      entry.value += old;
      entry.magnitude += std::abs(old);
    }
    entries_.push_back(entry);
  }
}

Grade Reference::grade(const Outcome& outcome) const {
  Grade grade;
  Index finite = 0;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    const Scalar got = outcome.entries.at(i);
    const Scalar wanted = is_single_ ? Scalar(std::complex<float>(entry.value)) : Scalar(entry.value);
    bool kept = false;
    if (is_finite(wanted)) {
      const Wide unit = (is_single_ ? 0x1p-24L : 0x1p-53L) * entry.magnitude + underflow_;
      const auto error = static_cast<double>(std::abs(WideComplex(got) - entry.value) / unit);
      kept = entry.magnitude == 0 ? got == 0.0 : error <= bound_;
      grade.rms_error += error * error;
      grade.max_error = std::max(grade.max_error, error);
      ++finite;
    } else {
      // Libraries differ in which part of a complex entry turns into NaN.
      kept = is_complex_ ? !is_finite(got) : got == wanted || (std::isnan(got.real()) && std::isnan(wanted.real()));
    }
    if (!kept && grade.broken_promise.empty()) {
      grade.broken_promise = fmt::format("C({}, {}) is {}{:+}i, not {}{:+}i", entry.row, entry.col, got.real(),
                                         got.imag(), wanted.real(), wanted.imag());
    }
  }
  grade.rms_error = std::sqrt(grade.rms_error / static_cast<double>(std::max<Index>(finite, 1)));
  return grade;
}

}  // namespace anygemm::test
