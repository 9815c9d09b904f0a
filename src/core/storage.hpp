// How a matrix lies in memory, whatever its orientation.
#pragma once

#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"

namespace anygemm {

/// A matrix is stored as `run_count` runs of `run_length` adjacent elements, `ld` apart.
constexpr Index run_length(const Matrix& x) { return x.row_major ? x.cols : x.rows; }
constexpr Index run_count(const Matrix& x) { return x.row_major ? x.rows : x.cols; }
constexpr bool is_empty(const Matrix& x) { return x.rows == 0 || x.cols == 0 || x.batch == 0; }

constexpr Index bytes_of(const Matrix& x) { return x.rows * x.cols * x.batch * size_of(x.type); }

/// The entries of `x` as they are stored: column-major and not conjugated.
constexpr Matrix as_stored(const Matrix& x) {
  Matrix stored = x.row_major ? x.t() : x;
  stored.conjugated = false;
  return stored;
}

/// From the first byte of a non-empty matrix to just past its last.
constexpr Index span_bytes(const Matrix& x) {
  return ((x.batch - 1) * x.batch_stride + (run_count(x) - 1) * x.ld + run_length(x)) * size_of(x.type);
}

/// A matrix like `x` at `data`, without gaps.
constexpr Matrix dense_like(Matrix x, void* data) {
  x.data = data;
  x.ld = run_length(x);
  x.batch_stride = x.batch == 1 ? 0 : x.ld * run_count(x);
  return x;
}

}  // namespace anygemm
