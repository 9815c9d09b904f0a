// Operands in any memory, of any extent, within any budget.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

/// Runs all 64 placements by default and with residues. Consecutive products differ, so that stale data shows.
void check_placements(const Extent& size, int rounds) {
  constexpr int kSets = 3;
  const std::array contexts = {context_with(), context_with({.route = Route::residue})};
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    std::vector<ExactProduct> sets;
    sets.reserve(kSets);
    for (int set = 0; set < kSets; ++set) {
      sets.emplace_back(Case{.size = size, .beta = set, .seed = static_cast<std::uint64_t>(round * kSets + set)});
    }
    for (int i = 0; i < 2 * 64; ++i) {
      ExactProduct& exact = sets[i % kSets];
      exact.spec = in_placement(i, exact.spec);
      const Report report = expect_exact(contexts[i / 64], exact, route_taken(kRoutes[i / 64]));
      EXPECT_EQ(report.refused_entries, 0);
      EXPECT_EQ(report.staged_bytes > 0, target() != Target::cpu && i % 64 != 0) << describe(exact.spec);
    }
  }
}

TEST(Placements, SmallAndDeep) { check_placements({8, 32, 3375, 1}, on_gpu() ? 20 : 1); }

TEST(Placements, Large) {
  // Under 2 MiB an operand, since managed memory is slow to come by.
  check_placements(on_gpu() ? Extent{448, 384, 512, 1} : Extent{131, 30, 70, 1}, on_gpu() ? 20 : 1);
}

TEST(AcceleratorMemory, TheCpuStagesOperandsThatLieOnAGpu) {
  for (const Index budget : {4 * kKiB, kMiB}) {
    const Context cpu(Options{.devices = "cpu", .memory = budget});
    for (int i = 0; i < 64; i += 7) {
      const Report report = expect_exact(cpu,
                                         Case{.type = Type::c128,
                                              .size = {21, 17, 30, 1},
                                              .beta = 2,
                                              .a = {.memory = kMemories[i / 16], .conjugated = true},
                                              .b = {.memory = kMemories[i / 4 % 4], .row_major = true},
                                              .c = {.memory = kMemories[i % 4], .padding = 3}},
                                         Route::vendor);
      EXPECT_LE(report.workspace_bytes, budget);
      EXPECT_EQ(report.gpus, 0);
    }
  }
}

void check_within(Index budget, Options options, const ExactProduct& exact, Route route) {
  SCOPED_TRACE(budget);
  options.memory = budget;
  EXPECT_LE(expect_exact(context_with(options), exact, route).workspace_bytes, budget);
}

TEST(Budget, AFewKibibytesAreEnoughToStage) {
  for (const Type type : {Type::f64, Type::c128, Type::f16, Type::i8}) {
    const ExactProduct exact(in_memory(Memory::pageable, {.type = type,
                                                          .size = {45, 37, 53, 2},
                                                          .alpha = 2,
                                                          .beta = -3,
                                                          .a = {.conjugated = true, .padding = 1},
                                                          .b = {.batching = Batching::single},
                                                          .c = {.padding = 2}}));
    for (const Index budget : {3 * kKiB, 20 * kKiB}) {
      for (const Route route : kRoutes) check_within(budget, {.route = route}, exact, Route::vendor);
    }
  }
}

TEST(Budget, ResiduesWorkInPanels) {
  for (const Type type : {Type::f64, Type::c128}) {
    const Index least = type == Type::f64 ? 1200 * kKiB : 2400 * kKiB;
    for (const Memory memory : {Memory::device, Memory::pageable}) {
      const Extent size = on_gpu() ? Extent{700, 650, 600, 1} : Extent{140, 131, 150, 1};
      const ExactProduct exact(in_memory(memory, {.type = type, .size = size, .alpha = 2, .beta = -3}));
      check_within(least, {.route = Route::residue}, exact, route_taken(Route::residue));
      check_within(2 * least, {.route = Route::residue, .int8 = Int8Kernel::vendor}, exact,
                   route_taken(Route::residue));
    }
  }
}

TEST(Budget, ProductBeyondTheCard) {
  const Index side = on_gpu() ? 4096 : 256;
  const ExactProduct exact(in_memory(Memory::pageable, {.size = {side, side, side, 1}, .beta = 1}));
  const Index budget = on_gpu() ? 64 * kMiB : 1200 * kKiB;
  for (const Route route : kRoutes) check_within(budget, {.route = route}, exact, route_taken(route));
}

TEST(AcceleratorMemory, ABudgetTooSmallToStageIsAnError) {
  const Context context = context_with({.memory = 8});
  const Case spec{.size = {9, 8, 7, 1}, .beta = 1};
  const ExactProduct exact(in_memory(Memory::pageable, spec));
  const PlacedProduct placed(exact);
  EXPECT_EQ(status_of([&] { placed.run(context); }), Status::out_of_memory);
  EXPECT_TRUE(placed.is_untouched());
  EXPECT_EQ(expect_exact(context, spec, Route::vendor).workspace_bytes, 0);
}

TEST(Extents, DeeperThanByteSumsCanHold) {
  for (const Int8Kernel int8 : {Int8Kernel::automatic, Int8Kernel::vendor}) {
    const Context context = context_with({.route = Route::residue, .int8 = int8});
    // The second depth is the longest that need not be cut.
    const Extent size{3, 2, int8 == Int8Kernel::automatic || on_gpu() ? 65536 + 4465 : 65536, 1};
    EXPECT_EQ(expect_exact(context, Case{.size = size, .beta = 2}, route_taken(Route::residue)).refused_entries, 0);
  }
}

TEST(Extents, MoreLinesThanAGridHasBlocks) {
  const Index many = on_gpu() ? 4'200'000 : 70'000;
  for (const Extent size : {Extent{4, many, 4, 1}, Extent{many, 4, 4, 1}}) {
    const ExactProduct real({.size = size, .beta = 2});
    expect_exact(context_with(), real, Route::vendor);
    // The simulator would spend its time on planes that are nearly all padding.
    if (on_gpu()) expect_exact(context_with({.route = Route::residue}), real, Route::residue);
    // These two run the library's own kernels: packing, and scaling C.
    expect_exact(context_with(), Case{.type = Type::i8, .size = size}, Route::vendor);
    expect_exact(context_with(), Case{.type = Type::f32, .size = size, .alpha = 0, .beta = 2}, Route::vendor);
  }
  expect_exact(context_with(), Case{.type = Type::c64, .size = {2, 3, 2, 70'000}, .a = {.conjugated = true}},
               Route::vendor);
}

TEST(Extents, RowsAtTheEndOfATallC) {
  for (const Memory memory : kMemories) {
    for (const Route route : kRoutes) {
      const Case spec{
          .size = {1000, 3, 33, 1}, .beta = 1, .c = {.memory = memory, .padding = 49'000}, .bytes_after_c = 0};
      expect_exact(context_with({.route = route}), spec, route_taken(route));
    }
  }
}

/// A 2 x 9 C with columns 2^28 elements apart.
class WideC : public testing::Test {
 protected:
  static constexpr Index kRows = 2;
  static constexpr Index kCols = 9;
  static constexpr Index kColumnBytes = kRows * sizeof(double);
  static constexpr Index kLd = Index{1} << 28;
  static constexpr Index kPitch = kLd * sizeof(double);
  static constexpr Index kSpan = (kCols - 1) * kPitch + kColumnBytes;

  static void check_at(void* first) {
    const auto queue = home_device().open_queue({});
    for (const auto& [route, alpha] : {std::pair{Route::vendor, 3}, {Route::residue, 3}, {Route::vendor, 0}}) {
      const ExactProduct exact({.size = {kRows, kCols, 40, 1}, .alpha = alpha, .beta = 2});
      const PlacedProduct dense(exact);
      const Matrix wide{first, Type::f64, kRows, kCols, kLd};
      const auto copy_columns = [&](const Matrix& to, const Matrix& from) {
        for (Index j = 0; j < kCols; ++j) {
          queue->copy({to.block(0, j, kRows, 1).data, from.block(0, j, kRows, 1).data, kColumnBytes});
        }
        queue->finish();
      };
      copy_columns(wide, dense.c());
      EXPECT_EQ(gemm(context_with({.route = route}), alpha, dense.a(), dense.b(), 2, wide).route, route_taken(route));
      copy_columns(dense.c(), wide);
      EXPECT_TRUE(dense.is_right());
    }
  }
};

TEST_F(WideC, OnASparseMapping) {
  const Index page = sysconf(_SC_PAGESIZE);
  auto* base = static_cast<char*>(mmap(nullptr, kSpan, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ASSERT_NE(base, MAP_FAILED);
  for (Index j = 0; j < kCols; ++j) ASSERT_EQ(mprotect(base + j * kPitch, page, PROT_READ | PROT_WRITE), 0);
  check_at(base);
  for (Index j = 0; j < kCols; ++j) {
    EXPECT_EQ(std::count(base + j * kPitch + kColumnBytes, base + j * kPitch + page, 0), page - kColumnBytes);
  }
  munmap(base, kSpan);
}

TEST_F(WideC, InDeviceMemory) {
  if (!on_gpu() || home_device().available_bytes() < kSpan + 1024 * kMiB) GTEST_SKIP() << "needs 17 GiB on a GPU";
  check_at(home_device().allocate(Memory::device, kSpan).get());
}

}  // namespace
}  // namespace anygemm::test
