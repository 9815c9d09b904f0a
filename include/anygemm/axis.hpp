// The block-cyclic arithmetic of one dimension. It needs no MPI. Indices count from 0.
#pragma once

#include <algorithm>
#include <cstdint>

namespace anygemm {

/// Deals the rows, or the columns, of a matrix in blocks to the rows or the columns of a grid, here called parts.
struct Axis {
  std::int64_t length = 0;
  std::int64_t block = 1;
  std::int64_t first_block = 1;  ///< It is shorter than the others in a submatrix.
  int source = 0;                ///< The part that has the first block.
  int parts = 1;
  int rank_stride = 1;      ///< Rank r belongs to part r / rank_stride % parts.
  bool replicated = false;  ///< Every part has all indices.

  bool operator==(const Axis&) const = default;

  [[nodiscard]] constexpr int part_of(int rank) const { return rank / rank_stride % parts; }
  [[nodiscard]] constexpr bool is_whole() const { return replicated || parts == 1; }

  /// The part that has `index`; 0 if all have.
  [[nodiscard]] constexpr int owner(std::int64_t index) const {
    return is_whole() ? 0 : static_cast<int>((source + block_of(index)) % parts);
  }

  /// How many of the indices below `end` a part has.
  [[nodiscard]] constexpr std::int64_t count(int part, std::int64_t end) const {
    if (is_whole()) return end;
    const int turn = turn_of(part);
    if (end <= first_block) return turn == 0 ? end : 0;
    const std::int64_t last = block_of(end);
    const std::int64_t whole_blocks = (last - 1 + (parts - turn) % parts) / parts;
    return (turn == 0 ? first_block : 0) + whole_blocks * block +
           (last % parts == turn ? (end - first_block) % block : 0);
  }
  /// ScaLAPACK's `numroc`.
  [[nodiscard]] constexpr std::int64_t count(int part) const { return count(part, length); }

  /// The place of `index` among those of its owner.
  [[nodiscard]] constexpr std::int64_t local(std::int64_t index) const { return count(owner(index), index); }

  /// The index at a part's place `local`.
  [[nodiscard]] constexpr std::int64_t global(int part, std::int64_t local) const {
    const int turn = turn_of(part);
    if (is_whole() || (turn == 0 && local < first_block)) return local;
    const std::int64_t rest = turn == 0 ? local - first_block : local;
    return first_block + (rest / block * parts + (turn + parts - 1) % parts) * block + rest % block;
  }

  /// The `size` indices from `offset` on.
  [[nodiscard]] constexpr Axis slice(std::int64_t offset, std::int64_t size) const {
    return {size,        block,     first_block + block_of(offset) * block - offset, owner(offset), parts,
            rank_stride, replicated};
  }

 private:
  [[nodiscard]] constexpr std::int64_t block_of(std::int64_t index) const {
    return index < first_block ? 0 : (index - first_block) / block + 1;
  }
  [[nodiscard]] constexpr int turn_of(int part) const { return (part - source + parts) % parts; }
};

/// How to deal one dimension of a matrix.
struct Dealing {
  static constexpr int kReplicated = -1;

  std::int64_t block = 0;        ///< 1 is cyclic; 0 gives each part one block.
  int source = 0;                ///< The part that has the first block, or `kReplicated`.
  std::int64_t first_block = 0;  ///< 0 for `block`.
};

/// Whether consecutive ranks fill the rows of a grid, or its columns.
enum class GridOrder { by_rows, by_columns };

struct GridShape {
  int rows = 1;
  int cols = 1;
  GridOrder order = GridOrder::by_rows;

  [[nodiscard]] constexpr int ranks() const { return rows * cols; }

  /// For a length and blocks that are not negative, and a source inside the grid.
  [[nodiscard]] constexpr Axis deal_rows(std::int64_t length, const Dealing& how) const {
    return deal(length, how, rows, order == GridOrder::by_rows ? cols : 1);
  }
  [[nodiscard]] constexpr Axis deal_cols(std::int64_t length, const Dealing& how) const {
    return deal(length, how, cols, order == GridOrder::by_rows ? 1 : rows);
  }

 private:
  static constexpr Axis deal(std::int64_t length, const Dealing& how, int parts, int rank_stride) {
    const auto within = [&](std::int64_t size) { return std::max<std::int64_t>(std::min(size, length), 1); };
    const std::int64_t block = within(how.block == 0 ? (length + parts - 1) / parts : how.block);
    return {length,
            block,
            how.first_block == 0 ? block : within(how.first_block),
            std::max(how.source, 0),
            parts,
            rank_stride,
            how.source == Dealing::kReplicated};
  }
};

}  // namespace anygemm
