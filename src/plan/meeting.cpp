#include "plan/meeting.hpp"

namespace anygemm::plan {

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
    for_each_run(x, y, [&](const Cursor& on_x, const Cursor& on_y, Index count) {
      if (x.part_of(on_y.kind()) == on_x.kind()) counts[on_y.kind()] += count;
    });
    return counts;
  }
  std::vector<Index> table(static_cast<std::size_t>(x.parts) * y.parts);
  const auto cell = [&](int of_x, int of_y) -> Index& { return table[Index{of_x} * y.parts + of_y]; };
  for_each_run(x, y,
               [&](const Cursor& on_x, const Cursor& on_y, Index count) { cell(on_x.kind(), on_y.kind()) += count; });
  for (int rank = 0; rank < ranks; ++rank) counts[rank] = cell(x.part_of(rank), y.part_of(rank));
  return counts;
}

}  // namespace anygemm::plan
