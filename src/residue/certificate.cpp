#include "residue/certificate.hpp"

#include <algorithm>
#include <limits>

namespace anygemm::residue {

Criteria make_criteria(int parts, Index depth, std::complex<double> alpha) {
  constexpr double kUnitRoundoff = 0x1p-53;
  constexpr double kFloatMargin = 1 + 0x1p-16;
  constexpr double kMostErrorOfAnEntry = 6;

  const auto k = static_cast<double>(depth);
  // Of the bound's k + 2 roundings, four are kept for the join, alpha and beta.
  const double allowed = (k - 2) * kUnitRoundoff;
  const double size = std::max(std::abs(alpha.real()), std::abs(alpha.imag()));
  const bool usable = allowed > 0 && std::isfinite(alpha.real()) && std::isfinite(alpha.imag()) && size > 0;

  Criteria criteria{};
  for (int level = 0; level < kLevels; ++level) {
    // All in units of |a|_2 |b|_2, and for each part of a complex entry.
    const Joiner& join = joiner(parts, level);
    const double quantum = 2 / join.radius;
    const double join_error = join.grid * quantum * quantum;
    const double worst = std::sqrt(k) * quantum + k * quantum * quantum / 2 + join_error;
    const double likely = std::sqrt(parts * (quantum * quantum / 6 + join_error * join_error / 12)) / kUnitRoundoff;
    criteria.least_cosine[level] =
        usable ? static_cast<float>(worst / allowed * kFloatMargin) : std::numeric_limits<float>::infinity();
    criteria.unit_error[level] = static_cast<float>(likely);
    criteria.most_noise[level] = static_cast<float>(std::pow(kMostErrorOfAnEntry / likely, 2));
  }
  const int alpha_exponent = usable ? std::ilogb(size) : 0;
  criteria.stride = static_cast<float>(Sample::of_depth(depth).stride);
  // At worst each is off by half a quantum, where independent errors have a variance of a twelfth.
  criteria.repeats_of_faint = 3 * criteria.stride * criteria.stride / static_cast<float>(parts * depth);
  criteria.least_exponent = -880 - std::min(alpha_exponent, 0);
  criteria.most_exponent = 1016 - std::max(alpha_exponent, 0);
  return criteria;
}

}  // namespace anygemm::residue
