// The HIP plug-in without a card: on HIP's real runtime, and on a mock of ROCm.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "core/amd.hpp"
#include "core/driver.hpp"
#include "core/fft.hpp"
#include "core/storage.hpp"
#include "engine/registry.hpp"
#include "hip/mock.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

TEST(RealRuntime, LoadsAndSaysThatThereIsNoGpu) {
  if (access(kAmdDriverFile, F_OK) == 0) GTEST_SKIP() << "this machine has AMD's driver";
  setenv("ANYGEMM_PLUGINS", PLUGIN_PATH, 1);
  void* plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  double x = 3;
  double y = 0;
  EXPECT_EQ(engine::locate({&x, Type::f64, 1, 1, 1}).memory, Memory::pageable);
  EXPECT_TRUE(hsa_is_idle(dlsym(plugin, kHsaQuery)));

  const Inventory all = inventory();
  EXPECT_EQ(all.devices.size(), 1);
  ASSERT_EQ(all.notes.size(), 1);
  EXPECT_TRUE(all.notes[0].starts_with("starting HIP failed: ")) << all.notes[0];
  EXPECT_EQ(status_of([] { Context("gpu"); }), Status::no_device);
  gemm(Context("auto"), 1.0, col_major(&x, 1, 1), col_major(&x, 1, 1), 0.0, col_major(&y, 1, 1));
  EXPECT_EQ(y, 9);
}

MockState& mock() { return *reinterpret_cast<MockState* (*)()>(dlsym(RTLD_DEFAULT, kMockEntry))(); }

std::unique_ptr<Queue> queue_of(Device& device) { return device.open_queue({}); }

TEST(Mock, ListsTheGpusThatTheBuildHasKernelsFor) {
  const std::vector<DeviceInfo> devices = inventory().devices;
  ASSERT_EQ(devices.size(), 3);
  EXPECT_TRUE(devices[2].is_cpu());
  EXPECT_EQ(devices[0].backend, "hip");
  EXPECT_EQ(devices[0].uuid, "GPU-0123456789abcdef");
  EXPECT_GE(devices[0].architecture, 0x900);
  EXPECT_TRUE(devices[0].addresses_managed && !devices[0].addresses_pageable);
  for (const char* second : {"gpu:1", "GPU-fedc", "pci=0001:01:00.0"}) {
    EXPECT_EQ(Context(second).devices().front().index, 1) << second;
  }
  const std::optional<Error> error = error_of([] { engine::gpu_station(2); });
  EXPECT_NE(std::string(error.value().what()).find("is a gfx902"), std::string::npos);
}

TEST(Mock, TakesEveryPlacementAndOnlyTheCpuTouchesManagedMemory) {
  for (const Context& context : {context_with({.route = Route::vendor}), Context("cpu")}) {
    for (int placement = 0; placement < 64; ++placement) {
      expect_exact(context, in_placement(placement, {.size = {150, 140, 9, 1}, .beta = 2, .c = {.padding = 1}}),
                   Route::vendor);
    }
  }
  EXPECT_EQ(mock().copies_of_managed, 0);
}

TEST(Mock, MemoryIsPinnedOnlyInsideOneAllocation) {
  const Allocation pinned = home_device().allocate(Memory::pinned, 800);
  EXPECT_EQ(engine::locate({pinned.get(), Type::f64, 100, 1, 100}).memory, Memory::pinned);
  EXPECT_EQ(engine::locate({pinned.get(), Type::f64, 101, 1, 101}).memory, Memory::pageable);
}

TEST(Mock, LeavesTheCurrentDeviceAsItWas) {
  expect_exact(context_with({.devices = "gpu:1", .route = Route::vendor}),
               in_memory(Memory::pageable, {.size = {150, 140, 9, 1}}), Route::vendor);
  EXPECT_EQ(mock().device_of_last_gemm, 1);
  int current = -1;
  reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "hipGetDevice"))(&current);
  EXPECT_EQ(current, 0);
}

/// Runs `work` with a queue and three 6 x 6 x 2 operands, on the GPU and on the CPU, and compares what it leaves in C.
template <class Work>
void expect_as_on_cpu(Type type, const Work& work) {
  const auto result_on = [&](Device& device) {
    const auto operand = [&](int seed) {
      // Large powers of two on the diagonal keep a solve tame.
      const Values small = integers(type, seed, 3);
      return PlacedMatrix({nullptr, type, 6, 6, 0, false, false, 2}, {.padding = seed},
                          [=](Index member, Index i, Index j) { return i == j ? 4.0 : small(member, i, j); });
    };
    const std::array operands{operand(1), operand(2), operand(3)};
    work(*queue_of(device), operands[0].matrix(), operands[1].matrix(), operands[2].matrix());
    return operands[2].bytes();
  };
  EXPECT_TRUE(result_on(home_device()) == result_on(engine::cpu_station().device())) << name_of(type);
}

/// As it is, transposed, or also conjugated.
Matrix turned(const Matrix& x, int form) {
  if (form == 0) return x;
  return form == 2 && is_complex(x.type) ? x.t().conj() : x.t();
}

/// The same for `work(queue, a, b, c, alpha, choice)`, in every type and form of A, and for each choice below 8.
template <class Work>
void expect_each_as_on_cpu(const Work& work) {
  for (const Type type : kBlasTypes) {
    for (int choice = 0; choice < 24; ++choice) {
      SCOPED_TRACE(choice);
      expect_as_on_cpu(type, [&](Queue& queue, const Matrix& a, const Matrix& b, const Matrix& c) {
        work(queue, turned(a, choice % 3), b, c, Scalar(2, is_complex(type) ? -4 : 0), choice / 3);
      });
    }
  }
}

TEST(Mock, GemmInEveryTypeAndForm) {
  expect_each_as_on_cpu([](Queue& queue, Matrix a, Matrix b, Matrix c, Scalar alpha, int choice) {
    queue.gemm({alpha, a.block(0, 0, 5, 3), turned(b, choice % 3).block(0, 0, 3, 4), -3, c.block(0, 0, 5, 4)});
  });
}

TEST(Mock, SyrkAndHerkInEveryTypeAndForm) {
  expect_each_as_on_cpu([](Queue& queue, Matrix a, Matrix /*b*/, Matrix c, Scalar alpha, int choice) {
    const Matrix x = a.members(0, 1).block(0, 0, 6, 3);
    const bool hermitian = is_complex(x.type) && (x.row_major ? x.conjugated : choice < 4);
    queue.rank_update({{hermitian ? 2 : alpha, x, hermitian ? x.t().conj() : x.t(), -3, c.members(0, 1)},
                       choice % 2 == 0,
                       hermitian ? Symmetry::hermitian : Symmetry::symmetric});
  });
}

TEST(Mock, TrsmInEveryTypeAndForm) {
  expect_each_as_on_cpu([](Queue& queue, Matrix a, Matrix /*b*/, Matrix c, Scalar alpha, int choice) {
    const bool left = choice < 4;
    queue.solve({left ? Side::left : Side::right,
                 alpha,
                 {a.members(0, 1), choice % 2 == 0, choice / 2 % 2 == 0},
                 c.members(0, 1).block(0, 0, left ? 6 : 4, left ? 4 : 6)});
  });
}

TEST(Mock, ProductsAreCutUntilTheirOffsetsFit32Bits) {
  constexpr Index kLd = (Index{1} << 31) + 5;
  constexpr std::size_t kBytes = 3 * kLd * sizeof(float);
  void* sparse = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(sparse, MAP_FAILED);
  for (int forms = 0; forms < 4; ++forms) {
    const auto at = [](const Matrix& x, Index i, Index j) -> float& {
      return *static_cast<float*>(x.block(i, j, 1, 1).data);
    };
    const Matrix all{sparse, Type::f32, 9, 3, kLd};
    const Matrix a = turned(all.block(0, 0, 3, 3), forms % 2);
    const Matrix b = turned(all.block(3, 0, 3, 3), forms / 2);
    const Matrix c = all.block(6, 0, 3, 3);
    for (int i = 0; i < 27; ++i) at(all, i % 9, i / 9) = static_cast<float>(i % 9 < 6 ? i : 1);
    queue_of(home_device())->gemm({1, a, b, 2, c});
    for (int entry = 0; entry < 9; ++entry) {
      float right = 2;
      for (int k = 0; k < 3; ++k) right += at(a, entry % 3, k) * at(b, k, entry / 3);
      EXPECT_EQ(at(c, entry % 3, entry / 3), right) << forms;
    }
  }
  munmap(sparse, kBytes);
}

TEST(Mock, LongBatchesAreCut) {
  std::vector<double> c(70'001, 1);
  double three = 3;
  const Matrix single{&three, Type::f64, 1, 1, 1};
  queue_of(home_device())->gemm({1, single, single, 1, {c.data(), Type::f64, 1, 1, 1, false, false, std::ssize(c), 1}});
  EXPECT_EQ(std::ranges::count(c, 10), std::ssize(c));
}

TEST(Mock, AnErrorOfRocblasNamesItsCause) {
  const Matrix half{nullptr, Type::f16, 1, 1, 1};
  const auto error =
      error_of([&] { queue_of(home_device())->gemm({1, half, half, 0, {nullptr, Type::f32, 1, 1, 1}}); });
  EXPECT_STREQ(error.value().what(), "rocblas_gemm_strided_batched_ex failed: not implemented");
}

TEST(Mock, NoWorkspaceIsKept) {
  const auto queue = queue_of(home_device());
  const long long before = mock().device_bytes;
  for (const Index bytes : {Index{1}, kMiB, 65 * kMiB}) {
    void* workspace = queue->acquire(bytes);
    EXPECT_EQ(mock().device_bytes, before + bytes);
    queue->release(workspace);
    EXPECT_EQ(mock().device_bytes, before);
  }
  EXPECT_EQ(queue->acquire(2048 * kMiB), nullptr);
}

TEST(Mock, HipfftGetsTheTypeAndSignAndMaySpoilAnyInput) {
  const Lattice lattice{.type = Type::c128, .counts = {3, 1, 1, 8}, .strides = {8, 8, 8, 1}};
  for (const bool forward : {true, false}) {
    const auto plan = home_device().plan_fft({lattice, lattice, forward});
    EXPECT_TRUE(plan->spoils_input());
    EXPECT_EQ(plan->workspace_bytes(), 3 * 256);
    queue_of(home_device())->transform(*plan, nullptr, nullptr, nullptr);
    EXPECT_EQ(mock().fft_type, 0x69);
    EXPECT_EQ(mock().fft_direction, forward ? -1 : 1);
  }
}

/// Last, since no GPU can be used after it.
TEST(Mock, AResetOfTheDeviceIsAnErrorAndNothingIsFreedTwice) {
  Device& device = home_device();
  const Lattice lattice{.type = Type::c128, .counts = {1, 1, 1, 8}, .strides = {8, 8, 8, 1}};
  auto plan = device.plan_fft({lattice, lattice, true});
  Allocation memory = device.allocate(Memory::device, 64);
  reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "hipDeviceReset"))();
  EXPECT_EQ(status_of([&] { queue_of(device); }), Status::no_device);

  const MockState before = mock();
  plan.reset();
  memory.reset();
  EXPECT_EQ(mock().fft_plans_destroyed, before.fft_plans_destroyed);
  EXPECT_EQ(mock().device_bytes, before.device_bytes);
}

}  // namespace
}  // namespace anygemm::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool mocked = dlsym(RTLD_DEFAULT, anygemm::test::kMockEntry) != nullptr;
  GTEST_FLAG_SET(filter, mocked ? "Mock.*" : "RealRuntime.*");
  return mocked ? anygemm::test::run_tests(anygemm::test::Target::gpu) : RUN_ALL_TESTS();
}
