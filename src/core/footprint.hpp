#pragma once

#include <array>
#include <optional>

#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"

namespace anygemm {

/// The bytes of a matrix that is not empty, and where they go in a copy that keeps their order and drops the gaps.
class Footprint {
 public:
  /// Throws `Error` if the members of a batch are woven into each other, so that the bytes have no such order.
  explicit Footprint(const Matrix& whole);

  [[nodiscard]] Index compact_bytes() const { return levels_[0].count * levels_[0].compact_stride; }

  /// `part` as it lies in a compact copy at `copy`; nothing unless all of it is inside the footprint.
  [[nodiscard]] std::optional<Matrix> relocate(const Matrix& part, void* copy) const;

 private:
  struct Level {
    Index count = 1;
    Index stride = 0;
    Index compact_stride = 0;
  };
  /// How many steps of each level make up a distance.
  using Steps = std::array<Index, 3>;

  [[nodiscard]] Steps steps_in(Index bytes) const;
  [[nodiscard]] Index compact_bytes_in(const Steps& steps) const;

  const char* first_;
  std::array<Level, 3> levels_;  ///< Outermost first; the last is adjacent bytes.
};

}  // namespace anygemm
