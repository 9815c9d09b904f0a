// Data regions: what each clause moves, and when; and which copy a call uses.
#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "support/parallel.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using Entries = std::vector<double>;

/// A 12 x 10 host array of the numbers from 1, and ways to see both of its copies.
class Regions : public testing::Test {
 protected:
  static constexpr Index kRows = 12;
  static constexpr Index kCols = 10;
  static constexpr Index kBytes = kRows * kCols * sizeof(double);

  static Entries counted() {
    Entries entries(kRows * kCols);
    std::iota(entries.begin(), entries.end(), 1);
    return entries;
  }
  static Entries all(double value) { return Entries(kRows * kCols, value); }

  /// `entries` with `value` wherever `part`, a view of the array, lies.
  [[nodiscard]] Entries with(Entries entries, const View<double>& part, double value) const {
    for (const Index at : offsets_of(part)) entries[at] = value;
    return entries;
  }

  /// The entries of `part` as calls see them, column by column.
  [[nodiscard]] Entries seen(const View<double>& part) const {
    const Index size = part.rows() * part.cols();
    Entries entries(size * part.matrix().batch);
    copy(context_, part, col_major(entries.data(), part.rows(), part.cols()).batched(part.matrix().batch, size));
    return entries;
  }

  [[nodiscard]] std::vector<Index> offsets_of(const View<double>& part) const {
    const Matrix& x = part.matrix();
    std::vector<Index> offsets;
    offsets.reserve(x.rows * x.cols * x.batch);
    for (Index i = 0; i < x.rows * x.cols * x.batch; ++i) {
      offsets.push_back(part.data() - host_.data() + i % x.rows * x.row_stride() +
                        i / x.rows % x.cols * x.col_stride() + i / x.rows / x.cols * x.batch_stride);
    }
    return offsets;
  }

  [[nodiscard]] bool is_held(const View<double>& part) const {
    const auto status = status_of([&] { Region(context_, present(part)).finish(); });
    EXPECT_EQ(status.value_or(Status::not_present), Status::not_present);
    return !status;
  }

  /// Since the last call.
  Index moved() { return bytes_moved() - std::exchange(moved_before_, bytes_moved()); }

  Context context_ = context_with({.offload = Offload::automatic});
  Entries host_ = counted();
  View<double> x_ = col_major(host_.data(), kRows, kCols);
  Index moved_before_ = bytes_moved();
};

/// Where the device's copy is not the host's.
class AcceleratorRegions : public Regions {};
class SimulatorRegions : public Regions {};

TEST_F(AcceleratorRegions, EachClauseMovesWhatItSays) {
  for (const Clause& clause : {in(x_), out(x_), inout(x_), create(x_)}) {
    SCOPED_TRACE(static_cast<int>(clause.access));
    const bool enters = clause.access == Access::in || clause.access == Access::inout;
    const bool leaves = clause.access == Access::out || clause.access == Access::inout;
    std::ranges::copy(counted(), host_.begin());
    Region region(context_, clause);
    EXPECT_EQ(moved(), enters ? kBytes : 0);
    std::ranges::fill(host_, -1);
    if (enters) {
      EXPECT_EQ(seen(x_), counted());
    }
    fill(context_, 7, x_);
    EXPECT_EQ(host_, all(-1));
    moved();
    region.finish();
    EXPECT_EQ(moved(), leaves ? kBytes : 0);
    EXPECT_EQ(host_, all(leaves ? 7 : -1));
    EXPECT_FALSE(is_held(x_));
  }
}

TEST_F(AcceleratorRegions, InnerClausesOnlyExtendTheHold) {
  Region outer(context_, in(x_));
  fill(context_, 7, x_);
  moved();
  for (const View<double>& part : {x_, x_.block(2, 3, 4, 5).t()}) {
    for (const Clause& clause : {in(part), out(part), inout(part), create(part), present(part)}) {
      Region(context_with(), clause).finish();
    }
  }
  EXPECT_EQ(moved(), 0);
  EXPECT_EQ(seen(x_), all(7));
  outer.finish();
  EXPECT_EQ(host_, counted());
}

TEST_F(Regions, AnArrayIsHeldUntilItsLastRegionEnds) {
  Region first(context_, inout(x_));
  Region second(context_, inout(x_));
  first.finish();
  first.finish();
  EXPECT_TRUE(is_held(x_));
  fill(context_, 7, x_);
  EXPECT_EQ(host_, on_cpu() ? all(7) : counted());
  second.finish();
  EXPECT_EQ(host_, all(7));
  EXPECT_FALSE(is_held(x_));
}

TEST_F(Regions, TheSameArrayMayComeTwice) {
  for (const auto& clauses :
       {std::vector{in(x_), out(x_)}, std::vector{out(x_), in(x_)}, std::vector{inout(x_), in(x_.t())}}) {
    std::ranges::fill(host_, 2);
    Region region(context_, clauses);
    add(context_, 2, x_, 1, x_);
    region.finish();
    EXPECT_EQ(host_, all(6));
    EXPECT_FALSE(is_held(x_));
  }
}

TEST_F(Regions, AnyViewOfAHeldArrayUsesItsCopy) {
  double* data = host_.data();
  for (const View<double>& part : {x_.block(2, 3, 4, 5), x_.block(11, 9, 1, 1), x_.block(5, 0, 1, kCols), x_.t(),
                                   x_.t().block(1, 2, 3, 9), col_major(data, 120, 1), col_major(data + 7, 5, 20),
                                   row_major(data + 1, 7, 3, 17), col_major(data, 1, kCols, kRows + 1),
                                   x_.block(0, 0, 3, 2).batched(5, 2 * kRows), x_.block(1, 1, 3, 9).batched(3, 4)}) {
    std::ranges::copy(counted(), host_.begin());
    const Entries expected = seen(part);
    Region region(context_, inout(x_));
    if (!on_cpu()) std::ranges::fill(host_, -1);
    EXPECT_EQ(seen(part), expected);
    EXPECT_EQ(seen(device_view(part)), expected);
    fill(context_, 7, part);
    region.finish();
    EXPECT_EQ(host_, with(counted(), part, 7));
  }
}

TEST_F(Regions, GapsAreNeitherHeldNorWritten) {
  for (const View<double>& held :
       {x_.block(2, 1, 7, 8), x_.block(2, 1, 7, 8).t(), x_.block(2, 1, 3, 3).batched(2, 5 * kRows)}) {
    std::ranges::copy(counted(), host_.begin());
    const View<double> part = held.block(1, 1, 2, 2);
    const Entries expected = seen(part);
    Region region(context_, inout(held));
    EXPECT_EQ(seen(part), expected);
    EXPECT_FALSE(is_held(x_.block(9, 1, 3, 3)));
    std::ranges::fill(host_, -1);
    fill(context_, 7, held);
    fill(context_, 8, part);
    region.finish();
    EXPECT_EQ(host_, with(with(all(-1), held, 7), part, 8));
  }
}

TEST_F(Regions, RowBlocksOfOneArrayAreHeldSeparately) {
  const View<double> top = x_.block(0, 0, 5, kCols);
  const View<double> bottom = x_.block(5, 0, 7, kCols);
  Region upper(context_, out(top));
  Region lower(context_, out(bottom));
  fill(context_, 7, top);
  fill(context_, 8, bottom);
  EXPECT_FALSE(is_held(x_));
  upper.finish();
  EXPECT_EQ(host_, with(on_cpu() ? all(8) : counted(), top, 7));
  EXPECT_TRUE(is_held(bottom));
  lower.finish();
  EXPECT_EQ(host_, with(all(8), top, 7));
}

TEST_F(AcceleratorRegions, UpdatesMoveOnlyThePartNamed) {
  const View<double> part = x_.block(2, 3, 4, 5);
  const Region region(context_, in(x_.block(1, 0, 10, kCols)));
  std::ranges::fill(host_, -1);
  moved();
  update_device(part.t());
  EXPECT_EQ(moved(), 4 * 5 * 8);
  update_host(x_.block(1, 0, 10, kCols));
  const Entries edges_too = with(with(counted(), x_.block(0, 0, 1, kCols), -1), x_.block(11, 0, 1, kCols), -1);
  EXPECT_EQ(host_, with(edges_too, part, -1));

  fill(context_, 7, x_.block(1, 0, 10, kCols));
  update_host(part);
  EXPECT_EQ(host_, with(edges_too, part, 7));
}

TEST_F(Regions, TheDeviceViewIsForTheCallersOwnKernels) {
  const View<double> held = x_.block(2, 1, 7, 8);
  Region region(context_, inout(held));
  const View<double> on_device = device_view(held.block(1, 2, 3, 4));
  EXPECT_EQ(on_device.data() == held.block(1, 2, 3, 4).data(), on_cpu());
  // Nothing waits for this work but the region's end.
  const auto queue = home_device().open_side_queue();
  queue->add(0, {}, 0, on_device.matrix());
  region.finish();
  EXPECT_EQ(host_, with(counted(), held.block(1, 2, 3, 4), 0));
}

TEST_F(Regions, UnheldAndPartlyHeldDataAreErrors) {
  Entries other = all(1);
  const auto uses_of = [&](const View<double>& part) {
    return std::vector<std::function<void()>>{
        [=, this] { Region(context_, present(part)).finish(); },
        [=] { update_device(part); },
        [=] { update_host(part); },
        [=] { device_view(part); },
        [=, this] { Region(context_, in(part)).finish(); },
        [=, this] { fill(context_, 0, part); },
        [=, this] { sum(context_, part); },
        [&, part] { gemm(context_, 1, part, part.t(), 0, col_major(other.data(), part.rows(), part.rows())); },
        [&, part] {
          gemm(context_, 1, col_major(other.data(), part.rows(), 1), row_major(other.data(), 1, part.cols()), 0, part);
        }};
  };
  constexpr int kUsesThatNeedAHold = 4;
  for (int use = 0; use < kUsesThatNeedAHold; ++use) EXPECT_EQ(status_of(uses_of(x_)[use]), Status::not_present) << use;

  Region region(context_, inout(x_.block(2, 2, 5, 5)));
  for (const View<double>& part :
       {x_.block(1, 1, 7, 7), x_.block(3, 3, 5, 2), x_.block(3, 3, 2, 5), x_.block(0, 0, 3, 3)}) {
    for (const auto& use : uses_of(part)) EXPECT_EQ(status_of(use), Status::not_present);
  }
  region.finish();
  EXPECT_EQ(host_, counted());
  EXPECT_EQ(other, all(1));
}

TEST_F(Regions, AFailedEntryHoldsAndWritesNothing) {
  const View<double> left = x_.block(0, 0, kRows, 4);
  const View<double> right = x_.block(0, 4, kRows, 6);
  EXPECT_EQ(status_of([&] { Region(context_, out(left), present(right)).finish(); }), Status::not_present);
  EXPECT_EQ(status_of([&] { Region(context_, out(left), in(col_major(right.data(), 5, 2, 4))).finish(); }),
            Status::invalid_argument);
  EXPECT_FALSE(is_held(left));
  EXPECT_EQ(host_, counted());

  Region outer(context_, in(left));
  EXPECT_EQ(status_of([&] { Region(context_, in(left), present(right)).finish(); }), Status::not_present);
  EXPECT_TRUE(is_held(left));
  outer.finish();
  EXPECT_FALSE(is_held(left));
}

TEST_F(Regions, TheDestructorCopiesBackOnce) {
  std::optional<Region> keeper;
  {
    Region region(context_, out(x_), in(x_.block(0, 0, 0, 3)));
    keeper.emplace(std::move(region));
  }
  fill(context_, 7, x_);
  EXPECT_TRUE(is_held(x_));
  keeper.reset();
  EXPECT_EQ(host_, all(7));
  EXPECT_EQ(moved(), on_cpu() ? 0 : kBytes);
}

TEST_F(SimulatorRegions, AFailedFinishCanBeRetried) {
  Region region(context_, out(x_));
  fill(context_, 7, x_);
  simulator().sabotage(sim::Operation::copy, 1);
  EXPECT_EQ(status_of([&] { region.finish(); }), Status::device_failure);
  EXPECT_TRUE(is_held(x_));
  region.finish();
  EXPECT_EQ(host_, all(7));
}

TEST_F(SimulatorRegions, AnArrayHeldElsewhereCannotBeHeldOnAGpu) {
  for (const char* elsewhere : {"cpu", "gpu:2"}) {
    const Region outer(Context(elsewhere), in(x_));
    EXPECT_EQ(status_of([&] { Region(Context("gpu:1"), in(x_)).finish(); }), Status::invalid_argument);
  }
  EXPECT_FALSE(is_held(x_));
}

TEST_F(SimulatorRegions, AFullCardFailsTheEntry) {
  const View<double> left = x_.block(0, 0, kRows, 1);
  simulator().set_free_bytes(home_device().info().index, kBytes / 2);
  EXPECT_EQ(status_of([&] { Region(context_, out(left), out(x_.block(0, 1, kRows, 9))).finish(); }),
            Status::out_of_memory);
  EXPECT_FALSE(is_held(left));
  EXPECT_EQ(host_, counted());
}

/// Holds the operands on `keeper`'s device while `worker` multiplies them. Returns the bytes that the product moved.
Index multiply_in_region(const Context& keeper, const Context& worker, const PlacedProduct& placed) {
  Region region(keeper, {{Access::in, placed.a()}, {Access::in, placed.b()}, {Access::inout, placed.c()}});
  const Index staged = placed.run(worker).staged_bytes;
  region.finish();
  return staged;
}

TEST(RegionProducts, TakeEveryTypeFormAndPlacement) {
  const Context context = context_with({.offload = Offload::automatic});
  for (int placement = 0; placement < 64; ++placement) {
    const auto batching = static_cast<Batching>(placement / 5 % 4);
    const ExactProduct exact(
        in_placement(placement, {.type = kInputTypes[placement % 7],
                                 .size = {19, 13, 45, 1 + placement % 3},
                                 .beta = 2,
                                 .a = in_form(placement / 3 % 4, {.padding = 2, .batching = batching}),
                                 .b = in_form(placement / 9 % 4),
                                 .c = in_form(placement / 11 % 2, {.padding = 1})}));
    const PlacedProduct placed(exact);
    EXPECT_EQ(multiply_in_region(context, context, placed), 0) << describe(exact.spec);
    EXPECT_TRUE(placed.is_right());
  }
}

TEST(RegionProducts, TakeArraysLargerThanAPinnedBuffer) {
  const Layout odd{.memory = Memory::pageable, .padding = 3, .misalignment = 8};
  for (const Extent size : {Extent{600'000, 2, 1, 1}, Extent{1100, 1000, 2, 1}}) {
    const ExactProduct exact({.size = size, .beta = 2, .a = odd, .b = odd, .c = odd});
    const PlacedProduct placed(exact);
    multiply_in_region(context_with(), context_with(), placed);
    EXPECT_TRUE(placed.is_right());
  }
}

constexpr Case kHeld{.size = {30, 26, 34, 1},
                     .beta = 3,
                     .a = {.memory = Memory::pageable},
                     .b = {.memory = Memory::pinned},
                     .c = {.memory = Memory::pageable, .padding = 1}};

TEST(RegionProducts, UseTheCopyFromAnyContextAndThread) {
  std::vector<Context> workers = {context_with({.route = Route::residue}), Context("cpu")};
  for (const std::string& devices : device_lists()) workers.push_back(context_with({.devices = devices}));
  const ExactProduct exact(kHeld);
  on_threads(std::ssize(workers), [&](Index t) {
    const PlacedProduct placed(exact);
    multiply_in_region(context_with(), workers[t], placed);
    EXPECT_TRUE(placed.is_right());
  });
}

TEST(RegionProducts, ALoopMovesNothingBetweenTheEnds) {
  const Context context = context_with({.offload = Offload::automatic});
  std::vector<double> a(6 * 5, 1.0);
  std::vector<double> b(4 * 5, 2.0);
  std::vector<double> scratch(6 * 4);
  std::vector<double> c(6 * 4);
  const auto a_view = col_major(a.data(), 6, 5);
  const auto b_view = col_major(b.data(), 4, 5);
  const auto scratch_view = col_major(scratch.data(), 6, 4);
  const auto c_view = row_major(c.data(), 6, 4);

  Region region(context, in(a_view), in(b_view), create(scratch_view), out(c_view));
  const Index before = bytes_moved();
  fill(context, 0, c_view);
  for (int step = 1; step <= 10; ++step) {
    EXPECT_EQ(gemm(context, 1, a_view, b_view.t(), 0, scratch_view).gpus, on_cpu() ? 0 : 1);
    add(context, 1, scratch_view, 1, c_view);
    EXPECT_EQ(sum(context, c_view), 6 * 4 * 10 * step);
  }
  EXPECT_EQ(bytes_moved(), before);
  region.finish();
  EXPECT_EQ(c, std::vector<double>(6 * 4, 100));
}

TEST(SimulatorFailures, OfEveryStepOfARegion) {
  const Attempt attempt = [](const PlacedProduct& placed) {
    multiply_in_region(context_with(), context_with(), placed);
  };
  const ExactProduct exact(kHeld);
  shuffle_queues(exact, attempt);
  fail_every_step(exact, attempt, "simulator");
}

}  // namespace
}  // namespace anygemm::test
