// Fourier transforms.
#include <fftw3.h>
#include <sys/mman.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "conformance/fft_trial.hpp"
#include "core/fft.hpp"
#include "support/child.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using Lengths = std::vector<Index>;
using Z = std::complex<double>;

constexpr std::array kTypes = {Type::c128, Type::f64, Type::c64, Type::f32};
constexpr FftSide kPageable{.memory = Memory::pageable};

int gpus() { return on_cpu() ? 0 : 1; }
Spacing spacing(int number) { return static_cast<Spacing>(number % kSpacings); }

/// One of 16: each type, in each direction, in place and not.
FftCase kind(int number, const Lengths& lengths, Index batch) {
  return {kTypes[number % 4], lengths, batch, number / 4 % 2 == 0, number / 8 % 2 == 1};
}

FftCase spaced(FftCase given, int signal, int spectrum) {
  given.signal.spacing = spacing(signal);
  given.spectrum.spacing = spacing(given.in_place && !is_complex(given.type) ? spectrum % 2 : spectrum);
  return given;
}

FftCase in_memory(FftCase given, Memory signal, Memory spectrum) {
  given.signal.memory = signal;
  given.spectrum.memory = spectrum;
  return given;
}

TEST(Fft, HasTheDocumentedSignAndScale) {
  const FftPlan plan(context_with(), {.lengths = {4}});
  std::array<Z, 4> x = {0, 1, 0, 0};
  EXPECT_EQ(plan.forward(x.data(), x.data()).gpus, gpus());
  EXPECT_EQ(x, (std::array<Z, 4>{Z(1, 0), Z(0, -1), Z(-1, 0), Z(0, 1)}));
  plan.backward(x.data(), x.data(), 0.5);
  EXPECT_EQ(x, (std::array<Z, 4>{0, 2, 0, 0}));
}

TEST(Fft, AgreesWithTheDefinition) {
  const Context context = context_with();
  const std::vector<Lengths> shapes = {{1},    {2},    {7},      {30},      {64},      {97},      {1, 6},
                                       {5, 1}, {8, 8}, {13, 10}, {3, 1, 4}, {4, 6, 5}, {2, 3, 1}, {7, 2, 16}};
  for (int turn = 0; const Lengths& lengths : shapes) {
    for (int number = 0; number < 16; ++number)
      EXPECT_EQ(expect_fft(context, kind(number, lengths, 1 + ++turn % 3)).gpus, gpus());
  }
}

TEST(Fft, AgreesWithFftwAtLargeAndPrimeLengths) {
  const Context context = context_with();
  std::vector<Lengths> shapes = {{4096}, {10007}, {131, 127}, {18, 31, 32}};
  if (on_gpu()) shapes.insert(shapes.end(), {{1 << 18}, {2 * 65537}, {300000}, {509, 512}, {64, 72, 60}});
  for (int turn = 0; const Lengths& lengths : shapes) {
    for (int number = 0; number < 16; ++number, ++turn) {
      const FftCase given = kind(number, lengths, 1 + turn % 2);
      expect_fft(context, spaced(given, turn / 3 % 4, turn / 3 % 4));
    }
  }
}

TEST(Fft, TakesEverySpacing) {
  const Context context = context_with();
  const std::vector<Lengths> shapes = {{12}, {9}, {6, 5}, {3, 8}, {4, 3, 6}, {2, 5, 7}, {16}};
  for (int turn = 0; turn < 8 * kSpacings * kSpacings; ++turn) {
    FftCase given = spaced(kind(turn / 36 + turn % 5 / 4 * 8, shapes[turn % 7], 3), turn, turn / kSpacings);
    given.scale = turn % 11 < 4 ? 0.375 : 1;
    expect_fft(context, given);
    expect_fft(context, in_memory(given, kMemories[turn % 4], kMemories[turn / 5 % 4]));
  }
}

TEST(Fft, TakesEveryPlacementAndAlignmentWithinTheBudget) {
  constexpr Index kBudget = 24 * kKiB;
  const Context context = context_with({.memory = kBudget});
  for (int turn = 0; turn < 256; ++turn) {
    FftCase given = kind(turn / 16, turn % 3 == 0 ? Lengths{5, 9} : Lengths{63}, 41);
    given = in_memory(given, kMemories[turn % 4], kMemories[turn / 4 % 4]);
    given.signal.offset = std::array{0, 8, 4, 0, 1}[turn % 5];
    given.spectrum.offset = std::array{0, 0, 8, 0, 4, 0, 3}[turn % 7];
    EXPECT_LE(expect_fft(context, given).workspace_bytes, kBudget);
  }
}

TEST(Fft, LeavesThePaddingOfARealOutputAlone) {
  // Members lie 34 apart, as in place. At this length cuFFT writes to the two numbers between them.
  expect_fft(context_with(), spaced({.type = Type::f32, .lengths = {32}, .batch = 4, .forward = false}, 1, 0));
}

/// The vendors choose their kernels by lengths and strides, and each kernel has its own habits.
TEST(Fft, TakesRandomLengthsAndSpacings) {
  const Context context = context_with();
  for (int turn = 0; turn < (on_gpu() ? 160 : 32); ++turn) {
    auto below = [turn, draw = 0](int count) mutable { return static_cast<int>(hash(turn, ++draw) % count); };
    Lengths lengths(1 + below(3));
    for (Index& n : lengths) {
      const int power = 1 << below(1 + 12 / static_cast<int>(lengths.size()));
      n = power + (below(3) == 0 ? 0 : below(power));
    }
    const FftCase given = kind(turn, lengths, 1 + below(4));
    const int signal = below(kSpacings);
    expect_fft(context, spaced(given, signal, below(kSpacings)));
  }
}

TEST(Fft, TakesStridesPast32Bits) {
  constexpr Index kStride = (Index{1} << 31) + 1;
  constexpr Index kBytes = 4 * kStride * sizeof(Z);
  const Allocation sparse(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      [](void* block) { munmap(block, kBytes); });
  ASSERT_NE(sparse.get(), MAP_FAILED);
  Z* x = static_cast<Z*>(sparse.get());
  x[kStride] = 1;
  FftPlan(context_with(), {.lengths = {4}, .signal = {{kStride}}, .spectrum = {{kStride}}}).forward(x, x);
  EXPECT_EQ(x[3 * kStride], Z(0, 1));
  FftPlan(context_with(), {.lengths = {2}, .batch = 4, .signal = {{}, kStride}, .spectrum = {{}, kStride}})
      .forward(x, x);
  EXPECT_EQ(x[3 * kStride + 1], Z(0, 1));
}

TEST(Fft, ScalesLongRuns) {
  for (const Type type : kTypes)
    expect_fft(context_with(), {.type = type, .lengths = {1500}, .batch = 3, .scale = -0.1});
}

TEST(Fft, MayOverwriteItsInputOnlyIfAllowed) {
  FftCase given{.type = Type::f64, .lengths = {16, 8}, .batch = 4, .forward = false};
  if (on_cpu()) given.signal = given.spectrum = kPageable;
  EXPECT_GT(expect_fft(context_with(), given).staged_bytes, 0);
  given.overwrite_input = true;
  EXPECT_EQ(expect_fft(context_with(), given).staged_bytes, 0);
}

TEST(Fft, RefusesABudgetThatHoldsNoTransform) {
  const FftCase given{.lengths = {1000}, .signal = {.memory = Memory::pageable, .offset = 1}};
  const FftTrial trial(given);
  const auto error = error_of([&] { trial.run(FftPlan(context_with({.memory = kKiB}), spec_of(given))); });
  ASSERT_TRUE(error);
  EXPECT_EQ(error->status(), Status::out_of_memory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "forward fft of 1000 complex128", error->what());
  EXPECT_TRUE(trial.is_untouched());
}

TEST(Fft, RejectsBadArguments) {
  const Context context = context_with();
  const auto expect_rejected = [](const char* words, const std::function<void()>& call) {
    const Error error = error_of(call).value_or(Error(Status::wrong_result, "it passed"));
    EXPECT_EQ(error.status(), Status::invalid_argument) << words;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  };
  constexpr Index kHuge = Index{1} << 40;
  const std::vector<std::pair<const char*, FftSpec>> specs = {
      {"0 lengths", {}},
      {"4 lengths", {.lengths = {2, 2, 2, 2}}},
      {"at least 1", {.lengths = {4, 0}}},
      {"must be float32", {.type = Type::f16, .lengths = {4}}},
      {"negative", {.lengths = {4}, .batch = -1}},
      {"2^54", {.lengths = {kHuge, kHuge}}},
      {"2^54", {.lengths = {kHuge}, .batch = kHuge}},
      {"1 strides for 2 axes", {.lengths = {4, 4}, .signal = {{1}}}},
      {"spectrum is -1", {.lengths = {4}, .spectrum = {{-1}}}},
      {"span 4 elements", {.lengths = {4}, .batch = 2, .signal = {{1}, 3}}}};
  for (const auto& entry : specs) expect_rejected(entry.first, [&] { FftPlan(context, entry.second); });

  std::vector<Z> x(16, 1);
  auto* real = reinterpret_cast<double*>(x.data());
  const FftPlan plan(context, {.lengths = {4}, .spectrum = {{2}}});
  expect_rejected("null pointer", [&] { plan.forward(static_cast<Z*>(nullptr), x.data()); });
  expect_rejected("float64, not complex128", [&] { plan.forward(real, &x[8]); });
  expect_rejected("overlaps", [&] { plan.forward(x.data(), &x[3]); });
  expect_rejected("same strides", [&] { plan.forward(x.data(), x.data()); });
  expect_rejected("padded rows", [&] { FftPlan(context, {Type::f64, {2, 4}}).forward(real, x.data()); });
  FftPlan(context, {.lengths = {4}, .batch = 0}).forward(x.data(), &x[8]);
  EXPECT_EQ(x, std::vector<Z>(16, 1));

  // Woven into each other, they still share no element.
  FftPlan(context, {.lengths = {4}, .signal = {{2}}, .spectrum = {{2}}}).forward(x.data(), &x[1]);
  EXPECT_EQ(std::vector(x.begin(), x.begin() + 4), (std::vector<Z>{1, 4, 1, 0}));
}

TEST(Fft, TellsTheSizesOfItsArrays) {
  const FftPlan plan(context_with(), {.type = Type::f32, .lengths = {3, 6}, .batch = 2, .padded = true});
  EXPECT_EQ(plan.spectrum_size(), 2 * 3 * 4);
  EXPECT_EQ(plan.signal_size(), 2 * 3 * 8 - 2);
}

TEST(Fft, UsesTheCopiesOfARegion) {
  const Context context = context_with();
  // Rows of 10 in a pitch of 11, planes of 6 rows in a pitch of 8, and members 89 apart.
  const FftSide side{Spacing::padded_rows, Memory::pageable};
  const FftCase given{.lengths = {6, 10}, .batch = 3, .signal = side, .spectrum = side};
  const FftPlan plan(context, spec_of(given));
  const FftTrial trial(given);
  const auto view = [](std::byte* data, Index rows) {
    return col_major(reinterpret_cast<Z*>(data), rows, 6, 11).batched(3, 89);
  };
  for (const Index rows : {9, 1}) {
    const Region part(context, in(view(trial.input() + (rows == 1 ? sizeof(Z) : 0), rows)));
    EXPECT_EQ(status_of([&] { trial.run(plan); }), Status::not_present);
  }
  Region region(context, in(view(trial.input(), 10)), out(view(trial.output(), 10)));
  const Index moved = bytes_moved();
  EXPECT_EQ(trial.run(plan).staged_bytes, 0);
  EXPECT_EQ(bytes_moved(), moved);
  EXPECT_EQ(trial.is_untouched(), !on_cpu());
  region.finish();
  EXPECT_TRUE(trial.is_right());
}

TEST(Fft, OnePlanServesManyThreads) {
  const FftCase given{.type = Type::f64, .lengths = {6, 35}, .batch = 9};
  const FftPlan plan(context_with(), spec_of(given));
  on_threads(8, [&](Index thread) {
    for (int turn = 0; turn < 6; ++turn) {
      FftCase mine = in_memory(given, kMemories[thread % 4], kMemories[thread / 4 * 3]);
      mine.forward = turn % 2 == 0;
      mine.scale = static_cast<double>(thread + 1);
      const FftTrial trial(mine);
      trial.run(plan);
      EXPECT_TRUE(trial.is_right());
    }
  });
}

TEST(Fft, RepeatsItsBitsWhateverTheApplicationDoesWithFftw) {
  constexpr int kLength = 240;
  const auto result = [] {
    std::vector<Z> x(kLength);
    for (int j = 0; j < kLength; ++j) x[j] = 1.0 / (j + 1);
    FftPlan(context_with(), {.lengths = {kLength}}).forward(x.data(), x.data());
    return x;
  };
  const std::vector<Z> first = result();
  const std::jthread application([](const std::stop_token& stop) {
    std::vector<Z> x(kLength);
    auto* data = reinterpret_cast<fftw_complex*>(x.data());
    while (!stop.stop_requested()) {
      fftw_destroy_plan(fftw_plan_dft_1d(kLength, data, data, FFTW_FORWARD, FFTW_ESTIMATE));
      fftw_cleanup();
    }
  });
  for (int turn = 0; turn < (on_gpu() ? 5 : 100); ++turn) ASSERT_EQ(result(), first);
}

TEST(AcceleratorFft, OnePlanAlternatesBetweenDevices) {
  FftCase given{.lengths = {65, 65}};
  const FftPlan plan(context_with(), spec_of(given));
  const Index cards = std::ssize(inventory().devices) - 1;
  for (int turn = 0; turn < 4; ++turn) {
    given.signal.owner = given.spectrum.owner = &gpu_at(turn % std::min<Index>(cards, 2));
    const FftTrial trial(given);
    EXPECT_EQ(trial.run(plan).staged_bytes, 0);
    EXPECT_TRUE(trial.is_right());
  }
}

TEST(AcceleratorFft, SpreadsHostBatchesOverTheDevices) {
  for (const std::string& devices : device_lists()) {
    const Context context = context_with({.devices = devices, .memory = 2 * kMiB});
    for (int number = 0; number < 16; number += 3) {
      FftCase given = spaced(kind(number, {65, 65}, 7), number, number / 3);
      const FftPlan plan(context, spec_of(given));
      // The same plan on all of the devices, on the one that has the data, and on all again.
      for (const Memory memory : {Memory::pageable, Memory::device, Memory::pinned}) {
        const FftTrial trial(in_memory(given, memory, memory));
        EXPECT_EQ(trial.run(plan).gpus, memory == Memory::device ? 1 : std::ssize(context.devices()));
        EXPECT_TRUE(trial.is_right()) << devices;
      }
    }
  }
}

TEST(AcceleratorFft, ChoosesTheFasterDeviceThatHasRoom) {
  const auto gpus_for = [](const Lengths& lengths, std::optional<Index> memory) {
    const Context context = context_with({.memory = memory, .offload = Offload::automatic});
    return expect_fft(context, {.lengths = lengths, .signal = kPageable, .spectrum = kPageable}).gpus;
  };
  EXPECT_EQ(gpus_for({64}, {}), 0);
  EXPECT_EQ(gpus_for({512, 512}, {}), 1);
  EXPECT_EQ(gpus_for({512, 512}, kMiB), 0);
}

TEST(AcceleratorFft, NeverStartsAgainOnTheCpuAfterWritingResults) {
  const FftCase given{.lengths = {4096}, .batch = 32, .in_place = true, .signal = kPageable, .spectrum = kPageable};
  const FftPlan plan(context_with({.memory = 512 * kKiB, .offload = Offload::automatic}), spec_of(given));
  bool thrown = false;
  const auto fail_once = [&](double done) {
    if (done > 0.8 && done < 1 && !std::exchange(thrown, true))
      throw Error(Status::out_of_memory, "of the application");
  };
  EXPECT_EQ(status_of([&] { FftTrial(given).run(plan, {.progress = fail_once}); }), Status::out_of_memory);
}

/// As it may unknowingly, through the BLAS drop-in.
TEST(AcceleratorFft, AProgressCallbackMayNeedWorkspaceToo) {
  const FftCase given{.lengths = {64}, .batch = 16, .signal = kPageable, .spectrum = kPageable};
  const FftPlan plan(context_with({.memory = 8 * kKiB}), spec_of(given));
  const FftTrial trial(given);
  int calls = 0;
  trial.run(plan, {.progress = [&](double) { calls += FftTrial(given).run(plan).gpus; }});
  EXPECT_GT(calls, 1);
  EXPECT_TRUE(trial.is_right());
}

TEST(AcceleratorFft, TakesABatchPast32Bits) {
  using C = std::complex<float>;
  constexpr Index kLength = 1024;
  constexpr Index kBatch = (Index{1} << 22) + 1;
  constexpr Index kBytes = kLength * kBatch * sizeof(C);
  if (!on_gpu() || home_device().available_bytes() < 3 * kBytes / 2) GTEST_SKIP() << "it needs 48 GiB on a real GPU";
  const Context context = context_with();
  const Buffer buffer(Memory::device, kBytes, &home_device());
  const auto x = col_major(reinterpret_cast<C*>(buffer.data()), kLength, kBatch);
  fill(context, 1, x);
  FftPlan(context, {Type::c64, {kLength}, kBatch}).forward(x.data(), x.data(), 0.5);
  EXPECT_EQ(sum(context, x.block(0, 0, 1, kBatch)), Z(0.5 * kLength * kBatch));
  EXPECT_EQ(sum(context, x.block(1, 0, kLength - 1, kBatch)), Z(0));
}

TEST(AcceleratorFft, ACpuContextTakesDeviceMemory) {
  for (int number = 0; number < 16; ++number)
    EXPECT_EQ(expect_fft(Context("cpu"), spaced(kind(number, {6, 10}, 5), number, number / 2)).gpus, 0);
}

TEST(SimulatorFft, RejectsAForeignPlan) {
  const Buffer x(Memory::device, 256, &gpu_at(2));
  const auto plan = gpu_at(1).plan_fft({.in_place = true});
  EXPECT_TRUE(error_of([&] { gpu_at(2).open_queue({})->transform(*plan, x.data(), x.data(), nullptr); }));
  EXPECT_EQ(simulator().take_violations(), std::vector<std::string>{"fft: the plan was made for another device"});
}

TEST(SimulatorFft, IsOrderedOnAStreamAndCanBeCaptured) {
  const FftCase given{.lengths = {16}, .batch = 2, .scale = 2};
  const FftPlan plan(context_with(), spec_of(given));
  void* stream = simulator().create_stream(home_device().info().index);
  const FftTrial first(given);
  const FftTrial second(given);
  simulator().begin_capture(stream);
  EXPECT_EQ(status_of([&] { first.run(plan, {stream}); }), Status::invalid_argument);
  simulator().end_capture(stream);

  const Index finishes = simulator().count(sim::Operation::finish);
  first.run(plan, {stream});
  simulator().begin_capture(stream);
  second.run(plan, {stream});
  simulator().end_capture(stream);
  EXPECT_EQ(simulator().count(sim::Operation::finish), finishes);
  simulator().drain();
  EXPECT_TRUE(first.is_right());
  EXPECT_TRUE(second.is_untouched());
  simulator().replay(stream);
  simulator().drain();
  EXPECT_TRUE(second.is_right());
}

TEST(SimulatorFft, IsRightInAnyOrderAndSurvivesEveryFailure) {
  using sim::Operation;
  // The batch of 20 passes in chunks; that of 2 on one queue.
  for (const auto& [placement, batch] :
       {std::pair{3, 20}, {12, 20}, {15, 20}, {10, 20}, {11, 20}, {14, 20}, {3, 2}, {12, 2}, {15, 2}}) {
    const Memory signal = kMemories[placement % 4];
    const Memory spectrum = kMemories[placement / 4];
    // The device copies pinned runs only if they are long.
    const auto [length, budget] =
        signal == Memory::pinned || spectrum == Memory::pinned ? std::pair{80, 16 * kKiB} : std::pair{30, 6 * kKiB};
    const Context context = context_with({.memory = budget});
    const FftCase given =
        in_memory({.type = Type::f64, .lengths = {length}, .batch = batch, .forward = false}, signal, spectrum);
    const FftPlan plan(context, spec_of(given));
    for (const Operation operation : {Operation::acquire, Operation::copy, Operation::launch}) {
      for (Index nth = 1, steps = 1; nth <= steps + 1; ++nth) {
        const FftTrial trial(given);
        simulator().reset(nth);
        simulator().sabotage(operation, nth);
        const auto status = status_of([&] { trial.run(plan); });
        steps = simulator().count(operation);
        simulator().sabotage(operation, 0);
        EXPECT_LE(simulator().usage(home_device().info().index).peak_bytes, budget);
        // After a refused claim it goes on with less.
        EXPECT_EQ(status,
                  nth <= steps && operation != Operation::acquire ? Status::device_failure : std::optional<Status>());
        if (!status) {
          EXPECT_TRUE(trial.is_right());
        }
      }
    }
  }
}

TEST(SimulatorFft, GoesOnOnTheCpuInAForkedChild) {
  const FftCase given{.lengths = {12}, .batch = 2, .signal = kPageable, .spectrum = kPageable};
  std::optional<FftPlan> plan(std::in_place, Context({.offload = Offload::always}), spec_of(given));
  EXPECT_GT(FftTrial(given).run(*plan).gpus, 0);
  EXPECT_TRUE(passes_in_child([&] {
    const FftTrial trial(given);
    EXPECT_EQ(trial.run(*plan).gpus, 0);
    EXPECT_TRUE(trial.is_right());
    plan.reset();
  }));
}

}  // namespace
}  // namespace anygemm::test
