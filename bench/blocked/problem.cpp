#include "blocked/problem.hpp"

#include "common/parallel.hpp"

namespace bench::blocked {

Problem make_problem(const Sizes& sizes) {
  int seed = 0;
  return {sizes, [&](Index doubles) { return HostArray(doubles, ++seed); }};
}

Reference::Reference(const Step& step) : step_(step), contracted_(kWidth * step.b.cols()) {
  parallel_for(step.b.cols(), [&](Index col) {
    for (Index p = 0; p < kWidth; ++p) {
      long double value = 0;
      long double magnitude = 0;
      for (Index j = 0; j < step.v.rows(); ++j) {
        const long double term = static_cast<long double>(at(step.v, j, 0)) * at(step.b, p + j * kWidth, col);
        value += term;
        magnitude += std::abs(term);
      }
      contracted_[p + col * kWidth] = {value, magnitude};
    }
  });
}

double Reference::check(const ag::View<double>& c, Verdict& verdict) const {
  // One rounding more than a stored product has, for forming A.
  const double bound = error_bound(step_.b.rows() + 3, false);

  Exact exact_sum;
  for (Index p = 0; p < kWidth; ++p) {
    Exact of_p;
    Exact of_w;
    for (Index row = 0; row < c.rows(); ++row) of_p += Exact::of(at(step_.p, row, p));
    for (Index col = 0; col < c.cols(); ++col) of_w += contracted_[p + col * kWidth];
    exact_sum += of_p * of_w;
  }
  const Wide sum = sum_of(c);
  verdict.compare(sum, exact_sum, bound + 2 * kWideRounding * (c.rows() + c.cols()));

  const auto entry = [&](Index row, Index col) {
    Exact exact;
    for (Index p = 0; p < kWidth; ++p) exact += Exact::of(at(step_.p, row, p)) * contracted_[p + col * kWidth];
    return exact;
  };
  Samples(c.rows(), c.cols(), bound, entry).check_and_poison(c, verdict);
  return static_cast<double>(sum.real());
}

}  // namespace bench::blocked
