// How a call behaves towards its caller: errors, threads, forks, floating-point state and progress.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <climits>
#include <functional>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "support/child.hpp"
#include "support/parallel.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

struct Operands {
  Matrix a;
  Matrix b;
  Matrix c;
};

TEST(Errors, NameTheCallAndLeaveCUntouched) {
  const std::vector<std::function<void(Operands&)>> mistakes = {
      [](Operands& x) { x.b.rows -= 1; },
      [](Operands& x) { x.c.cols -= 1; },
      [](Operands& x) { x.a.ld -= 1; },
      [](Operands& x) { x.c.ld -= 1; },
      [](Operands& x) { x.b.data = nullptr; },
      [](Operands& x) { x.c.data = nullptr; },
      [](Operands& x) { x.b.type = Type::f32; },
      [](Operands& x) { x.b.batch = 2; },
      [](Operands& x) { x.a.data = x.c.block(12, 10, 1, 1).data; },
  };
  const Context context = context_with();
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    const ExactProduct exact(in_memory(memory, {.size = {13, 11, 7, 1}, .beta = 2}));
    const PlacedProduct placed(exact);
    for (const auto& mistake : mistakes) {
      Operands x{placed.a(), placed.b(), placed.c()};
      mistake(x);
      const auto error = error_of([&] { gemm(context, 1, x.a, x.b, 2, x.c); });
      ASSERT_TRUE(error) << "mistake " << &mistake - mistakes.data();
      EXPECT_EQ(error->status(), Status::invalid_argument);
      for (const std::string& word : {std::string("gemm"), std::string("13 x 7"), context.device().name}) {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, word, error->what());
      }
      EXPECT_TRUE(placed.is_untouched());
    }
  }
}

TEST(Overlap, InterleavedBlocksOfOneArrayAreDisjoint) {
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    // The rows of one 6 x 2 array: A, then B, then C.
    std::vector<double> array = {1, 2, 5, 6, 1, 1, 3, 4, 7, 8, 1, 1};
    const Buffer buffer(memory, std::ssize(array) * Index{sizeof(double)});
    buffer.write(array.data());
    const auto whole = col_major(reinterpret_cast<double*>(buffer.data()), 6, 2);
    gemm(context_with(), 1.0, whole.block(0, 0, 2, 2), whole.block(2, 0, 2, 2), 100.0, whole.block(4, 0, 2, 2));
    buffer.read(array.data(), 0, buffer.bytes());
    EXPECT_EQ(array, (std::vector<double>{1, 2, 5, 6, 123, 134, 3, 4, 7, 8, 131, 146}));
  }
}

TEST(Threads, WriteInterleavedRowBlocksOfOneC) {
  constexpr Index kThreads = 16;
  const Extent block = on_gpu() ? Extent{67, 500, 300, 1} : Extent{3, 50, 40, 1};
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    const ExactProduct exact(in_memory(memory, {.size = {kThreads * block.m, block.n, block.k, 1}, .beta = 2}));
    for (const Route route : kRoutes) {
      const Context context = context_with({.route = route});
      const PlacedProduct placed(exact);
      on_threads(kThreads, [&](Index t) {
        const Report report = gemm(context, 1, placed.a().block(t * block.m, 0, block.m, block.k), placed.b(), 2,
                                   placed.c().block(t * block.m, 0, block.m, block.n));
        EXPECT_EQ(report.route, route_taken(route));
      });
      EXPECT_TRUE(placed.is_right());
    }
  }
}

TEST(Threads, MixContextsTypesAndMemories) {
  const Context shared = context_with({.route = Route::residue});
  on_threads(8, [&](Index t) {
    const Context context = t % 2 == 0 ? shared : context_with({.memory = 16384});
    for (Index call = 0; call < 6; ++call) {
      const Type type = std::array{Type::f64, Type::c128, Type::i8}[call % 3];
      const Case spec{
          .type = type, .size = {20 + t, 30 + call, 40, 1}, .beta = 1, .seed = static_cast<std::uint64_t>(t)};
      expect_exact(context, in_memory(kMemories[(t / 2 + call) % 4], spec),
                   route_taken(t % 2 == 0 ? Route::residue : Route::vendor, type));
    }
  });
}

/// A library's thread-local data is taken from the stack of every thread, whether that multiplies or not.
TEST(Threads, StillStartWithTheSmallestStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN), 0);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, [](void* nothing) { return nothing; }, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(Fork, LeavesTheChildTheCpu) {
  const ExactProduct exact(in_memory(Memory::pageable, {.size = {90, 80, 70, 1}, .beta = 1}));
  const Context best(Options{.route = Route::residue, .offload = Offload::always});
  const Context chosen = context_with();
  const Route route = best.device().is_cpu() ? Route::vendor : Route::residue;
  expect_exact(best, exact, route);

  const auto in_child = [&] {
    for (const Context& context : {best, Context("auto")}) {
      EXPECT_TRUE(context.device().is_cpu());
      expect_exact(context, exact, Route::vendor);
    }
    if (target() != Target::cpu) {
      const PlacedProduct placed(exact);
      EXPECT_EQ(status_of([&] { placed.run(chosen); }), Status::no_device);
      EXPECT_TRUE(placed.is_untouched());
      EXPECT_EQ(status_of([] { context_with(); }), Status::no_device);
    }
  };
  EXPECT_TRUE(passes_in_child(in_child));
  expect_exact(best, exact, route);
}

TEST(FloatingPointState, IsTheCallersAfterACall) {
  // Inexact sums, an overflow and infinity times zero: a product that raises every flag but one.
  constexpr Index kSide = 40;
  std::vector<double> a(kSide * kSide, 1.0 / 3);
  std::vector<double> b(kSide * kSide, 0.7);
  a[0] = std::numeric_limits<double>::infinity();
  b[0] = 0;
  a[1] = b[kSide] = 1e200;
  a[2] = b[2 * kSide] = 1e-200;

  for (const Route route : kRoutes) {
    const Context context = context_with({.route = route});
    const auto multiply = [&](std::vector<double>& c) {
      return gemm(context, 0.1, col_major(a.data(), kSide, kSide).block(0, 0, 20, kSide),
                  col_major(b.data(), kSide, kSide).block(0, 0, kSide, 20), 0.0, col_major(c.data(), 20, 20));
    };
    std::vector<double> usual(400);
    std::vector<double> unusual(400);
    multiply(usual);

    constexpr int kTraps = FE_INVALID | FE_OVERFLOW;
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_DIVBYZERO);
    std::fesetround(FE_UPWARD);
    feenableexcept(kTraps);
    const int traps = fegetexcept();  // Not every CPU can trap.
    multiply(unusual);
    const std::array after = {std::fegetround(), std::fetestexcept(FE_ALL_EXCEPT), fegetexcept()};
    std::fesetenv(FE_DFL_ENV);

    EXPECT_EQ(after, (std::array{FE_UPWARD, FE_DIVBYZERO, traps}));
    EXPECT_EQ(unusual.back(), usual.back());
  }
}

TEST(Progress, RisesToOneOnTheCallingThread) {
  const ExactProduct exact(in_memory(Memory::pageable, {.size = {60, 50, 40, 1}}));
  const PlacedProduct placed(exact);
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<double> shares;
  placed.run(context_with({.memory = 16384}), {.progress = [&](double share) {
               EXPECT_EQ(std::this_thread::get_id(), caller);
               shares.push_back(share);
             }});
  EXPECT_TRUE(placed.is_right());
  ASSERT_GE(shares.size(), target() == Target::cpu ? 1U : 3U);
  EXPECT_GE(shares.front(), 0);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

}  // namespace
}  // namespace anygemm::test
