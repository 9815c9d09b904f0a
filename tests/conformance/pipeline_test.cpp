// Operands that pass through the workspace in blocks, and the choice between the CPU and the GPU.
#include <cstdlib>
#include <vector>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using sim::Operation;

/// Under `kTight`, it takes many blocks.
constexpr Case kStreamed{.size = {30, 26, 34, 1}, .alpha = 2, .beta = 3};
constexpr Index kTight = 6 * kKiB;
/// Under `kRoomy`, its blocks are large enough to wake the copying threads.
constexpr Case kThreaded{.size = {1200, 150, 160, 1}, .alpha = 2, .beta = 3};
constexpr Index kRoomy = 1800 * kKiB;
/// One block that the calling thread copies. A and C, each way, are more than half of its pinned buffer.
constexpr Case kUnaided{.size = {450, 150, 300, 1}, .alpha = 2, .beta = 3, .a = {.padding = 1}, .c = {.padding = 3}};
constexpr Index kAmple = 64 * kMiB;

Report expect_within(Index budget, const ExactProduct& exact, Route route = Route::vendor) {
  const Report report = expect_exact(context_with({.memory = budget, .route = route}), exact, route_taken(route));
  EXPECT_LE(report.workspace_bytes, budget) << describe(exact.spec);
  return report;
}

Index bytes_of(const Image& x) { return x.shape.rows * x.shape.cols * x.shape.batch * size_of(x.shape.type); }

TEST(Pipeline, CutsEverySideForEveryType) {
  constexpr Index kBudget = 8 * kKiB;
  int turn = 0;
  for (const Type type : kInputTypes) {
    for (const Extent size : {Extent{900, 3, 5, 1}, Extent{3, 900, 5, 1}, Extent{5, 3, 1900, 1}, Extent{4, 3, 5, 210},
                              Extent{53, 47, 59, 2}}) {
      for (const int beta : {0, -3}) {
        ++turn;
        const Case spec{.type = type,
                        .size = size,
                        .alpha = 1,
                        .beta = beta,
                        .a = in_form(turn % 4, {.batching = turn % 3 == 0 ? Batching::single : Batching::strided}),
                        .b = in_form(turn / 4 % 4, {.padding = turn % 5}),
                        .c = in_form(turn / 3 % 2, {.padding = turn % 2})};
        expect_within(kBudget, ExactProduct(in_memory(turn % 7 == 0 ? Memory::pinned : Memory::pageable, spec)));
      }
    }
  }
  if (target() == Target::simulator) {
    EXPECT_LE(simulator().usage(home_device().info().index).peak_bytes, kBudget);
  }
}

TEST(Pipeline, TakesEveryPlacementUnderASmallBudget) {
  for (const int beta : {0, 3}) {
    ExactProduct exact({.size = {30, 26, 34, 2}, .beta = beta, .c = {.padding = 1}});
    for (int placement = 0; placement < 64; ++placement) {
      exact.spec = in_placement(placement, exact.spec);
      expect_within(kTight, exact);
    }
  }
}

TEST(Pipeline, CutsEverySideOnTheResidueRoute) {
  const Index many = on_gpu() ? 9000 : 1100;
  int placement = 63;
  for (const Extent size :
       {Extent{many, 60, 70, 1}, Extent{60, many, 70, 1}, Extent{40, 30, 2 * many, 1}, Extent{90, 80, 100, 7}}) {
    for (const int beta : {0, 3}) {
      expect_within(1200 * kKiB, ExactProduct(in_placement(placement, {.size = size, .beta = beta})), Route::residue);
      placement -= 3;
    }
  }
}

TEST(Pipeline, MovesMoreThanAPinnedBufferHolds) {
  constexpr Index kLong = 4 * kMiB / 8 + 4321;
  int turn = 0;
  for (const Extent size : {Extent{kLong, 2, 2, 1}, Extent{2, 1, kLong, 1}, Extent{1100, 1000, 2, 1},
                            Extent{2, kLong, 1, 1}, Extent{30, 40, 2, 500}}) {
    const Layout odd{.memory = Memory::pageable, .padding = ++turn % 3, .misalignment = 8 * (turn % 4)};
    // B's entries are at most 4 and sums have 32 bits, so A's must be small here.
    const ExactProduct exact({.size = size, .beta = 2, .a = odd, .b = odd, .c = odd}, integers(Type::f64, 1));
    expect_within(1024 * kMiB, exact);
  }
}

TEST(Pipeline, BringsHomeAResultThatFillsTheCallersPinnedBuffer) {
  // Idle cores may take over the larger one.
  for (const Extent& size : {Extent{500, 500, 20, 1}, Extent{620, 600, 2, 1}}) {
    expect_within(kAmple, ExactProduct(in_memory(Memory::pageable, {.size = size, .c = {.padding = 1}})));
  }
}

TEST(AcceleratorPipeline, MovesEachByteOnceWithAnAmpleBudget) {
  const Index scale = on_gpu() ? 30 : 1;
  for (const Extent size :
       {Extent{70 * scale, 60 * scale, 50 * scale, 1}, Extent{700 * scale, 90, 80, 1}, Extent{20, 30, 40, 3 * scale}}) {
    for (const int beta : {0, 1}) {
      ExactProduct exact({.size = size, .beta = beta, .a = {.padding = 3, .batching = Batching::single}});
      for (const Route route : kRoutes) {
        exact.spec = in_memory((beta == 0) == (route == Route::vendor) ? Memory::pinned : Memory::pageable, exact.spec);
        const Index before = bytes_moved();
        const Report report = expect_within(4096 * kMiB, exact, route);
        EXPECT_EQ(report.staged_bytes, bytes_of(exact.a) + bytes_of(exact.b) + (1 + beta) * bytes_of(exact.c));
        EXPECT_EQ(bytes_moved() - before, report.staged_bytes);
      }
    }
  }
}

TEST(AcceleratorPipeline, CountsTheBytesThatASmallBudgetMovesAgain) {
  const ExactProduct exact(in_memory(Memory::pageable, kStreamed));
  const Index before = bytes_moved();
  const Report report = expect_within(4 * kKiB, exact);
  EXPECT_GT(report.staged_bytes, bytes_of(exact.a) + bytes_of(exact.b) + 2 * bytes_of(exact.c));
  EXPECT_EQ(bytes_moved() - before, report.staged_bytes);
}

TEST(Pipeline, GivesTheSameBitsEveryTime) {
  const auto [m, n, k, batch] = on_gpu() ? Extent{900, 800, 1500, 1} : Extent{60, 50, 1500, 1};
  const Values sevenths = [whole = integers(Type::f64, 1)](Index member, Index row, Index col) {
    return whole(member, row, col) / 7.0;
  };
  const Layout host{.memory = Memory::pageable};
  const PlacedMatrix a({.rows = m, .cols = k}, host, sevenths);
  const PlacedMatrix b({.rows = k, .cols = n}, host, sevenths);
  for (const Route route : kRoutes) {
    const Context context = context_with({.memory = on_gpu() ? 8 * kMiB : 1200 * kKiB, .route = route});
    const auto multiply = [&] {
      const PlacedMatrix c({.rows = m, .cols = n}, host, sevenths);
      EXPECT_EQ(gemm(context, 0.3, a.matrix(), b.matrix(), 0.7, c.matrix()).route, route_taken(route));
      return c.bytes();
    };
    const std::vector<std::byte> first = multiply();
    for (int again = 0; again < 2; ++again) EXPECT_TRUE(multiply() == first);
  }
}

TEST(AcceleratorOffload, FollowsTheCostModelUnlessToldOtherwise) {
  const auto gpus_for = [](const Case& spec, Offload offload, Route route = Route::vendor) {
    return expect_exact(context_with({.route = route, .offload = offload}), spec, route).gpus;
  };
  const Case tiny{.size = {16, 16, 16, 1}, .beta = 1};
  const Index side = on_gpu() ? 4096 : 1536;
  const Case large{.size = {side, side, side, 1}};
  EXPECT_EQ(gpus_for(in_memory(Memory::pageable, tiny), Offload::automatic), 0);
  EXPECT_EQ(gpus_for(in_memory(Memory::pinned, tiny), Offload::automatic), 0);
  EXPECT_EQ(gpus_for(in_memory(Memory::pageable, large), Offload::automatic), 1);
  EXPECT_EQ(gpus_for(tiny, Offload::automatic), 1);
  EXPECT_EQ(gpus_for(in_memory(Memory::pageable, tiny), Offload::automatic, Route::residue), 1);
  EXPECT_EQ(gpus_for(in_memory(Memory::pageable, tiny), Offload::always), 1);
  EXPECT_EQ(gpus_for(tiny, Offload::never), 0);
}

Attempt under(Index budget) {
  return [context = context_with({.memory = budget})](const PlacedProduct& placed) { placed.run(context); };
}

TEST(SimulatorPipeline, IsRightInEveryOrderOfItsQueues) {
  for (const int placement : {63, 42, 57, 3, 60}) {
    shuffle_queues(ExactProduct(in_placement(placement, kStreamed)), under(kTight));
  }
  shuffle_queues(ExactProduct(in_memory(Memory::pageable, kThreaded)), under(kRoomy));
}

TEST(SimulatorPipeline, RunsOneSmallBlockOnOneQueue) {
  const auto finishes = [](Memory inputs, Memory result) {
    const ExactProduct exact({.size = {9, 8, 7, 1}, .a = {inputs}, .b = {inputs}, .c = {result}});
    const PlacedProduct placed(exact);
    const Attempt attempt = under(kAmple);
    simulator().reset(0);
    attempt(placed);
    const Index count = simulator().count(Operation::finish);
    EXPECT_TRUE(placed.is_right());
    return count;
  };
  EXPECT_EQ(finishes(Memory::managed, Memory::pinned), 1);
  // The host waits before it reads pageable memory, and before it lets go of its pinned buffer.
  EXPECT_EQ(finishes(Memory::device, Memory::pageable), 2);
  EXPECT_EQ(finishes(Memory::pageable, Memory::pageable), 3);
}

TEST(SimulatorOffload, WaitsOnceBeforeTheCpuReadsPinnedOperands) {
  const ExactProduct exact(in_memory(Memory::pinned, {.size = {9, 8, 7, 1}}));
  const PlacedProduct placed(exact);
  const Context context = context_with({.offload = Offload::automatic});
  simulator().reset(0);
  EXPECT_EQ(placed.run(context).gpus, 0);
  EXPECT_EQ(simulator().count(Operation::finish), 1);
}

TEST(SimulatorPipeline, ReusesTheCallersPinnedBufferOnlyAfterItsCopies) {
  const ExactProduct exact(in_memory(Memory::pageable, kUnaided));
  shuffle_queues(exact, under(kAmple), 2);
  EXPECT_GT(count_missed(exact, under(kAmple), Operation::finish), 1);
  fail_every_step(exact, under(kAmple));
}

TEST(SimulatorPipeline, GoesWrongWithoutItsFinishes) {
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    EXPECT_GT(count_missed(ExactProduct(in_memory(memory, kStreamed)), under(kTight), Operation::finish), 0);
  }
}

TEST(SimulatorPipeline, OrdersPinnedBlocksOnTheDeviceAlone) {
  const ExactProduct exact(in_memory(Memory::pinned, kStreamed));
  const PlacedProduct placed(exact);
  simulator().reset(0);
  under(kTight)(placed);
  EXPECT_GT(simulator().count(Operation::copy), 12);
  EXPECT_LE(simulator().count(Operation::finish), 4);
  EXPECT_GT(count_missed(exact, under(kTight), Operation::wait), 3);
  fail_every_step(exact, under(kTight));
}

TEST(SimulatorFailures, OfEveryStepOfThePipeline) {
  for (const int placement : {63, 57}) {
    fail_every_step(ExactProduct(in_placement(placement, kStreamed)), under(kTight));
  }
  fail_every_step(ExactProduct(in_memory(Memory::pageable, kThreaded)), under(kRoomy));
}

/// Returns the exit code.
int fail_pinned_allocations() {
  const ExactProduct exact(in_memory(Memory::pageable, kStreamed));
  // The pool gets by with the buffers that it has, so only the loss of its first must be an error.
  EXPECT_TRUE(fail_step(exact, under(kTight), "gemm", Operation::allocate, 1));
  for (Index nth = 1; nth <= 8; ++nth) fail_step(exact, under(kTight), "gemm", Operation::allocate, nth);
  expect_within(kTight, exact);
  return testing::Test::HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS;
}

TEST(SimulatorFailures, OfThePinnedBuffers) {
  // They are kept for the life of a process, so this takes a new one.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(fail_pinned_allocations()), testing::ExitedWithCode(EXIT_SUCCESS), "");
}

}  // namespace
}  // namespace anygemm::test
