// Products of small integers, which every route must get exactly.
#pragma once

#include <cstdint>
#include <string>

#include "support/image.hpp"

namespace anygemm::test {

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
/// `spec` in one of the 64 mixes of memories; 0 is all on the device.
Case in_placement(Index placement, Case spec);

std::string describe(const Case& spec);

struct ExactProduct {
  /// `a_values` replaces the random A; they must be integers whose parts are below 4096.
  explicit ExactProduct(const Case& wanted, const Values& a_values = {});

  Case spec;
  Image a;
  Image b;
  Image c;
  Image result;
};

}  // namespace anygemm::test
