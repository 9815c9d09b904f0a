// Single elements of any type, to and from complex double.
#pragma once

#include <cstddef>
#include <cstring>

#include "anygemm/matrix.hpp"
#include "core/product.hpp"

namespace anygemm::cli {

/// `load` and `store` need no alignment.
template <class T>
T load(const std::byte* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

/// Exact.
Scalar load_element(Type type, const std::byte* from);

/// A finite `value`. The narrow types round toward zero and saturate.
void store_element(Type type, Scalar value, std::byte* to);

}  // namespace anygemm::cli
