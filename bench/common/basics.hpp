#pragma once

#include <complex>
#include <cstdint>

#include "anygemm/anygemm.hpp"

namespace bench {

namespace ag = anygemm;

using Index = std::int64_t;
using Complex = std::complex<double>;

/// C = A B, all column-major.
template <class T>
struct Product {
  ag::View<const T> a;
  ag::View<const T> b;
  ag::View<T> c;
};

/// An entry of a column-major view of host memory.
template <class T>
T& at(const ag::View<T>& x, Index row, Index col) {
  return x.data()[row + col * x.ld()];
}

}  // namespace bench
