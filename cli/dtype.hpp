// NumPy's element types, and the way from them to the library's.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"

namespace anygemm::cli {

struct Dtype {
  char kind = 'f';  ///< NumPy's letter: b for bool, i and u for integers, f for real and c for complex floats.
  Index bytes = 8;
  bool swapped = false;  ///< Not in this machine's byte order.

  bool operator==(const Dtype&) const = default;
};

/// Reads a description such as "<f8". Throws `std::invalid_argument` with the cause.
Dtype parse_dtype(std::string_view description);

/// For the floating-point types that NumPy has.
Dtype dtype_of(Type type);
std::string description_of(Type type);

/// The narrowest of the four BLAS types that holds all of `dtypes` as NumPy would; float64 for integers alone.
Type promote(std::span<const Dtype> dtypes, bool complex_scalars);

/// `type` is one that `promote` gives for `dtype`, or the same type. Needs no alignment.
void convert(Dtype dtype, const std::byte* from, Index count, Type type, std::byte* to);

}  // namespace anygemm::cli
