// The blocks in which the CPU multiplies operands that its BLAS cannot take as they are.
#pragma once

#include <algorithm>

#include "core/product.hpp"

namespace anygemm::plan {

/// Enough work for all of the BLAS's threads. Also the most int8 products, each up to 2^14, that float sums exactly.
inline constexpr Index kMostWidenedSide = 1024;

/// For sizes of at least 1. `runs_along_k` tells how the larger input is stored.
constexpr Extent widening_block(const Extent& size, bool runs_along_k) {
  // A block whose entries are each used only a few times must still be in the cache when the BLAS reads it.
  constexpr Index kCachedEntries = Index{1} << 16;
  const Index uses = std::min({size.m, size.n, size.k, kMostWidenedSide});
  const Index entries = std::clamp(16 * uses * uses, kCachedEntries, kMostWidenedSide * kMostWidenedSide);
  const Index longer = std::max(size.m, size.n);
  // The side that runs through memory stays long, for the prefetcher's sake.
  const Index k =
      std::min({size.k, kMostWidenedSide, entries / (runs_along_k ? 1 : std::min(longer, kMostWidenedSide))});
  const Index narrow = std::min({size.m, size.n, kMostWidenedSide});
  const Index wide = std::min(longer, entries / std::max(k, narrow));
  return size.m >= size.n ? Extent{wide, narrow, k, 1} : Extent{narrow, wide, k, 1};
}

}  // namespace anygemm::plan
