#include "common/check.hpp"

#include <fmt/core.h>

#include <numbers>
#include <random>

namespace bench {

void Verdict::compare(Wide computed, const Exact& exact, double bound) {
  const auto error = static_cast<double>(std::abs(computed - exact.value) / (0x1p-53 * exact.magnitude));
  require(error <= bound);
  worst_ = std::max(worst_, error);
}

std::string Verdict::text() const { return passed_ ? fmt::format("{:.2f}", worst_) : "WRONG"; }

double error_bound(Index roundings, bool complex) {
  return roundings * (1 + kWideRounding) * (complex ? std::numbers::sqrt2 : 1);
}

Samples::Samples(Index rows, Index cols, double bound, const std::function<Exact(Index, Index)>& entry)
    : samples_{{0, 0}, {rows - 1, 0}, {0, cols - 1}, {rows - 1, cols - 1}}, bound_(bound) {
  constexpr Index kCount = 512;
  std::mt19937_64 engine;
  const auto below = [&](Index limit) { return std::uniform_int_distribution<Index>(0, limit - 1)(engine); };
  while (std::ssize(samples_) < kCount) samples_.push_back({below(rows), below(cols)});
  parallel_for(kCount, [&](Index i) { samples_[i].exact = entry(samples_[i].row, samples_[i].col); });
}

}  // namespace bench
