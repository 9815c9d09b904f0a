// How the skinny route's kernels share out a product. They see a complex line as two real ones.
#pragma once

#include <array>

#include "core/product.hpp"
#include "core/types.hpp"

namespace anygemm {

/// The part of C that one warp sums, in squares of 8 x 8 real numbers.
struct WarpTile {
  bool deep;  ///< Whether a block's warps share one tile and divide k, or each take a tile and all of k.
  int down;
  int across;
  int steps;                ///< Of 4 along k, whose loads are in flight together.
  int resident;             ///< The blocks whose registers one multiprocessor holds.
  bool holds_rows = false;  ///< It keeps all of k in registers, and goes across a square at a time.

  /// A long k needs as many bytes in flight in either precision.
  [[nodiscard]] constexpr int steps_with(Index real_bytes) const { return deep && real_bytes == 4 ? 2 * steps : steps; }
};

inline constexpr int kSkinnyWarps = 4;
inline constexpr int kMostClusterBlocks = 8;

inline constexpr std::array kWarpTiles{
    WarpTile{true, 1, 1, 8, 8},  WarpTile{true, 2, 2, 4, 6},        WarpTile{true, 4, 1, 4, 5},
    WarpTile{true, 4, 4, 4, 3},  WarpTile{true, 5, 5, 4, 2},        WarpTile{false, 8, 1, 1, 6},
    WarpTile{false, 2, 2, 4, 8}, WarpTile{false, 4, 2, 4, 5},       WarpTile{false, 4, 4, 2, 4},
    WarpTile{false, 4, 5, 5, 3}, WarpTile{false, 4, 12, 9, 3, true}};

struct SkinnyTiling {
  int tile = 0;             ///< One of `kWarpTiles`.
  bool transposed = false;  ///< The tiles are those of C's transpose.
  int splits = 1;           ///< The blocks that divide the k of a deep tile.
  bool clustered = false;   ///< They add their sums in shared memory, and not in workspace.

  [[nodiscard]] constexpr const WarpTile& warp_tile() const { return kWarpTiles.at(tile); }

  [[nodiscard]] constexpr bool takes(Index k, bool a_is_row_major) const {
    return !warp_tile().holds_rows || (k <= Index{4} * warp_tile().steps && !transposed && !a_is_row_major);
  }

  /// The blocks along the tiled matrix's rows and columns, k and the batch.
  [[nodiscard]] constexpr Extent grid(Type type, const Extent& size) const {
    const WarpTile& shape = warp_tile();
    const Index parts = is_complex(type) ? 2 : 1;
    return {ceil_div(parts * (transposed ? size.n : size.m), 8 * shape.down * (shape.deep ? 1 : kSkinnyWarps)),
            ceil_div(parts * (transposed ? size.m : size.n), 8 * shape.across), splits, size.batch};
  }

  /// Partial sums are in double precision.
  static constexpr Index bytes_a_split(Type type, const Extent& size) {
    return size.m * size.n * size.batch * (is_complex(type) ? 16 : 8);
  }
  [[nodiscard]] constexpr Index partial_bytes(Type type, const Extent& size) const {
    return splits == 1 || clustered ? 0 : splits * bytes_a_split(type, size);
  }
};

}  // namespace anygemm
