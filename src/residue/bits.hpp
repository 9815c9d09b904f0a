// Integer and bit operations, each one instruction on a GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"

namespace anygemm::residue {

template <class To, class From>
ANYGEMM_HOST_DEVICE To bits_as(From x) {
  return __builtin_bit_cast(To, x);
}

/// For exponents of normal doubles.
ANYGEMM_HOST_DEVICE inline double power_of_two(int exponent) {
  return bits_as<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

ANYGEMM_HOST_DEVICE inline int exponent_of(double positive) {
  return static_cast<int>(bits_as<std::uint64_t>(positive) >> 52) - 1023;
}

ANYGEMM_HOST_DEVICE inline std::uint32_t multiply_high(std::uint32_t x, std::uint32_t y) {
#ifdef __CUDA_ARCH__
  return __umulhi(x, y);
#else
  return static_cast<std::uint32_t>(std::uint64_t{x} * y >> 32);
#endif
}

ANYGEMM_HOST_DEVICE inline std::uint32_t least_of(std::uint32_t x, std::uint32_t y) {
#ifdef __CUDA_ARCH__
  return umin(x, y);
#else
  return x < y ? x : y;
#endif
}

/// `sum` plus the dot product of the four unsigned bytes of `x` and of `y`.
ANYGEMM_HOST_DEVICE inline std::uint32_t dot_bytes(std::uint32_t x, std::uint32_t y, std::uint32_t sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(x, y, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) sum += (x >> shift & 255) * (y >> shift & 255);
  return sum;
#endif
}

ANYGEMM_HOST_DEVICE inline std::int64_t round_to_integer(double x) {
#ifdef __CUDA_ARCH__
  return __double2ll_rn(x);
#else
  return std::llrint(x);
#endif
}

/// To a few units in the last place.
ANYGEMM_HOST_DEVICE inline float rough_quotient(float x, float y) {
#ifdef __CUDA_ARCH__
  return __fdividef(x, y);
#else
  return x / y;
#endif
}

}  // namespace anygemm::residue
