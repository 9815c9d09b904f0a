// An input of a product whose scalar type is known only at run time: stored, or made on demand.
#pragma once

#include <cstdint>
#include <functional>

#include "anygemm/matrix.hpp"

namespace anygemm {

/// A block of a generated matrix that a callback must fill, every entry of it.
struct AnyPanel {
  Matrix matrix;         ///< Column-major, in host memory or in the device's.
  std::int64_t row = 0;  ///< Where the block's first entry lies in the generated matrix.
  std::int64_t col = 0;
  void* stream = nullptr;  ///< For a device callback: the `cudaStream_t` to fill on. Its device is current.
  int device = 0;          ///< That device's index.
};

/// Makes any block of a matrix. A block may be asked for more than once, and from any thread.
struct Generator {
  std::function<void(const AnyPanel&)> on_host = {};
  std::function<void(const AnyPanel&)> on_device = {};  ///< Preferred on a GPU. It queues work and need not wait.
  bool concurrent = false;                              ///< Whether calls may overlap; otherwise they take turns.
};

struct Operand {
  Operand(const Matrix& stored) : matrix(stored) {}  // NOLINT(misc-explicit-constructor)
  /// Of `shape`, only the type, sizes and `conjugated` count, and `row_major`, which means the generated transpose.
  Operand(const Matrix& shape, const Generator& source) : matrix(shape), generator(&source) {}

  Matrix matrix;
  const Generator* generator = nullptr;
};

}  // namespace anygemm
