#include "plan/meeting.hpp"

#include <numeric>

namespace anygemm::plan {
namespace {

/// Counting a part's indices in a range costs about as much as following this many blocks.
constexpr Index kBlocksACount = 16;

/// After the first block, each stretch of this length gives every part one block's worth.
Index cycle_of(const Axis& axis) { return axis.block * axis.parts; }

template <class Meet>
void meet_in_long_blocks(const Axis& fine, const Axis& coarse, const Meet& meet) {
  for_each_run(coarse, Axis{coarse.length}, [&](const Cursor& on_coarse, const Cursor& on_all, Index count) {
    const Axis within = fine.slice(on_all.local(), count);
    for (int part = 0; part < fine.parts; ++part) meet(part, on_coarse.kind(), within.count(part));
  });
}

/// Calls `meet(part of x, part of y, count)` until it has had every index once. Every rank does this in every call, so
/// it follows neither a pattern that repeats nor short blocks within long ones.
template <class Meet>
void for_each_meeting(const Axis& x, const Axis& y, const Meet& meet) {
  const auto meet_in = [&](Index first, Index length, Index times) {
    const Axis xs = x.slice(first, length);
    const Axis ys = y.slice(first, length);
    const auto repeated = [&](int of_x, int of_y, Index count) { meet(of_x, of_y, count * times); };
    if (y.block / kBlocksACount >= cycle_of(x)) {
      meet_in_long_blocks(xs, ys, repeated);
    } else if (x.block / kBlocksACount >= cycle_of(y)) {
      meet_in_long_blocks(ys, xs, [&](int of_y, int of_x, Index count) { repeated(of_x, of_y, count); });
    } else {
      for_each_run(xs, ys, [&](const Cursor& a, const Cursor& b, Index count) { repeated(a.kind(), b.kind(), count); });
    }
  };
  const Index cycles_of_y = cycle_of(x) / std::gcd(cycle_of(x), cycle_of(y));
  const Index periods = (x.length - std::max(x.first_block, y.first_block)) / cycles_of_y / cycle_of(y);
  const Index period = periods > 0 ? cycles_of_y * cycle_of(y) : 0;
  const Index head = x.length - periods * period;
  meet_in(0, head, 1);
  if (periods > 0) meet_in(head, period, periods);
}

}  // namespace

bool agree(const Axis& x, const Axis& y) {
  if (x.is_whole() || y.is_whole()) return x.is_whole() == y.is_whole();
  if (x.parts != y.parts || x.rank_stride != y.rank_stride || x.source != y.source) return false;
  if (std::min(x.first_block, y.first_block) >= x.length) return true;
  return x.first_block == y.first_block &&
         (x.block == y.block || x.first_block + std::min(x.block, y.block) >= x.length);
}

Index most_of(const Axis& axis) {
  // Later parts never have more than the one after the source.
  return std::max(axis.count(axis.source), axis.count((axis.source + 1) % axis.parts));
}

std::vector<Index> common_counts(const Axis& x, const Axis& y, int ranks) {
  std::vector<Index> counts(ranks);
  if (x.is_whole() || y.is_whole() || agree(x, y)) {
    const Axis& finer = x.is_whole() ? y : x;
    for (int rank = 0; rank < ranks; ++rank) counts[rank] = finer.count(finer.part_of(rank));
    return counts;
  }
  if (x.parts == ranks && y.parts != ranks) return common_counts(y, x, ranks);
  if (y.parts == ranks) {
    // Its parts are the ranks, and a table would be far larger than the answer.
    for_each_meeting(x, y, [&](int of_x, int rank, Index count) {
      if (x.part_of(rank) == of_x) counts[rank] += count;
    });
    return counts;
  }
  std::vector<Index> table(static_cast<std::size_t>(x.parts) * y.parts);
  const auto cell = [&](int of_x, int of_y) -> Index& { return table[Index{of_x} * y.parts + of_y]; };
  for_each_meeting(x, y, [&](int of_x, int of_y, Index count) { cell(of_x, of_y) += count; });
  for (int rank = 0; rank < ranks; ++rank) counts[rank] = cell(x.part_of(rank), y.part_of(rank));
  return counts;
}

}  // namespace anygemm::plan
