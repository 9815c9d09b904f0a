// What only a simulated device can show: failures at every step, missing waits, and the use of other devices.
#include <functional>
#include <string>
#include <vector>

#include "conformance/trial.hpp"
#include "engine/engine.hpp"
#include "support/parallel.hpp"
#include "support/placed_product.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using sim::Operation;

constexpr int kSeeds = 16;
constexpr Case kResident{.size = {20, 18, 40, 1}, .alpha = 2, .beta = 3};
/// Its A must be rewritten for the vendor's GEMM: a call that needs workspace, yet not the host.
constexpr Case kPacked{.type = Type::c128, .size = {20, 18, 40, 1}, .beta = 3, .a = {.conjugated = true}};

int home() { return home_device().info().index; }

Case reseeded(Case spec) {
  ++spec.seed;
  return spec;
}

void expect_violation(const std::string& words, const std::function<void(Queue&)>& misuse) {
  const auto queue = home_device().open_queue({});
  EXPECT_EQ(status_of([&] {
              misuse(*queue);
              queue->finish();
            }),
            Status::device_failure);
  const std::vector<std::string> violations = simulator().take_violations();
  ASSERT_EQ(violations.size(), 1U) << words;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, violations[0]);
}

TEST(Simulator, RejectsWhatAGpuMightGetWrong) {
  const Buffer device(Memory::device, 64);
  const Buffer managed(Memory::managed, 64);
  const Buffer elsewhere(Memory::device, 64, &Context("gpu:2").engine().device());
  const auto clear = [](void* data, Index rows) {
    return [=](Queue& queue) { queue.add(0, {}, 0, {data, Type::f64, rows, 1, rows}); };
  };
  expect_violation("leave a block", clear(device.data(), 9));
  expect_violation("misaligned", clear(device.data() + 4, 1));
  expect_violation("other than device memory", clear(managed.data(), 1));
  expect_violation("another device's", clear(elsewhere.data(), 1));
  expect_violation("after its release", [&](Queue& queue) {
    void* workspace = queue.acquire(64);
    queue.release(workspace);
    clear(workspace, 1)(queue);
  });
  const ExactProduct exact(kPacked);
  const PlacedProduct placed(exact);
  expect_violation("conjugate", [&](Queue& queue) { queue.gemm({1, placed.a(), placed.b(), 0, placed.c()}); });
}

TEST(Simulator, PoisonsFreshMemory) {
  double value = 0;
  Buffer(Memory::device, sizeof value).read(&value, 0, sizeof value);
  EXPECT_NE(value, value);
}

TEST(Simulator, RunsASideQueueOnlyWhenSomethingWaitsForIt) {
  const double one = 1;
  const auto side = home_device().open_side_queue();
  const std::vector<std::function<void(const Event&)>> ways_to_wait = {
      [&](const Event&) { side->finish(); }, [](const Event& event) { event.finish(); },
      [](const Event&) { home_device().finish_all(); }};
  for (const auto& wait_for : ways_to_wait) {
    double copied = 0;
    side->copy({&copied, &one, sizeof one});
    const auto event = side->record();
    simulator().sabotage(Operation::finish, 1);
    wait_for(*event);
    EXPECT_EQ(copied, 0);
    wait_for(*event);
    EXPECT_EQ(copied, 1);
    EXPECT_TRUE(event->reached());
  }
}

/// Whether the workspaces of two calls on two streams were ever live together.
bool workspaces_overlap(std::uint64_t seed, bool drop_wait) {
  const Context context = context_with({.route = Route::vendor});
  const ExactProduct exact(kPacked);
  const PlacedProduct first(exact);
  const PlacedProduct second(exact);
  simulator().reset(seed);
  const Index bytes = first.run(context, {.stream = simulator().create_stream(home())}).workspace_bytes;
  if (drop_wait) simulator().sabotage(Operation::wait, 1);
  second.run(context, {.stream = simulator().create_stream(home())});
  simulator().drain();
  EXPECT_TRUE(first.is_right());
  EXPECT_TRUE(second.is_right());
  return simulator().usage(home()).peak_bytes > bytes;
}

TEST(Simulator, ExposesADroppedWait) {
  int exposed = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    EXPECT_FALSE(workspaces_overlap(seed, false));
    exposed += workspaces_overlap(seed, true) ? 1 : 0;
  }
  EXPECT_GT(exposed, 0);
}

TEST(SimulatorFailures, OfEveryStepOnTheVendorsRoute) {
  fail_every_step(context_with({.memory = 12'000}), in_memory(Memory::pinned, kPacked), Route::vendor);
  fail_every_step(context_with({.route = Route::vendor}), kPacked, Route::vendor);
}

TEST(SimulatorFailures, OfEveryStepOnTheSkinnyRoute) {
  fail_every_step(context_with({.route = Route::skinny}), {.size = {3, 2, 30000, 1}, .beta = 3}, Route::skinny);
}

TEST(SimulatorBudget, ASkinnyProductWithNoRoomForItsSumsIsPlannedAnew) {
  const ExactProduct exact({.type = Type::c128, .size = {4, 4, 100'000, 1}, .b = {.conjugated = true}});
  const PlacedProduct placed(exact);
  const Report roomy = expect_exact(context_with(), exact, Route::skinny);
  ASSERT_GT(roomy.workspace_bytes, 0);
  simulator().set_free_bytes(home(), 8000);
  EXPECT_EQ(placed.run(context_with()).route, Route::vendor);
  EXPECT_TRUE(placed.is_right());
}

TEST(SimulatorFailures, OfEveryStepOnTheResidueRoute) {
  Case spec = in_memory(Memory::managed, kResident);
  spec.size = {130, 3, 40, 2};
  fail_every_step(context_with({.memory = 1'000'000, .route = Route::residue}), spec, Route::residue);
}

TEST(SimulatorFailures, OfRepairsAndNativeTilesAreReported) {
  const Trial trial(family_named("one_nan"), Type::f64, {130, 132, 40, 1});
  const Context context = context_with({.route = Route::residue});
  const Outcome right = trial.run(context);
  EXPECT_EQ(right.report.route, Route::residue);
  const Index launches = simulator().count(Operation::launch);
  for (Index nth = 1; nth <= launches; ++nth) {
    simulator().sabotage(Operation::launch, nth);
    const auto status = status_of([&] { EXPECT_TRUE(trial.run(context).has_bits_of(right)) << nth; });
    EXPECT_EQ(status, Status::device_failure) << nth << " of " << launches;
  }
}

TEST(SimulatorFailures, OfEveryStepWhileTheCpuStages) {
  fail_every_step(Context(Options{.devices = "cpu", .memory = 8000}), kResident, Route::vendor);
}

TEST(SimulatorFailures, AFullCardMakesACallSmallerOrFailsItCleanly) {
  const ExactProduct exact(in_memory(Memory::pageable, kResident));
  for (const Context& context : {context_with(), context_with({.memory = 1 << 30, .route = Route::residue})}) {
    simulator().set_free_bytes(home(), 10'000);
    EXPECT_LE(expect_exact(context, exact, Route::vendor).workspace_bytes, 10'000);

    simulator().set_free_bytes(home(), 0);
    const PlacedProduct placed(exact);
    EXPECT_EQ(status_of([&] { placed.run(context); }), Status::out_of_memory);
    EXPECT_TRUE(placed.is_untouched());
  }
}

TEST(SimulatorBudget, IsAQuarterOfFreeMemoryByDefault) {
  simulator().set_free_bytes(home(), 40'000);
  expect_exact(context_with(), in_memory(Memory::pageable, kResident), Route::vendor);
  EXPECT_LE(simulator().usage(home()).peak_bytes, 10'000);
}

TEST(SimulatorBudget, IsSharedByThreadsAndStreams) {
  constexpr Index kBudget = 16'000;
  const Context context = context_with({.memory = kBudget, .route = Route::vendor});
  const ExactProduct resident(kPacked);
  on_threads(6, [&](Index t) {
    void* stream = simulator().create_stream(home());
    for (int call = 0; call < 5; ++call) {
      const PlacedProduct placed(resident);
      EXPECT_GT(2 * placed.run(context, {.stream = stream}).workspace_bytes, kBudget);
      if (t % 2 == 0) expect_exact(context, in_memory(Memory::pageable, kPacked), Route::vendor);
      home_device().open_queue(stream)->finish();
      EXPECT_TRUE(placed.is_right());
    }
  });
  EXPECT_LE(simulator().usage(home()).peak_bytes, kBudget);
}

class SimulatorPocket : public testing::Test {
 protected:
  SimulatorPocket() { install(); }
  ~SimulatorPocket() override { simulator().reset(0); }

  void install() const { simulator().set_pocket(home(), {reinterpret_cast<char*>(pocket_.data()), kBytes}); }

  static constexpr Index kBytes = 32 * kKiB;
  const Buffer pocket_{Memory::device, kBytes};
  const Context context_ = context_with({.route = Route::vendor});
};

TEST_F(SimulatorPocket, ServesOnlyTheCallsThatFit) {
  const Case small = in_memory(Memory::managed, kResident);
  simulator().set_free_bytes(home(), 0);
  EXPECT_GT(expect_exact(context_, small, Route::vendor).workspace_bytes, 0);
  simulator().set_free_bytes(home(), kMiB);
  Case large = small;
  large.size.k = 200;
  EXPECT_GT(expect_exact(context_, large, Route::vendor).workspace_bytes, kBytes);
  EXPECT_EQ(simulator().count(Operation::acquire), 1);
}

TEST_F(SimulatorPocket, ServesOneStreamsCallsInARowAndThenAnothers) {
  const ExactProduct exact(kPacked);
  const std::array<PlacedProduct, 3> placed{PlacedProduct(exact), PlacedProduct(exact), PlacedProduct(exact)};
  void* stream = simulator().create_stream(home());
  const auto queue = home_device().open_queue(stream);
  placed[0].run(context_, {.stream = stream});
  placed[1].run(context_, {.stream = stream});
  EXPECT_EQ(simulator().count(Operation::acquire), 0);
  queue->finish();
  placed[2].run(context_, {.stream = simulator().create_stream(home())});
  EXPECT_EQ(simulator().count(Operation::acquire), 0);
  simulator().drain();
  for (const PlacedProduct& product : placed) EXPECT_TRUE(product.is_right());
}

/// The per-thread stream has one handle for a different stream in each thread.
TEST_F(SimulatorPocket, HoldsNoThreadBehindAnother) {
  const ExactProduct exact(kPacked);
  const std::array<PlacedProduct, 2> placed{PlacedProduct(exact), PlacedProduct(exact)};
  void* stream = simulator().create_stream(home());
  expect_exact(context_with({.route = Route::residue}), kResident, Route::residue);  // No earlier turn is pending now.
  placed[0].run(context_, {.stream = stream});
  const Index waits = simulator().count(Operation::wait);
  on_threads(1, [&](Index) { placed[1].run(context_, {.stream = stream}); });
  EXPECT_EQ(simulator().count(Operation::wait), waits);
  simulator().drain();
  for (const PlacedProduct& product : placed) EXPECT_TRUE(product.is_right());
}

TEST_F(SimulatorPocket, IsFreeAgainAfterEveryFailure) {
  fail_every_step(ExactProduct(in_memory(Memory::pageable, kResident)), [&](const PlacedProduct& placed) {
    install();
    placed.run(context_);
  });
  EXPECT_EQ(simulator().count(Operation::acquire), 0);
}

TEST_F(SimulatorPocket, IsNeverSharedByThreadsOrStreams) {
  on_threads(6, [&](Index t) {
    Case spec = kPacked;
    spec.seed += t;
    const ExactProduct exact(spec);
    void* stream = simulator().create_stream(home());
    for (int call = 0; call < 10; ++call) {
      const PlacedProduct placed(exact);
      placed.run(context_, {.stream = stream});
      if (t % 2 == 0) expect_exact(context_, in_memory(Memory::pageable, spec), Route::vendor);
      home_device().open_queue(stream)->finish();
      EXPECT_TRUE(placed.is_right());
    }
  });
}

/// The operands arrive by earlier work on `stream`, and later work on it takes the result away.
void check_ordering(void* stream, const CallOptions& call) {
  for (const Case& spec : {kResident, kPacked, in_memory(Memory::pinned, kResident)}) {
    const ExactProduct stale(spec);
    const ExactProduct fresh(reseeded(spec));
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Route route = seed % 4 == 0 ? Route::residue : Route::vendor;
      const PlacedProduct source(fresh);
      PlacedProduct placed(stale);
      PlacedProduct result(stale);
      simulator().reset(seed);
      const auto queue = home_device().open_queue(stream);
      placed.become(source, *queue);
      EXPECT_EQ(placed.run(context_with({.route = route}), call).route, route);
      result.become(placed, *queue);
      queue->finish();
      EXPECT_TRUE(result.is_right());
    }
  }
}

TEST(SimulatorStreams, ACallIsOrderedOnItsStream) {
  void* stream = simulator().create_stream(home());
  check_ordering(stream, {.stream = stream});
}

TEST(SimulatorStreams, ACallWithoutOneFollowsTheDefaultStream) { check_ordering(nullptr, {}); }

TEST(SimulatorStreams, HostResultsAreReadyOnReturn) {
  Case spec = kResident;
  spec.c.memory = Memory::pageable;
  const ExactProduct exact(spec);
  const PlacedProduct placed(exact);
  placed.run(context_with(), {.stream = simulator().create_stream(home())});
  EXPECT_TRUE(placed.is_right());
}

TEST(SimulatorCapture, RecordsTheVendorsRouteWithoutWaiting) {
  const ExactProduct exact(kResident);
  const PlacedProduct placed(exact);
  void* stream = simulator().create_stream(home());
  simulator().begin_capture(stream);
  EXPECT_EQ(placed.run(context_with({.route = Route::residue}), {.stream = stream}).route, Route::vendor);
  simulator().end_capture(stream);
  simulator().drain();
  EXPECT_TRUE(placed.is_untouched());
  simulator().replay(stream);
  simulator().drain();
  EXPECT_TRUE(placed.is_right());
}

TEST(SimulatorCapture, RefusesWhatNeedsWorkspace) {
  for (const Case& spec : {kPacked, in_memory(Memory::pinned, kResident)}) {
    const ExactProduct exact(spec);
    const PlacedProduct placed(exact);
    void* stream = simulator().create_stream(home());
    simulator().begin_capture(stream);
    EXPECT_EQ(status_of([&] { placed.run(context_with(), {.stream = stream}); }), Status::invalid_argument);
    simulator().end_capture(stream);
    simulator().replay(stream);
    simulator().drain();
    EXPECT_TRUE(placed.is_untouched());
  }
}

TEST(SimulatorDevices, AutoSkipsTheDisplayCard) {
  EXPECT_EQ(Context().device().index, 1);
  EXPECT_EQ(Context().device().backend, "sim");
  for (const DeviceInfo& device : inventory().devices) {
    if (device.is_cpu()) continue;
    EXPECT_EQ(Context("uuid=" + device.uuid).device().index, device.index);
    EXPECT_EQ(Context("pci=" + device.pci).device().index, device.index);
  }
  EXPECT_EQ(status_of([] { return Context("gpu:3"); }), Status::no_device);
}

TEST(SimulatorDevices, OperandsOnAnotherDeviceAreStaged) {
  for (const char* other : {"gpu:0", "gpu:2"}) {
    for (const Route route : {Route::vendor, Route::residue}) {
      const Report report = expect_exact(context_with({.devices = other, .route = route}), kResident, route);
      EXPECT_GT(report.staged_bytes, 0);
    }
  }
  EXPECT_EQ(simulator().usage(home()).peak_bytes, 0);
}

}  // namespace
}  // namespace anygemm::test
