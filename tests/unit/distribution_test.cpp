// Block-cyclic arithmetic against counting, and plans for more ranks than any test can start.
#include "plan/distribution.hpp"

#include <algorithm>
#include <vector>

#include "checks.hpp"
#include "plan/meeting.hpp"

namespace anygemm::plan {
namespace {

Axis any_axis(Index length, const GridShape& grid) {
  const bool down = pick(0, 1) == 0;
  const Dealing how{pick(0, 3) == 0 ? pick(0, 1) * pick(0, length) : pick(1, 9),
                    static_cast<int>(pick(-1, (down ? grid.rows : grid.cols) - 1)), pick(0, 1) * pick(0, 20)};
  const Index offset = pick(0, 1) * pick(0, 30);
  return (down ? grid.deal_rows(offset + length, how) : grid.deal_cols(offset + length, how)).slice(offset, length);
}

GridShape any_grid() {
  return {static_cast<int>(pick(1, 4)), static_cast<int>(pick(1, 4)), static_cast<GridOrder>(pick(0, 1))};
}

RC_GTEST_PROP(Axis, CountsAndMapsAsDealingDoes, ()) {
  const Axis axis = any_axis(pick(0, 100), any_grid());
  std::vector<Index> counts(kinds_of(axis));
  for (Index i = 0; i < axis.length; ++i) {
    const int owner = axis.owner(i);
    RC_ASSERT(axis.local(i) == counts[owner]);
    RC_ASSERT(axis.global(owner, counts[owner]++) == i);
  }
  for (int part = 0; part < kinds_of(axis); ++part) RC_ASSERT(axis.count(part) == counts[part]);
  RC_ASSERT(most_of(axis) == std::ranges::max(counts));
}

RC_GTEST_PROP(Axis, MeetsAnotherWhereBothOwn, ()) {
  const GridShape grid = any_grid();
  const Index length = pick(1, pick(0, 1) == 0 ? 60 : 3000);
  const Axis x = any_axis(length, grid);
  const Axis y = any_axis(length, grid);
  std::vector<Index> counts(grid.ranks());
  for (int rank = 0; rank < grid.ranks(); ++rank) {
    for (Index i = 0; i < length; ++i)
      counts[rank] += x.owner(i) == kind_of(x, rank) && y.owner(i) == kind_of(y, rank) ? 1 : 0;
  }
  RC_ASSERT(common_counts(x, y, grid.ranks()) == counts);
}

TEST(Axis, MeetsAnotherThatIsTooLongToFollow) {
  constexpr GridShape kGrid{2, 2};
  constexpr Index kEach = Index{3} << 48;
  const Axis cyclic = kGrid.deal_rows(4 * kEach, {1});
  for (const Index block : {0, 6, 1024}) {
    const Axis other = kGrid.deal_cols(4 * kEach, {block});
    EXPECT_EQ(common_counts(cyclic, other, 4), std::vector(4, kEach)) << block;
    EXPECT_EQ(common_counts(other, cyclic, 4), std::vector(4, kEach)) << block;
  }
}

TEST(Distribution, ALongOperandThatMustMoveTravelsInARing) {
  constexpr GridShape kGrid{1, 2};
  const auto spread = [&](Index rows, Dimension down, Dimension across) {
    return Spread{Type::f64, {kGrid.deal_rows(rows, {32}), kGrid.deal_cols(544, {32})}, {down, across}};
  };
  const Distribution plan =
      distribute({{spread(50000, kM, kK), spread(544, kK, kN), spread(50000, kM, kN)}, 2, false, Index{1} << 30});
  EXPECT_EQ(plan.ring, kK);
  EXPECT_EQ(plan.steps(), 2);
}

TEST(Distribution, ALongDepthOnManyRanksMovesLessThanAnOperandThatStays) {
  constexpr Index kSide = 17408;
  constexpr Index kDepth = 3473408;
  constexpr GridShape kGrid{32, 32};
  const auto spread = [&](Index rows, Dimension down, Dimension across) {
    return Spread{Type::c128, {kGrid.deal_rows(rows, {128}), kGrid.deal_cols(kSide, {128})}, {down, across}};
  };
  const Index budget = Index{8} << 30;
  const Distribution plan =
      distribute({{spread(kDepth, kK, kM), spread(kDepth, kK, kN), spread(kSide, kM, kN)}, 1024, true, budget});
  EXPECT_STREQ(plan.scheme, "k is dealt over all ranks");
  EXPECT_LE(plan.buffer_bytes(), budget);
  EXPECT_LT(std::ranges::max(plan.exchanged), kDepth / 32 * kSide * 16 / 2);
  EXPECT_GE(std::ranges::min(plan.tile), 1024);
}

}  // namespace
}  // namespace anygemm::plan
