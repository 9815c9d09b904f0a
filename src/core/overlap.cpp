#include "core/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>

#include "core/storage.hpp"

namespace anygemm {
namespace {

/// Stands for `stride * i` with any i from 0 to `most`.
struct Term {
  Index stride = 0;
  Index most = 0;

  [[nodiscard]] Index reach() const { return stride * most; }
};

/// The stride of a single item means nothing and may be too large to scale.
Term term_of(Index count, Index stride, Type type) {
  return count > 1 && stride > 0 ? Term{stride * size_of(type), count - 1} : Term{};
}

/// Whether some sum of `terms`, which come by falling stride, lies in [low, high].
bool sum_within(std::span<const Term> terms, Index low, Index high) {
  if (low <= 0) return high >= 0;
  if (terms.empty()) return false;

  const Term& first = terms.front();
  const auto rest = terms.subspan(1);
  Index divisor = first.stride;
  Index reach = 0;
  for (const Term& term : rest) {
    divisor = std::gcd(divisor, term.stride);
    reach += term.reach();
  }
  if (round_up(low, divisor) > high) return false;

  const Index last = std::min(first.most, high / first.stride);
  for (Index i = ceil_div(std::max<Index>(low - reach, 0), first.stride); i <= last; ++i) {
    if (sum_within(rest, low - i * first.stride, high - i * first.stride)) return true;
  }
  return false;
}

/// Joins terms whose sums are evenly spaced, equal strides above all, and returns those left by falling stride.
std::span<const Term> merged(std::span<Term> terms) {
  std::ranges::sort(terms, std::greater{}, &Term::stride);
  std::size_t count = 0;
  for (Term term : terms) {
    if (term.most == 0) break;
    while (count > 0) {
      const Term& larger = terms[count - 1];
      if (larger.stride % term.stride != 0 || larger.stride > term.reach() + term.stride) break;
      term.most += larger.reach() / term.stride;
      --count;
    }
    terms[count++] = term;
  }
  return terms.first(count);
}

}  // namespace

bool share_memory(const Matrix& x, const Matrix& y) {
  // A shared byte's distances from the first byte of x and to the last byte of y add up to `distance`. Where y ends
  // before x starts, it wraps and is too large as well.
  const auto last_of_y = reinterpret_cast<std::uintptr_t>(y.data) + static_cast<std::uintptr_t>(span_bytes(y) - 1);
  const std::uintptr_t distance = last_of_y - reinterpret_cast<std::uintptr_t>(x.data);
  if (distance > static_cast<std::uintptr_t>(span_bytes(x) + span_bytes(y) - 2)) return false;

  // Each of the two is some whole strides and a part of one run.
  std::array terms{term_of(run_count(x), x.ld, x.type), term_of(x.batch, x.batch_stride, x.type),
                   term_of(run_count(y), y.ld, y.type), term_of(y.batch, y.batch_stride, y.type)};
  const Index within_runs = run_length(x) * size_of(x.type) + run_length(y) * size_of(y.type) - 2;
  const auto total = static_cast<Index>(distance);
  return sum_within(merged(terms), total - within_runs, total);
}

bool members_share_memory(const Matrix& x) {
  // If members p and q meet, so do members 0 and q - p.
  return x.batch > 1 && share_memory(x.members(0, 1), x.members(1, x.batch - 1));
}

}  // namespace anygemm
