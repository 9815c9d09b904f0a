// Operands that callbacks make, a panel at a time.
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "core/storage.hpp"
#include "support/child.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

/// The memory of the original that a callback copies from; pageable for a host callback.
std::vector<Memory> originals() {
  return on_cpu() ? std::vector{Memory::pageable} : std::vector{Memory::pageable, Memory::device};
}

using Hook = std::function<void()>;

/// Stands for a stored matrix, by a host callback or, for one in device memory, a device callback.
class Replica {
 public:
  /// `hook` runs at the start of each callback.
  Replica(const Matrix& original, Memory memory, const Hook& hook = {})
      : shape_(original), stored_(original.row_major ? original.t() : original) {
    shape_.data = nullptr;
    (memory == Memory::device ? generator.on_device : generator.on_host) = [=, this](const AnyPanel& panel) {
      ++calls;
      if (hook) hook();
      fill_panel(panel, memory == Memory::device);
    };
  }

  [[nodiscard]] Operand operand() const { return {shape_, generator}; }

  Generator generator;
  std::atomic<Index> calls = 0;

 private:
  void fill_panel(const AnyPanel& panel, bool on_device) const {
    const Matrix& to = panel.matrix;
    ASSERT_TRUE(to.type == stored_.type && !to.row_major && to.batch == 1 && to.ld >= to.rows && !is_empty(to));
    ASSERT_TRUE(panel.row >= 0 && panel.row + to.rows <= stored_.rows);
    ASSERT_TRUE(panel.col >= 0 && panel.col + to.cols <= stored_.cols);
    EXPECT_LT(to.rows * to.cols, stored_.rows * stored_.cols);
    const Matrix from = stored_.block(panel.row, panel.col, to.rows, to.cols);
    const Index element = size_of(to.type);
    const Copy copy{to.data, from.data, to.rows * element, to.cols, to.ld * element, from.ld * element};
    if (on_device) {
      gpu_at(panel.device).open_queue(panel.stream)->copy(copy);
    } else {
      for (Index j = 0; j < to.cols; ++j)
        std::memcpy(to.block(0, j, 1, 1).data, from.block(0, j, 1, 1).data, copy.bytes);
    }
  }

  Matrix shape_;
  Matrix stored_;
};

enum Made { kA = 1, kB = 2, kBoth = 3 };

/// `spec` with originals in `memory` for the operands that are `made`.
Case with_originals(Made made, Memory memory, Case spec) {
  for (Layout* layout : {(made & kA) != 0 ? &spec.a : nullptr, (made & kB) != 0 ? &spec.b : nullptr}) {
    if (layout == nullptr) continue;
    layout->memory = memory;
    layout->batching = Batching::single;
  }
  return spec;
}

Report run(const Context& context, const Case& spec, const PlacedProduct& placed, Made made, const Hook& hook = {}) {
  const Replica a(placed.a(), spec.a.memory, hook);
  const Replica b(placed.b(), spec.b.memory, hook);
  return gemm(context, spec.alpha, (made & kA) != 0 ? a.operand() : placed.a(),
              (made & kB) != 0 ? b.operand() : placed.b(), spec.beta, placed.c());
}

Report check(const Context& context, Made made, const Case& spec, const Hook& hook = {}) {
  const ExactProduct exact(spec);
  const PlacedProduct placed(exact);
  const Report report = run(context, spec, placed, made, hook);
  EXPECT_TRUE(placed.is_right()) << "made " << made;
  return report;
}

constexpr Case kSmall{.size = {30, 26, 34, 1}, .alpha = 2, .beta = 3};
constexpr Index kTight = 12 * kKiB;
/// Its panels are large enough to wake the copying threads.
constexpr Case kThreaded{.size = {2500, 3, 400, 1}, .alpha = 2, .beta = 3};

TEST(Generated, InEveryTypeFormAndPlacement) {
  int turn = 0;
  for (const Type type : kInputTypes) {
    for (const Memory memory : originals()) {
      for (const Made made : {kA, kB, kBoth}) {
        for (int form = 0; form < 4; ++form) {
          ++turn;
          const Case spec{.type = type,
                          .size = {37, 29, 45, turn % 5 == 0 ? 3 : 1},
                          .alpha = -1,
                          .beta = turn % 3,
                          .a = in_form(form),
                          .b = in_form((form + turn / 4) % 4, {.padding = 1}),
                          .c = in_form(turn / 3 % 4, {.padding = 2})};
          const Index budget = turn % 7 < 3 ? kTight : 64 * kMiB;
          const Report report = check(context_with({.memory = budget}), made,
                                      with_originals(made, memory, in_placement(turn * 11, spec)));
          EXPECT_LE(report.workspace_bytes, budget);
          EXPECT_EQ(report.gpus, on_cpu() ? 0 : 1);
        }
      }
    }
  }
}

TEST(Generated, OnBothRoutesAndSeveralDevices) {
  const Extent size = on_gpu() ? Extent{1500, 700, 1100, 1} : Extent{70, 40, 90, 1};
  std::vector<Options> choices = {{}};
  for (const std::string& devices : device_lists()) choices.push_back({.devices = devices});
  int turn = 0;
  for (Options options : choices) {
    for (const Route route : kRoutes) {
      options.route = route;
      const Context context = context_with(options);
      for (const Memory memory : originals()) {
        const auto made = static_cast<Made>(++turn % 3 + 1);
        const Report report = check(context, made, with_originals(made, memory, {.size = size, .beta = 2}));
        EXPECT_EQ(report.route, route_taken(route));
        EXPECT_EQ(report.gpus, on_cpu() ? 0 : std::ssize(context.devices()));
      }
    }
  }
}

TEST(Generated, LargerThanAPinnedBuffer) {
  for (const Extent size : {Extent{1'100'000, 1, 2, 1}, Extent{1500, 2, 900, 1}}) {
    EXPECT_GT(check(context_with(), kA, with_originals(kA, Memory::pageable, {.size = size})).workspace_bytes, 0);
  }
}

TEST(Generated, ThroughTheTypedInterface) {
  using Z = std::complex<double>;
  const auto ramp = generated<Z>(3, 2, [](const Panel<Z>& panel) {
    for (Index j = 0; j < panel.cols; ++j) {
      for (Index i = 0; i < panel.rows; ++i) panel(i, j) = Z(panel.row + i, panel.col + j);
    }
  });
  std::vector<Z> c(4);
  gemm(context_with(), 1.0, ramp.h(), ramp, 0.0, col_major(c.data(), 2, 2));
  EXPECT_EQ(c, (std::vector<Z>{{5, 0}, {5, -3}, {5, 3}, {8, 0}}));
}

TEST(Generated, CallbacksTakeTurnsUnlessConcurrent) {
  std::vector<std::pair<Options, Case>> choices = {{{.memory = kTight}, kSmall}, {{}, kThreaded}};
  if (!on_cpu()) choices.emplace_back(Options{.devices = device_lists()[1], .memory = kTight}, kSmall);
  for (const auto& [options, spec] : choices) {
    for (const Memory memory : originals()) {
      const ExactProduct exact(with_originals(kA, memory, in_memory(Memory::pageable, spec)));
      for (const bool concurrent : {false, true}) {
        const PlacedProduct placed(exact);
        std::atomic<int> inside = 0;
        Replica a(placed.a(), memory, [&] {
          EXPECT_TRUE(++inside == 1 || concurrent);
          std::this_thread::sleep_for(std::chrono::microseconds(200));  // Gives another thread the chance to enter.
          --inside;
        });
        a.generator.concurrent = concurrent;
        gemm(context_with(options), exact.spec.alpha, a.operand(), placed.b(), exact.spec.beta, placed.c());
        EXPECT_TRUE(placed.is_right());
        EXPECT_GT(a.calls, 1);
      }
    }
  }
}

TEST(Generated, NothingIsAskedForThatIsNotUsed) {
  for (const Memory memory : originals()) {
    for (const Case& spec : {Case{.size = kSmall.size, .alpha = 0, .beta = 2}, Case{.size = {5, 4, 0, 1}, .beta = 2},
                             Case{.size = {5, 0, 4, 1}}}) {
      check(context_with(), kBoth, with_originals(kBoth, memory, spec), [] { ADD_FAILURE() << "called back"; });
    }
  }
}

struct Refusal {
  Index call;
};

void refuse_every_call(const Context& context, const Case& spec) {
  const ExactProduct exact(spec);
  std::atomic<Index> calls = 0;
  check(context, kBoth, spec, [&] { ++calls; });
  const Index all_calls = calls;
  for (Index nth = 1; nth <= all_calls; ++nth) {
    const PlacedProduct placed(exact);
    calls = 0;
    try {
      run(context, spec, placed, kBoth, [&] {
        if (++calls == nth) throw Refusal{nth};  // NOLINT(bugprone-std-exception-baseclass): any type must pass.
      });
      ADD_FAILURE() << "nothing was thrown at call " << nth;
    } catch (const Refusal& refusal) {
      EXPECT_EQ(refusal.call, nth);
    }
  }
  check(context, kBoth, spec);
}

TEST(Generated, ACallbacksExceptionEndsTheCall) {
  for (const Memory memory : originals()) {
    const Case spec = with_originals(kBoth, memory, in_memory(Memory::pageable, kSmall));
    refuse_every_call(context_with({.memory = kTight}), spec);
    refuse_every_call(context_with(), with_originals(kBoth, memory, kThreaded));
    if (!on_cpu()) refuse_every_call(context_with({.devices = device_lists()[0], .memory = kTight}), spec);

    const auto error =
        error_of([&] { check(context_with(), kA, spec, [] { throw Error(Status::no_device, "the disk is gone"); }); });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->status(), Status::callback_failed);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "the disk is gone", error->what());
  }
}

/// The contract forbids it, but through the BLAS drop-in a callback may do so unknowingly.
TEST(Generated, ACallbackMayMultiply) {
  const Context context = context_with({.memory = 2 * kTight});
  const ExactProduct inner(in_memory(Memory::pageable, {.size = {9, 8, 7, 1}, .beta = 1}));
  for (const Memory memory : originals()) {
    check(context, kA, with_originals(kA, memory, kSmall), [&] {
      const PlacedProduct placed(inner);
      placed.run(context);
      EXPECT_TRUE(placed.is_right());
    });
  }
}

TEST(Generated, TheCpuNeedsAHostCallback) {
  const ExactProduct exact(in_memory(Memory::pageable, kSmall));
  const PlacedProduct placed(exact);
  Replica a(placed.a(), Memory::device);
  const auto multiply = [&](const Context& context) {
    gemm(context, kSmall.alpha, a.operand(), placed.b(), kSmall.beta, placed.c());
  };
  EXPECT_EQ(status_of([&] { multiply(Context("cpu")); }), Status::invalid_argument);
  EXPECT_TRUE(placed.is_untouched());

  const Replica on_host(placed.a(), Memory::pageable);
  a.generator.on_host = on_host.generator.on_host;
  multiply(Context("cpu"));
  EXPECT_TRUE(placed.is_right());
  EXPECT_EQ(a.calls, 0);

  a.generator = {};
  EXPECT_EQ(status_of([&] { multiply(context_with()); }), Status::invalid_argument);
}

TEST(AcceleratorGenerated, ADeviceCallbackAloneImpliesTheGpu) {
  const Case spec = with_originals(kA, Memory::device, in_memory(Memory::pageable, kSmall));
  EXPECT_EQ(check(context_with({.offload = Offload::automatic}), kA, spec).gpus, 1);
}

TEST(Fork, LeavesTheChildItsGeneratedOperands) {
  const Case spec = in_memory(Memory::pageable, {.size = {300, 40, 200, 1}, .beta = 1});
  const Context best(Options{.memory = 64 * kKiB, .offload = Offload::always});
  check(best, kBoth, spec);
  EXPECT_TRUE(passes_in_child([&] { EXPECT_EQ(check(best, kBoth, spec).gpus, 0); }));
  check(best, kBoth, spec);
}

/// Calls `campaign` for host and device callbacks, on one device and on two.
void for_each_kind(const std::function<void(const ExactProduct&, const Attempt&)>& campaign) {
  for (const Memory memory : originals()) {
    const Case spec = with_originals(kBoth, memory, kSmall);
    for (const char* devices : {"gpu:1", "gpu:1,2"}) {
      const Context context = context_with({.devices = devices, .memory = kTight});
      campaign(ExactProduct(spec), [&](const PlacedProduct& placed) { run(context, spec, placed, kBoth); });
    }
  }
}

TEST(SimulatorGenerated, AreRightInEveryOrderOfTheQueues) {
  for_each_kind([](const ExactProduct& exact, const Attempt& attempt) { shuffle_queues(exact, attempt); });
}

TEST(SimulatorGenerated, DeviceCallbacksGoWrongWithoutTheirWaits) {
  const Case spec = with_originals(kA, Memory::device, kSmall);
  const Attempt attempt = [&](const PlacedProduct& placed) {
    run(context_with({.memory = 4 * kKiB}), spec, placed, kA);
  };
  EXPECT_GT(count_missed(ExactProduct(spec), attempt, sim::Operation::wait), 0);
}

TEST(SimulatorFailures, OfEveryStepWithGeneratedOperands) {
  for_each_kind([](const ExactProduct& exact, const Attempt& attempt) { fail_every_step(exact, attempt); });
}

}  // namespace
}  // namespace anygemm::test
