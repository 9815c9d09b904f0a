// The skinny route: every tile of its kernel, with and without a split k. `Layouts` runs it through the views.
#include <chrono>
#include <future>
#include <vector>

#include "conformance/reference.hpp"
#include "conformance/trial.hpp"
#include "core/skinny.hpp"
#include "core/types.hpp"
#include "support/parallel.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr Case kDeep{.size = {9, 5, 20001, 1}, .alpha = 2, .beta = 3, .a = {.row_major = true}};

Context skinny_context(Options options = {}) {
  options.route = Route::skinny;
  return context_with(options);
}

std::vector<SkinnyTiling> every_tiling() {
  std::vector<SkinnyTiling> tilings;
  for (int tile = 0; tile < std::ssize(kWarpTiles); ++tile) {
    for (const bool transposed : {false, true}) {
      tilings.push_back({tile, transposed});
      if (!kWarpTiles.at(tile).deep) continue;
      for (const int splits : {3, 150}) tilings.push_back({tile, transposed, splits});
      if (home_device().info().architecture != 90) continue;
      for (const int splits : {3, kMostClusterBlocks}) tilings.push_back({tile, transposed, splits, true});
    }
  }
  return tilings;
}

void check_tiling(const ExactProduct& exact, const SkinnyTiling& tiling) {
  const PlacedProduct placed(exact);
  const Product product = make_product(exact.spec.alpha, placed.a(), placed.b(), exact.spec.beta, placed.c());
  if (!tiling.takes(product.a.cols, product.a.row_major)) return;
  const Buffer partial_sums(Memory::device, tiling.partial_bytes(product.c.type, product.size()) + 1);
  const auto queue = home_device().open_queue({});
  queue->skinny_gemm(product, tiling, partial_sums.data());
  queue->finish();
  EXPECT_TRUE(placed.is_right()) << "tile " << tiling.tile << ", splits " << tiling.splits;
}

TEST(AcceleratorSkinny, EveryTileAtItsEdges) {
  int turn = 0;
  for (const Type type : kBlasTypes) {
    for (const Extent& size : {Extent{1, 1, 1, 1}, Extent{7, 9, 67, 3}, Extent{41, 33, 1031, 1}, Extent{259, 17, 19, 2},
                               Extent{131, 101, 36, 1}, Extent{97, 33, 29, 2}, Extent{33, 50, 13, 1}}) {
      if (!on_gpu() && size.m != 7) continue;
      for (int form = 0; form < (on_gpu() ? 4 : 1); ++form, ++turn) {
        Case spec{type, size, is_complex(type) ? Scalar(2, -4) : 3, turn % 3 == 0 ? 0 : -2};
        spec.a = in_form(form, {.padding = turn % 2});
        spec.b = in_form((form + turn / 4) % 4, {.padding = turn % 3});
        spec.c = {.padding = turn % 5};
        const ExactProduct exact(spec);
        for (const SkinnyTiling& tiling : every_tiling()) check_tiling(exact, tiling);
      }
    }
  }
}

TEST(AcceleratorSkinny, SplitsOfKKeepWithinTheBudget) {
  const ExactProduct exact(kDeep);
  const Index wanted = expect_exact(skinny_context(), exact, Route::skinny).workspace_bytes;
  EXPECT_GT(wanted, 0);
  for (const Index budget : {wanted / 2, Index{1}}) {
    EXPECT_LE(expect_exact(skinny_context({.memory = budget}), exact, Route::skinny).workspace_bytes, budget);
  }
}

TEST(AcceleratorSkinny, WaitsForNoOtherCallsWorkspace) {
  const ExactProduct exact(kDeep);
  std::future<Report> skinny;
  const auto fill = [&](const Panel<double>& panel) {
    panel(0, 0) = 1;
    skinny = std::async(std::launch::async, [&] { return expect_exact(skinny_context(), exact, Route::skinny); });
    EXPECT_EQ(skinny.wait_for(std::chrono::seconds(30)), std::future_status::ready);
  };
  const double b = 2;
  double c = 0;
  gemm(context_with(), 1.0, generated<double>(1, 1, fill), col_major(&b, 1, 1), 0.0, col_major(&c, 1, 1));
  EXPECT_GT(skinny.get().workspace_bytes, 0);
}

TEST(AcceleratorSkinny, StagedBlocksAddUp) {
  const Report report =
      expect_exact(skinny_context({.memory = 300'000}), in_memory(Memory::pinned, kDeep), Route::skinny);
  EXPECT_LE(report.workspace_bytes, 300'000);
}

TEST(AcceleratorSkinny, ThreadsAndStreamsKeepTheirSumsApart) {
  const Context context = skinny_context();
  on_threads(4, [&](Index thread) {
    Case spec = kDeep;
    spec.seed += thread;
    spec.beta = 0;
    const ExactProduct exact(spec);
    const PlacedProduct placed(exact);
    const auto queue = home_device().open_side_queue();
    queue->lend_stream([&](void* stream) {
      for (int i = 0; i < (on_gpu() ? 200 : 2); ++i) EXPECT_EQ(placed.run(context, {stream}).route, Route::skinny);
    });
    queue->finish();
    EXPECT_TRUE(placed.is_right());
  });
}

/// The kernel is the GPU's own, so the simulator would show nothing.
TEST(AcceleratorSkinny, KeepsThePromisesOnHardInput) {
  if (!on_gpu()) GTEST_SKIP();
  for (const Type type : kBlasTypes) {
    for (const Family& family : families()) {
      for (const Extent& size : {Extent{130, 131, 37, 1}, Extent{131, 130, 2051, 1}}) {
        const Trial trial(family, type, size);
        const Outcome ours = trial.run(skinny_context());
        EXPECT_EQ(ours.report.route, Route::skinny);
        EXPECT_EQ(Reference(trial).grade(ours).broken_promise, "") << family.name;
        EXPECT_TRUE(trial.run(skinny_context()).has_bits_of(ours)) << family.name;
      }
    }
  }
}

TEST(AcceleratorSkinny, IsChosenWhereItGains) {
  const Case spec{.size = {8, 32, 3375, 1}};
  const Report report = expect_exact(context_with(), spec, Route::skinny);
  EXPECT_EQ(report.route, Route::skinny);
  EXPECT_EQ(report.workspace_bytes, 0);
  expect_exact(context_with({.route = Route::vendor}), spec, Route::vendor);
  expect_exact(skinny_context(), Case{.type = Type::f16, .size = spec.size}, Route::vendor);
}

}  // namespace
}  // namespace anygemm::test
