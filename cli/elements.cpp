#include "elements.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace anygemm::cli {
namespace {

// A half's bits, moved to a float's places, give its value over this factor; subnormals too.
constexpr float kHalfRebias = 0x1p112F;
constexpr double kLargestHalf = 65504;

float from_half(std::uint32_t bits) {
  const std::uint32_t moved = (bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13;
  const bool finite = (bits & 0x7c00U) != 0x7c00U;
  return finite ? std::bit_cast<float>(moved) * kHalfRebias : std::bit_cast<float>(moved | 0x7f800000U);
}

std::uint16_t to_half(double value) {
  const double rebiased = std::clamp(value, -kLargestHalf, kLargestHalf) / kHalfRebias;
  const auto moved = std::bit_cast<std::uint32_t>(static_cast<float>(rebiased));
  return (moved >> 16 & 0x8000U) | (moved >> 13 & 0x7fffU);
}

}  // namespace

Scalar load_element(Type type, const std::byte* from) {
  switch (type) {
    case Type::f32: return load<float>(from);
    case Type::f64: return load<double>(from);
    case Type::c64: return {load<float>(from), load<float>(from + sizeof(float))};
    case Type::c128: return {load<double>(from), load<double>(from + sizeof(double))};
    case Type::f16: return from_half(load<std::uint16_t>(from));
    case Type::bf16: return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(from)} << 16);
    case Type::i8: return load<std::int8_t>(from);
    case Type::i32: return load<std::int32_t>(from);
  }
  return {};
}

void store_element(Type type, Scalar value, std::byte* to) {
  const double real = value.real();
  switch (type) {
    case Type::f32: store(static_cast<float>(real), to); break;
    case Type::f64: store(real, to); break;
    case Type::c64: store(std::complex<float>(value), to); break;
    case Type::c128: store(value, to); break;
    case Type::f16: store(to_half(real), to); break;
    case Type::bf16: store<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(real)) >> 16, to); break;
    case Type::i8: store(static_cast<std::int8_t>(std::clamp<double>(real, INT8_MIN, INT8_MAX)), to); break;
    case Type::i32: store(static_cast<std::int32_t>(std::clamp<double>(real, INT32_MIN, INT32_MAX)), to); break;
  }
}

}  // namespace anygemm::cli
