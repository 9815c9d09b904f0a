// The order of a product's blocks, and how each operand's blocks pass through its buffers.
#pragma once

#include "core/product.hpp"

namespace anygemm::plan {

/// An operand's blocks are loaded in order, load `i` into slot `i % slots`. The steps use `group` consecutive loads in
/// turn, `repeats` times over, and then move on to the next group.
struct Flow {
  Index group = 1;
  Index repeats = 1;
  Index loads = 1;
  Index slots = 0;  ///< At least `group`; 0 for an operand that is used in place.

  [[nodiscard]] constexpr Index load_at(Index step) const { return step / (group * repeats) * group + step % group; }
  [[nodiscard]] constexpr Index first_use(Index load) const { return load / group * group * repeats + load % group; }
  [[nodiscard]] constexpr Index last_use(Index load) const { return first_use(load) + (repeats - 1) * group; }
};

struct Block {
  Extent origin;
  Extent size;
};

/// One step a block: k changes fastest, then m and n in either order, then the batch.
struct Schedule {
  Extent whole;
  Extent block;  ///< The largest; the last along each side may be smaller.
  bool n_before_m = false;
  Flow a;
  Flow b;
  Flow c;

  /// The blocks along each side; 1 along a k of 0.
  [[nodiscard]] constexpr Extent parts() const {
    return {ceil_div(whole.m, block.m), ceil_div(whole.n, block.n), whole.k == 0 ? 1 : ceil_div(whole.k, block.k),
            ceil_div(whole.batch, block.batch)};
  }
  [[nodiscard]] constexpr Index steps() const { return parts().m * parts().n * parts().k * parts().batch; }
  [[nodiscard]] Block at(Index step) const;
};

/// Even tiles of a matrix that is not empty, of at most `bytes` each, with whole runs where they fit. Rows count as m
/// and columns as n.
Schedule tiles_of(const Matrix& x, Index bytes);
Matrix part_of(const Matrix& x, const Block& tile);

}  // namespace anygemm::plan
