// The arguments of p?gemm: what they mean, and which of them PBLAS would refuse.
#pragma once

#include <algorithm>
#include <cstdint>

#include "anygemm/anygemm_mpi.h"
#include "anygemm/axis.hpp"
#include "dropin/call.hpp"

namespace anygemm::dropin::scalapack {

/// A BLACS grid, and this rank in it.
struct Place {
  int context = -1;
  GridShape shape = {};
  int row = 0;
  int col = 0;
};

/// A submatrix. Its first row and column count from 1.
struct Operand {
  const void* data;
  const int* row;
  const int* col;
  const int* descriptor;
};

/// As they came, in their order.
struct Arguments {
  const char* op_a;
  const char* op_b;
  const int* m;
  const int* n;
  const int* k;
  const void* alpha;
  Operand a;
  Operand b;
  const void* beta;
  Operand c;

  [[nodiscard]] int context() const { return a.descriptor[1]; }
};

/// The whole product, without data. It reads no descriptor.
Call outline_of(const Arguments& x, anygemm_type type);

/// PBLAS's `INFO` on this rank, without the sign: 0, an argument's position, or 100 times a descriptor's plus that of
/// its entry among 11.
int first_bad(const Arguments& x, const Call& outline, const Place& place);

/// An operand in the engine's terms. The arguments must be good.
class Submatrix {
 public:
  Submatrix(const Operand& operand, const anygemm_matrix& outline);

  /// It refers to this object.
  [[nodiscard]] anygemm_distributed on(const anygemm_grid* grid) const;
  /// The entries that this rank has. Without any, the data is null.
  [[nodiscard]] anygemm_matrix part_at(const Place& place) const;
  [[nodiscard]] std::int64_t longest_block() const { return std::max(whole_.rows.block, whole_.cols.block); }

 private:
  anygemm_distributed whole_;
  anygemm_window window_;
};

}  // namespace anygemm::dropin::scalapack
