// One product shared among several devices.
#include <array>
#include <string>

#include "support/parallel.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr Case kShared{.size = {40, 36, 20, 1}, .alpha = 2, .beta = 3};

void expect_all_take_part(const Context& context, const Case& spec, Route route = Route::vendor) {
  EXPECT_EQ(expect_exact(context, spec, route).gpus, std::ssize(context.devices())) << describe(spec);
}

TEST(AcceleratorDevices, ShareRowsColumnsOrMembers) {
  int turn = 0;
  for (const std::string& devices : device_lists()) {
    SCOPED_TRACE(devices);
    const Context context = context_with({.devices = devices, .route = Route::vendor});
    for (const Type type : kInputTypes) {
      for (const Extent size :
           {Extent{701, 2, 9, 1}, Extent{1, 701, 9, 1}, Extent{2, 1, 9, 7}, Extent{67, 59, 33, 2}}) {
        ++turn;
        const Case spec{.type = type,
                        .size = size,
                        .beta = turn % 3,
                        .a = in_form(turn % 4, {.batching = turn % 5 == 0 ? Batching::single : Batching::strided}),
                        .b = in_form(turn / 4 % 4),
                        .c = in_form(turn / 7 % 2, {.padding = 2})};
        expect_all_take_part(context, in_placement(turn * 11, spec));
      }
    }
  }
}

TEST(AcceleratorDevices, TakeEveryPlacementWithinTheBudget) {
  constexpr Index kBudget = 8 * kKiB;
  const Context context = context_with({.devices = device_lists()[0], .memory = kBudget});
  for (int placement = 0; placement < 64; ++placement) {
    const Report report = expect_exact(context, in_placement(placement, kShared), Route::vendor);
    EXPECT_EQ(report.gpus, 2);
    EXPECT_LE(report.workspace_bytes, kBudget);
  }
}

TEST(AcceleratorDevices, ShareTheResidueRoute) {
  const Extent size = on_gpu() ? Extent{1500, 1300, 700, 1} : Extent{70, 50, 60, 1};
  for (const std::string& devices : device_lists()) {
    const Context context = context_with({.devices = devices, .route = Route::residue});
    expect_all_take_part(context, {.size = size, .beta = 2}, Route::residue);
    expect_all_take_part(context, in_memory(Memory::pageable, {.type = Type::c128, .size = size}), Route::residue);
  }
}

TEST(AcceleratorDevices, LeaveOneEntryToOneOfThem) {
  const Context context = context_with({.devices = device_lists()[1]});
  EXPECT_EQ(expect_exact(context, Case{.size = {1, 1, 50, 1}}, Route::vendor).gpus, 1);
}

TEST(AcceleratorDevices, ScaleCWithoutAProduct) {
  for (const Memory memory : kMemories) {
    expect_exact(context_with({.devices = device_lists()[0]}),
                 in_memory(memory, {.size = kShared.size, .alpha = 0, .beta = 2}), Route::vendor);
  }
}

TEST(AcceleratorDevices, DoNotDeadlockWhenListedInOppositeOrders) {
  const std::array<std::string, 2> lists = {device_lists()[0], on_gpu() ? device_lists()[1] : "gpu:2,1"};
  on_threads(4, [&](Index t) {
    const Context context = context_with({.devices = lists[t % 2], .memory = 16 * kKiB});
    for (int call = 0; call < 16; ++call) expect_all_take_part(context, in_placement(call * 5 + t, kShared));
  });
}

TEST(SimulatorDevices, TakeOperandsFromAnyOfThem) {
  const Context context = context_with({.devices = "gpu:1,2"});
  for (int owners = 0; owners < 27; ++owners) {
    Case spec = kShared;
    spec.a.owner = &gpu_at(owners / 9);
    spec.b.owner = &gpu_at(owners / 3 % 3);
    spec.c.owner = &gpu_at(owners % 3);
    expect_all_take_part(context, spec);
  }
  EXPECT_EQ(simulator().usage(0).peak_bytes, 0);
}

TEST(SimulatorDevices, LeaveCUntouchedIfOneHasNoRoom) {
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    const ExactProduct exact(in_memory(memory, kShared));
    for (const char* devices : {"gpu:1,2", "gpu:2,1"}) {
      const PlacedProduct placed(exact);
      simulator().set_free_bytes(2, 0);
      // With a budget of its own, a call learns of the shortage only when it asks for the workspace.
      for (const Context& context :
           {context_with({.devices = devices}), context_with({.devices = devices, .memory = kMiB})}) {
        EXPECT_EQ(status_of([&] { placed.run(context); }), Status::out_of_memory);
        EXPECT_TRUE(placed.is_untouched());
      }
    }
  }
}

TEST(SimulatorDevices, AreRightInEveryOrderOfTheirQueues) {
  for (const std::string& devices : device_lists()) {
    const Context context = context_with({.devices = devices, .memory = 8 * kKiB});
    for (const int placement : {0, 63, 28}) {
      shuffle_queues(
          ExactProduct(in_placement(placement, kShared)), [&](const PlacedProduct& x) { x.run(context); }, 10);
    }
  }
}

TEST(SimulatorFailures, OfEveryStepOnSeveralDevices) {
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    fail_every_step(context_with({.devices = "gpu:1,2", .memory = 12 * kKiB}), in_memory(memory, kShared),
                    Route::vendor);
  }
}

}  // namespace
}  // namespace anygemm::test
