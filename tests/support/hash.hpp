#pragma once

#include <cstdint>

namespace anygemm::test {

/// Random bits that depend only on the arguments, so that threads can fill a matrix in any order.
template <class... Keys>
constexpr std::uint64_t hash(Keys... keys) {
  std::uint64_t bits = 0;
  ((bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U + static_cast<std::uint64_t>(keys) + 1), ...);
  // The finaliser of SplitMix64.
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

}  // namespace anygemm::test
