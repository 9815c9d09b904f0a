// A ScaLAPACK matrix whose entries any rank can work out.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "anygemm/axis.hpp"
#include "scalapack/blacs.h"

namespace bench {

struct BlacsGrid {
  int context = -1;
  anygemm::GridShape shape;
  int row = -1;
  int col = -1;

  explicit BlacsGrid(anygemm::GridShape wanted) {
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", wanted.rows, wanted.cols);
    Cblacs_gridinfo(context, &shape.rows, &shape.cols, &row, &col);
  }
  BlacsGrid(const BlacsGrid&) = delete;
  BlacsGrid& operator=(const BlacsGrid&) = delete;
  ~BlacsGrid() { Cblacs_gridexit(context); }
};

/// An operand's square blocks, and how many rows and columns of its matrix come before it.
struct Placing {
  int block;
  int offset = 0;
};

/// Seemingly random, in [-0.5, 0.5).
inline double entry_of(int seed, std::uint64_t row, std::uint64_t col) {
  std::uint64_t x = ((row << 32 | col) * 2 + seed) * 0x9e37'79b9'7f4a'7c15;
  x = (x ^ x >> 29) * 0xbf58'476d'1ce4'e5b9;
  return static_cast<double>(static_cast<std::int64_t>((x ^ x >> 32) >> 11)) * 0x1p-53 - 0.5;
}

struct Dealt {
  const BlacsGrid& grid;
  int first;  ///< The operand's first row and column, from 1.
  anygemm::Axis rows;
  anygemm::Axis cols;
  int ld = std::max(static_cast<int>(rows.count(grid.row)), 1);
  std::array<int, 9> descriptor;
  std::vector<double> local = std::vector<double>(ld * cols.count(grid.col));

  Dealt(const BlacsGrid& on, int height, int width, Placing how)
      : grid(on),
        first(how.offset + 1),
        rows(on.shape.deal_rows(height + how.offset, {how.block})),
        cols(on.shape.deal_cols(width + how.offset, {how.block})),
        descriptor{1, on.context, height + how.offset, width + how.offset, how.block, how.block, 0, 0, ld} {}

  /// These count from the operand's corner, so they are negative before it.
  [[nodiscard]] std::int64_t row_at(std::int64_t place) const { return rows.global(grid.row, place) - first + 1; }
  [[nodiscard]] std::int64_t col_at(std::int64_t place) const { return cols.global(grid.col, place) - first + 1; }

  void fill(int seed) {
    std::vector<std::int64_t> own_rows(ld);
    for (int i = 0; i < ld; ++i) own_rows[i] = row_at(i);
    for (std::int64_t j = 0; j < cols.count(grid.col); ++j) {
      const std::int64_t col = col_at(j);
      for (int i = 0; i < ld; ++i) local[i + j * ld] = entry_of(seed, own_rows[i], col);
    }
  }
};

}  // namespace bench
