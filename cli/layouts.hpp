// How bench and explain deal the operands of a product over a grid.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "anygemm/axis.hpp"
#include "plan/distribution.hpp"
#include "results.hpp"

namespace anygemm::cli {

/// From the finest to the coarsest: cyclic, small blocks, a few blocks for each rank, and one.
inline std::vector<Blocks> default_blocks(const GridShape& grid, const Extent& size) {
  const Index count = 2 * std::max({grid.rows, grid.cols, 2});
  return {{1, 1, 1}, {64, 64, 64}, {ceil_div(size.m, count), ceil_div(size.n, count), ceil_div(size.k, count)}, {}};
}

/// A, B and C. As in ScaLAPACK, the rows of the grid get the rows of an operand as it is stored.
inline std::vector<plan::Spread> spreads_of(const BenchCase& product, const GridShape& grid, const Blocks& blocks) {
  const plan::Triple<Index> lengths = {product.size.m, product.size.n, product.size.k};
  const auto spread = [&](Type type, plan::Dimension down, plan::Dimension across, char transposition) {
    if (transposition != 'N') std::swap(down, across);
    return plan::Spread{
        type,
        {grid.deal_rows(lengths[down], {blocks[down]}), grid.deal_cols(lengths[across], {blocks[across]})},
        {down, across}};
  };
  return {spread(product.type, plan::kM, plan::kK, product.transpositions.a),
          spread(product.type, plan::kK, plan::kN, product.transpositions.b),
          spread(output_of(product.type), plan::kM, plan::kN, 'N')};
}

/// Of the entries that `rank` stores.
inline Index stored_bytes(const std::vector<plan::Spread>& operands, int rank) {
  Index bytes = 0;
  for (const plan::Spread& x : operands) {
    const auto& [rows, cols] = x.axes;
    bytes += rows.count(rows.part_of(rank)) * cols.count(cols.part_of(rank)) * size_of(x.type);
  }
  return bytes;
}

}  // namespace anygemm::cli
