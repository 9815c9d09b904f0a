// gemmt, syrk, herk and trsm.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <random>
#include <vector>

#include "conformance/triangle_cases.hpp"
#include "core/types.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using sim::Operation;

Report expect_right(const Context& context, const TriangleCase& spec) {
  const PlacedTriangle placed(spec);
  const Report report = placed.run(context);
  EXPECT_TRUE(placed.is_right());
  return report;
}

TriangleCase in_memory(Memory memory, TriangleCase spec) {
  spec.a.memory = spec.b.memory = spec.c.memory = memory;
  return spec;
}

TEST(Level3, InEveryTypeTriangleAndForm) {
  const Context context = context_with();
  for (const Routine routine : kRoutines) {
    for (const Type type : kBlasTypes) {
      for (int forms = 0; forms < 32 && !HasFailure(); ++forms) {
        const TriangleCase spec{routine,
                                type,
                                9,
                                5,
                                forms < 16,
                                forms % 3 == 0,
                                2,
                                -3,
                                in_form(forms, {.padding = 1}),
                                in_form(forms / 3),
                                in_form(forms / 4, {.padding = 3})};
        EXPECT_EQ(expect_right(context, spec).gpus, on_cpu() ? 0 : 1);
      }
    }
  }
}

TEST(Level3, TakesTheResidueRouteWhenAsked) {
  const Context context = context_with({.route = Route::residue});
  for (const Routine routine : kRoutines) {
    for (int forms = 0; forms < 4; ++forms) {
      const TriangleCase spec{.routine = routine,
                              .type = forms % 2 == 0 ? Type::f64 : Type::c128,
                              .order = 70,
                              .length = 60,
                              .lower = forms < 2,
                              .a = in_form(forms)};
      EXPECT_EQ(expect_right(context, spec).route, route_taken(Route::residue)) << describe(spec);
    }
  }
}

TEST(Level3, ZeroFactorsAndSizes) {
  const Context context = context_with();
  for (const Routine routine : kRoutines) {
    for (const Memory memory : {Memory::device, Memory::pageable}) {
      for (int choice = 0; choice < 36; ++choice) {
        expect_right(context, in_memory(memory, {.routine = routine,
                                                 .type = Type::c128,
                                                 .order = choice % 3 * 3 / 2,
                                                 .length = choice / 3 % 2 * 4,
                                                 .alpha = choice / 6 % 2 * 1.0,
                                                 .beta = std::floor(choice / 12.0)}));
      }
    }
  }
}

TEST(Level3, InAnyMemoryInsideAnyBudget) {
  std::mt19937 random(4);
  const auto pick = [&](Index count) { return static_cast<int>(random() % count); };
  const auto layout = [&] {
    return in_form(pick(4), {.memory = kMemories[pick(4)], .padding = pick(3), .misalignment = pick(4) == 0 ? 8 : 0});
  };
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const Index budget = 4 * kKiB << pick(6);
    const Context context = context_with({.memory = budget, .verify = pick(2) == 0});
    const TriangleCase spec{kRoutines[pick(5)],
                            kBlasTypes[pick(4)],
                            1 + pick(40),
                            1 + pick(40),
                            pick(2) == 0,
                            pick(2) == 0,
                            2,
                            pick(3) * 1.0,
                            layout(),
                            layout(),
                            layout()};
    EXPECT_LE(expect_right(context, spec).workspace_bytes, budget) << describe(spec);
  }
}

TEST(Level3, TrianglesOfSeveralChunks) {
  for (const Routine routine : {Routine::gemmt, Routine::trsm_right}) {
    for (const bool lower : {false, true}) {
      expect_right(context_with(), in_memory(Memory::pageable, {routine, Type::c128, 300, 3, lower, lower}));
    }
  }
}

TEST(Level3, NeverTouchesTheOtherTriangle) {
  // Each row of the matrix has a page for the entries left of its diagonal, and another for the rest.
  constexpr Index kOrder = 5;
  const Index page = sysconf(_SC_PAGESIZE);
  const Index ld = 2 * page / 8 - 1;
  char* pages = static_cast<char*>(mmap(nullptr, 2 * kOrder * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (Index row = 0; row < kOrder; ++row)
    ASSERT_EQ(mprotect(pages + (2 * row + 1) * page, page, PROT_READ | PROT_WRITE), 0);
  const auto triangle = upper(row_major(reinterpret_cast<double*>(pages + page), kOrder, kOrder, ld));

  std::vector<double> ones(kOrder, 1);
  const auto column = col_major(ones.data(), kOrder, 1);
  gemmt(context_with(), 1.0, column, column.t(), 1.0, triangle);
  trsm(context_with(), Side::left, 1.0, triangle, column);
  EXPECT_EQ(ones, std::vector<double>({0, 0, 0, 0, 1}));
  munmap(pages, 2 * kOrder * page);
}

TEST(Level3, SolvesIllConditionedSystemsWithASmallBackwardError) {
  // A random triangle's condition grows as 2^order, so a solver that inverts blocks is far off.
  const Index n = on_gpu() ? 600 : 100;
  std::mt19937_64 random(5);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> a(n * n);
  std::vector<double> b(n * n);
  for (double& entry : a) entry = uniform(random);
  for (Index col = 0; col < n; ++col) {
    for (Index l = 0; l < n; ++l) {
      const double unknown = uniform(random);
      for (Index row = l; row < n; ++row) b[row + col * n] += a[row + l * n] * unknown;
    }
  }
  for (const Route route : kRoutes) {
    std::vector<double> x = b;
    trsm(context_with({.route = route}), Side::left, 1.0, lower(col_major(a.data(), n, n)), col_major(x.data(), n, n));
    for (Index entry = 0; entry < n * n; entry += 7) {
      const Index row = entry % n;
      long double residual = b[entry];
      long double weight = 0;
      for (Index l = 0; l <= row; ++l) {
        const long double term = static_cast<long double>(a[row + l * n]) * x[entry - row + l];
        residual -= term;
        weight += std::abs(term);
      }
      ASSERT_LE(std::abs(residual), static_cast<double>(row + 3) * 0x1p-53 * weight) << "row " << row;
    }
  }
}

TEST(Level3, RefusesBadArguments) {
  const Context context = context_with();
  std::vector<double> data(64, 1);
  const auto x = col_major(data.data(), 4, 4);
  const auto y = col_major(data.data() + 32, 4, 4);
  const auto expect_refused = [&](const char* cause, const std::function<void()>& call) {
    const auto error = error_of(call);
    ASSERT_TRUE(error) << cause;
    EXPECT_EQ(error->status(), Status::invalid_argument);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, error->what());
  };
  expect_refused("must be square", [&] { syrk(context, 1.0, x, 0.0, lower(y.block(0, 0, 4, 3))); });
  expect_refused("C is 4 x 4 but", [&] { syrk(context, 1.0, x.block(0, 0, 3, 4), 0.0, lower(y)); });
  expect_refused("overlaps A", [&] { syrk(context, 1.0, x, 0.0, lower(x)); });
  expect_refused("unit diagonal", [&] { herk(context, 1, x, 0, lower(y).unit()); });
  expect_refused("batch", [&] { gemmt(context, 1.0, x.batched(2, 16), x, 0.0, lower(y)); });
  expect_refused("B has 3 columns", [&] { trsm(context, Side::right, 1.0, lower(x), y.block(0, 0, 4, 3)); });
  expect_refused("overlaps A", [&] { trsm(context, Side::left, 1.0, upper(x), x); });
  expect_refused("null", [&] { trsm(context, Side::left, 1.0, upper(col_major<double>(nullptr, 4, 4)), y); });
  EXPECT_EQ(data, std::vector<double>(64, 1));

  // An input may lie in the other triangle.
  syrk(context, 2.0, x.block(0, 1, 1, 3).t(), 0.0, lower(x.block(0, 0, 3, 3)));
  EXPECT_EQ(std::vector(data.begin(), data.begin() + 6), std::vector<double>({2, 2, 2, 1, 1, 2}));
}

TEST(Level3, UsesTheCopiesOfARegion) {
  const Context context = context_with();
  for (const Routine routine : {Routine::herk, Routine::trsm_left}) {
    const PlacedTriangle placed(in_memory(Memory::pageable, {routine, Type::c128}));
    Region region(context, {{Access::in, placed.a()}, {Access::inout, placed.c()}});
    const Index moved = bytes_moved();
    placed.run(context);
    EXPECT_EQ(bytes_moved(), moved);
    region.finish();
    EXPECT_TRUE(placed.is_right());
  }
}

TEST(AcceleratorLevel3, CopiesEachInputOnce) {
  const Report report = expect_right(context_with(), in_memory(Memory::pageable, {Routine::syrk, Type::f64, 20, 50}));
  EXPECT_EQ(report.staged_bytes, (20 * 50 + 20 * 21) * 8);
}

TEST(AcceleratorLevel3, LeavesSmallHostCallsOnTheCpuAndTakesDeviceOperandsThere) {
  for (const Routine routine : kRoutines) {
    EXPECT_EQ(expect_right(context_with({.offload = Offload::automatic}), in_memory(Memory::pageable, {routine})).gpus,
              0);
    EXPECT_EQ(expect_right(context_with({.offload = Offload::never}), {routine}).gpus, 0);
  }
}

TEST(SimulatorLevel3, IsOrderedOnAStream) {
  void* stream = simulator().create_stream(home_device().info().index);
  for (const Routine routine : kRoutines) {
    for (const Memory memory : {Memory::device, Memory::pageable}) {
      const PlacedTriangle placed(in_memory(memory, {routine}));
      placed.run(context_with({.route = Route::residue}), {.stream = stream});
      home_device().open_queue(stream)->finish();
      EXPECT_TRUE(placed.is_right());
    }
  }
}

TEST(SimulatorFailures, OfEveryStepOfLevel3) {
  const Context context = context_with({.memory = 6 * kKiB});
  for (const Routine routine : {Routine::gemmt, Routine::trsm_left}) {
    Index errors = 0;
    for (const Operation operation : {Operation::acquire, Operation::copy, Operation::launch}) {
      for (Index nth = 1; !HasFailure(); ++nth) {
        const PlacedTriangle placed(in_memory(Memory::pageable, {routine}));
        simulator().reset(nth);
        simulator().sabotage(operation, nth);
        const auto status = status_of([&] { placed.run(context); });
        const Index steps = simulator().count(operation);
        simulator().sabotage(operation, 0);
        if (status != Status::device_failure) {
          EXPECT_TRUE(status ? placed.is_untouched() : placed.is_right());
        }
        errors += status ? 1 : 0;
        if (steps < nth) break;
      }
    }
    EXPECT_GT(errors, 10);
  }
}

}  // namespace
}  // namespace anygemm::test
