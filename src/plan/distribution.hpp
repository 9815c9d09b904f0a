// How ranks share an operation on distributed matrices.
//
// Each rank works on a brick of the index space (m, n, k), tile by tile. An operand whose layout is that of the bricks
// stays put; the tiles of any other are gathered from its holders, or for the result, added into theirs.
//
// A dimension that every brick spans may be a ring. Its indices are then taken in the order in which an input deals
// them, each rank's own first, as in Cannon's algorithm. That input then travels as it lies, and needs no packing.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "anygemm/axis.hpp"
#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"

namespace anygemm::plan {

enum Dimension { kM, kN, kK };
/// One for each `Dimension`.
template <class T>
using Triple = std::array<T, 3>;

/// An operand as it is stored: first its rows, then its columns.
struct Spread {
  Type type = Type::f64;
  std::array<Axis, 2> axes;
  std::array<Dimension, 2> dimensions;
};

/// For a matrix that enters with these axes, and is stored as its transpose if `transposed`.
Spread spread_of(Type type, const Axis& rows, const Axis& cols, Dimension down, Dimension across, bool transposed);

/// The rest is left for the local products.
constexpr Index budget_for_buffers(Index whole_budget) { return whole_budget / 2; }

struct Teamwork {
  std::vector<Spread> operands;  ///< A, for a product B, and C. No axis is empty.
  int ranks = 1;
  bool on_gpus = false;
  Index budget = 0;  ///< For each rank's buffers.
};

/// A moving operand's buffers. No rank needs more.
struct Passage {
  bool moves = false;
  Index tile_bytes = 0;
  Index slots = 0;         ///< Two let one tile travel while another is in use.
  Index user_bytes = 0;    ///< For messages on the side of the rank that works on a tile.
  Index holder_bytes = 0;  ///< For those on the side that stores the entries.

  [[nodiscard]] Index bytes() const { return slots * tile_bytes + user_bytes + holder_bytes; }
};

struct Distribution {
  const char* scheme = "";
  Triple<Axis> bricks;
  std::optional<Dimension> ring;  ///< Along it a rank takes every part of `bricks` in turn.
  Triple<Index> tile{};
  Triple<Index> tiles{};
  bool n_before_m = false;        ///< Whether n is the outermost loop. The innermost is k.
  std::vector<Passage> passages;  ///< One for each operand.
  std::vector<Index> exchanged;   ///< For each rank: the bytes that it gathers from others, and adds into theirs.

  [[nodiscard]] Index steps() const { return tiles[kM] * tiles[kN] * tiles[kK]; }
  /// The position of a step's tile.
  [[nodiscard]] Triple<Index> at(Index step) const;
  /// Where a rank's tiles at `position` lie along `d`: in which kind of part of `bricks`, and which of its tiles they
  /// are.
  struct Place {
    int kind;
    Index tile;
  };
  [[nodiscard]] Place place_of(Dimension d, Index position, int rank) const;
  /// The tiles in one part of `bricks`.
  [[nodiscard]] Index tiles_a_part(Dimension d) const { return d == ring ? tiles[d] / bricks[d].parts : tiles[d]; }
  /// A rank's tile at `position`. It may be empty.
  [[nodiscard]] Triple<Index> size_at(const Triple<Index>& position, int rank) const;
  [[nodiscard]] bool is_idle(int rank) const;
  [[nodiscard]] Index buffer_bytes() const;
};

/// Throws `Error` if the budget cannot hold the smallest tiles.
Distribution distribute(const Teamwork& work);

}  // namespace anygemm::plan
