// Where two ways of dealing the same indices meet.
#pragma once

#include <algorithm>
#include <vector>

#include "anygemm/axis.hpp"
#include "core/arithmetic.hpp"

namespace anygemm::plan {

/// Parts that have the same indices are of one kind.
constexpr int kinds_of(const Axis& axis) { return axis.is_whole() ? 1 : axis.parts; }
constexpr int kind_of(const Axis& axis, int rank) { return axis.is_whole() ? 0 : axis.part_of(rank); }

/// Whether every rank has the same indices of both.
bool agree(const Axis& x, const Axis& y);

/// The most indices that a part has.
Index most_of(const Axis& axis);

/// Follows the blocks of an axis without dividing, which would be most of the work for short ones.
class Cursor {
 public:
  explicit Cursor(const Axis& axis)
      : axis_(axis),
        kind_(axis.owner(0)),
        left_(axis.is_whole() ? axis.length : axis.first_block),
        locals_(kinds_of(axis)) {}

  [[nodiscard]] int kind() const { return kind_; }
  [[nodiscard]] Index local() const { return locals_[kind_]; }
  [[nodiscard]] Index left_in_block() const { return left_; }

  void advance(Index count) {
    locals_[kind_] += count;
    left_ -= count;
    if (left_ > 0) return;
    left_ = axis_.block;
    if (++kind_ == std::ssize(locals_)) kind_ = 0;
  }

 private:
  Axis axis_;
  int kind_;
  Index left_;
  std::vector<Index> locals_;
};

/// Calls `visit(on x, on y, count)` for each run of indices that lies within one block of both.
template <class Visit>
void for_each_run(const Axis& x, const Axis& y, const Visit& visit) {
  Cursor on_x(x);
  Cursor on_y(y);
  for (Index left = x.length; left > 0;) {
    const Index count = std::min({left, on_x.left_in_block(), on_y.left_in_block()});
    visit(on_x, on_y, count);
    on_x.advance(count);
    on_y.advance(count);
    left -= count;
  }
}

/// For each rank, how many indices it has of both.
std::vector<Index> common_counts(const Axis& x, const Axis& y, int ranks);

}  // namespace anygemm::plan
