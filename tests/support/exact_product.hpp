// Products of small integers, which every route must get exactly.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/device.hpp"

namespace anygemm::test {

enum class Batching {
  strided,      ///< One member after another.
  interleaved,  ///< The members are blocks of one taller matrix.
  single,       ///< One matrix serves the whole batch. Inputs only.
  repeated,     ///< The same, as a batch with a stride of 0.
};

struct Layout {
  Memory memory = Memory::device;
  bool row_major = false;
  bool conjugated = false;
  Index padding = 0;       ///< Elements between runs, and again between members.
  Index misalignment = 0;  ///< In bytes.
  Batching batching = Batching::strided;
};

/// With a zero alpha, A and B hold NaN; with a zero beta, C does.
struct Case {
  Type type = Type::f64;
  Extent size;
  Scalar alpha = 1;
  Scalar beta = 0;
  Layout a = {};
  Layout b = {};
  Layout c = {};
  std::uint64_t seed = 1;
  Index bytes_after_c = 256;
};

/// `spec` with all operands in `memory`.
Case in_memory(Memory memory, Case spec);

std::string describe(const Case& spec);

/// The bytes of a matrix, with guard values before and between its runs.
struct Image {
  Matrix shape;
  Index offset = 0;
  std::vector<std::byte> bytes;

  /// The matrix in a copy of `bytes` at `base`.
  [[nodiscard]] Matrix at(std::byte* base) const {
    Matrix matrix = shape;
    matrix.data = base + offset;
    return matrix;
  }
};

struct ExactProduct {
  explicit ExactProduct(const Case& wanted);

  Case spec;
  Image a;
  Image b;
  Image c;
  Image result;
};

/// Whether `actual` holds the bytes of `expected`, guards included, but for the signs of zeros.
testing::AssertionResult holds(const std::byte* actual, const Image& expected);

}  // namespace anygemm::test
