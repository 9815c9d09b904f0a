// Chosen rows and columns of a matrix, for host code and kernels.
#pragma once

#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"

namespace anygemm {

/// `count` increasing indices: those of `list`, or without one those from `first` on.
struct Picks {
  Index first = 0;
  Index count = 0;
  const Index* list = nullptr;

  ANYGEMM_HOST_DEVICE Index operator[](Index at) const { return list == nullptr ? first + at : list[at]; }
  [[nodiscard]] Picks slice(Index at, Index size) const {
    return {first + at, size, list == nullptr ? nullptr : list + at};
  }
};

struct Picked {
  Matrix matrix;  ///< Column-major.
  Picks rows;
  Picks cols;

  [[nodiscard]] constexpr Index entries() const { return rows.count * cols.count; }
};

constexpr Picked all_of(const Matrix& x) { return {x, {0, x.rows}, {0, x.cols}}; }

}  // namespace anygemm
