// The library beside an application that uses CUDA itself.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "core/loader.hpp"
#include "support/parallel.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr Case kResident{.size = {300, 260, 200, 1}, .alpha = 2, .beta = 3};
/// Its A must be rewritten for cuBLAS, which takes workspace.
constexpr Case kPacked{.type = Type::c128, .size = {300, 260, 200, 1}, .beta = 3, .a = {.conjugated = true}};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

Case reseeded(Case spec, int step = 1) {
  spec.seed += step;
  return spec;
}

/// Work that keeps `stream` busy for long enough that anything not ordered behind it runs first.
void stall(cudaStream_t stream) {
  check(cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr));
}

/// From the driver that is loaded already, so that this program starts without one.
template <class Function>
Function* driver_function(const char* name) {
  void* address = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
  if (address == nullptr) throw std::runtime_error(std::string("the driver has no ") + name);
  return reinterpret_cast<Function*>(address);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  EXPECT_EQ(driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent")(&context), CUDA_SUCCESS);
  return context;
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    check(cudaSetDevice(index_));
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  void TearDown() override {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaStreamDestroy(stream_), cudaSuccess);
  }

  int index_ = home_device().info().index;
  cudaStream_t stream_ = nullptr;
};

TEST_F(Cuda, PoolMemoryIsDeviceMemory) {
  const ExactProduct exact(kResident);
  for (const Route route : kRoutes) {
    std::vector<std::byte*> blocks;
    for (const Image* image : {&exact.a, &exact.b, &exact.c}) {
      void* block = nullptr;
      check(cudaMallocAsync(&block, image->bytes.size(), stream_));
      check(cudaMemcpyAsync(block, image->bytes.data(), image->bytes.size(), cudaMemcpyHostToDevice, stream_));
      blocks.push_back(static_cast<std::byte*>(block));
    }
    const Report report = gemm(context_with({.route = route}), kResident.alpha, exact.a.at(blocks[0]),
                               exact.b.at(blocks[1]), kResident.beta, exact.c.at(blocks[2]), {.stream = stream_});
    std::vector<std::byte> c(exact.c.bytes.size());
    check(cudaMemcpyAsync(c.data(), blocks[2], c.size(), cudaMemcpyDeviceToHost, stream_));
    for (std::byte* block : blocks) check(cudaFreeAsync(block, stream_));
    check(cudaStreamSynchronize(stream_));

    EXPECT_TRUE(holds(c.data(), exact.result));
    EXPECT_EQ(report.route, route);
    EXPECT_EQ(report.staged_bytes, 0);
  }
}

/// Pins some pages of `image`'s copy at `base`: its first, two adjacent ranges in the middle, and its last.
void pin_parts(std::byte* base, const Image& image, std::vector<Allocation>& pinned) {
  const Index page = sysconf(_SC_PAGESIZE);
  const Index pages = ceil_div(std::ssize(image.bytes), page);
  for (const Index first : {Index{0}, pages / 2, pages / 2 + 4, pages - 4}) {
    check(cudaHostRegister(base + first * page, 4 * page, cudaHostRegisterDefault));
    pinned.emplace_back(base + first * page, cudaHostUnregister);
  }
}

TEST_F(Cuda, AHostArrayMayBePinnedInParts) {
  const ExactProduct exact(Case{.size = {700, 600, 500, 1}, .beta = 3});
  const Index page = sysconf(_SC_PAGESIZE);
  for (const bool in_region : {false, true}) {
    std::vector<Allocation> arrays;
    std::vector<Allocation> pinned;
    std::vector<Matrix> x;
    for (const Image* image : {&exact.a, &exact.b, &exact.c}) {
      arrays.emplace_back(std::aligned_alloc(page, round_up(std::ssize(image->bytes), page)), std::free);
      auto* base = static_cast<std::byte*>(arrays.back().get());
      std::ranges::copy(image->bytes, base);
      pin_parts(base, *image, pinned);
      x.push_back(image->at(base));
    }
    const std::vector<Clause> clauses = {{Access::in, x[0]}, {Access::in, x[1]}, {Access::inout, x[2]}};
    Region region(context_with(), in_region ? clauses : std::vector<Clause>());
    EXPECT_EQ(gemm(context_with(), 1, x[0], x[1], 3, x[2]).gpus, 1);
    region.finish();
    EXPECT_TRUE(holds(static_cast<std::byte*>(arrays[2].get()), exact.result));
  }
}

TEST_F(Cuda, ARegionEndsAfterTheApplicationsOwnWork) {
  std::vector<double> x(1000, 1.0);
  const auto view = col_major(x.data(), 50, 20);
  Region region(context_with(), inout(view));
  stall(stream_);
  check(cudaMemsetAsync(device_view(view).data(), 0, 50 * sizeof(double), stream_));
  region.finish();
  EXPECT_EQ(std::count(x.begin(), x.begin() + 50, 0.0), 50);
  EXPECT_EQ(std::count(x.begin() + 50, x.end(), 1.0), 950);
}

TEST_F(Cuda, ADeviceCallbackFillsOnItsStreamWithItsDeviceCurrent) {
  const ExactProduct exact(kResident);
  const PlacedProduct placed(exact);
  const Matrix a = placed.a();
  bool stalled = false;
  const auto late_a = generated_on_device<double>(a.rows, a.cols, [&](const Panel<double>& panel) {
    int current = -1;
    check(cudaGetDevice(&current));
    EXPECT_EQ(current, panel.device);
    auto* const stream = static_cast<cudaStream_t>(panel.stream);
    if (!std::exchange(stalled, true)) stall(stream);
    check(cudaMemcpy2DAsync(panel.data, panel.ld * sizeof(double), a.block(panel.row, panel.col, 1, 1).data,
                            a.ld * sizeof(double), panel.rows * sizeof(double), panel.cols, cudaMemcpyDeviceToDevice,
                            stream));
  });
  gemm(context_with(), kResident.alpha, late_a.operand(), placed.b(), kResident.beta, placed.c());
  EXPECT_TRUE(placed.is_right());
}

/// The operands arrive late on `stream`, and later work on it takes the result away.
void check_ordering(cudaStream_t stream, const CallOptions& call) {
  for (const Case& spec : {kResident, kPacked}) {
    const ExactProduct stale(spec);
    const ExactProduct fresh(reseeded(spec));
    for (const Route route : kRoutes) {
      const Context context = context_with({.route = route});
      const PlacedProduct source(fresh);
      PlacedProduct placed(stale);
      PlacedProduct result(stale);
      // Loading a kernel on first use may wait for the whole device, which would hide a missing order.
      placed.run(context, call);
      check(cudaDeviceSynchronize());

      stall(stream);
      placed.become(source, *home_device().open_queue(stream));
      EXPECT_EQ(placed.run(context, call).route, route);
      result.become(placed, *home_device().open_queue(stream));
      check(cudaStreamSynchronize(stream));
      EXPECT_TRUE(result.is_right());
    }
  }
}

TEST_F(Cuda, ACallIsOrderedOnItsStream) { check_ordering(stream_, {.stream = stream_}); }

TEST_F(Cuda, ACallMayBeOrderedOnTheDefaultStream) { check_ordering(nullptr, {.stream = cudaStream_t{}}); }

TEST_F(Cuda, ACallWithoutAStreamFollowsTheDefaultOne) { check_ordering(nullptr, {}); }

TEST_F(Cuda, AGraphReplaysTheProduct) {
  const ExactProduct exact(kResident);
  PlacedProduct placed(exact);
  const Context context = context_with({.route = Route::residue});

  cudaGraph_t graph = nullptr;
  Report report;
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  const auto error = error_of([&] { report = placed.run(context, {.stream = stream_}); });
  const cudaError_t captured = cudaStreamEndCapture(stream_, &graph);
  ASSERT_FALSE(error) << error->what();
  check(captured);
  EXPECT_EQ(report.route, Route::vendor);
  EXPECT_TRUE(placed.is_untouched());

  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiate(&replay, graph, 0));
  for (const int round : {1, 2}) {
    const ExactProduct fresh(reseeded(kResident, round));
    const PlacedProduct source(fresh);
    placed.become(source, *home_device().open_queue(stream_));
    check(cudaGraphLaunch(replay, stream_));
    check(cudaStreamSynchronize(stream_));
    EXPECT_TRUE(placed.is_right());
  }
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
}

TEST_F(Cuda, AnFftLoadsCufftAndIsOrderedOnItsStreamOrInAGraph) {
  const auto has_cufft = [] {
    return std::ranges::any_of(loaded_libraries(), [](const std::string& path) { return path.contains("libcufft"); });
  };
  std::vector<double> x(64);
  const Buffer on_device(Memory::device, 64 * sizeof(double));
  const Buffer ones(Memory::pinned, on_device.bytes());
  ones.write(std::vector<double>(64, 1).data());
  const FftPlan plan(context_with(), {.lengths = {32}});
  const auto enqueue = [&](double scale) {
    void* data = on_device.data();
    check(cudaMemcpyAsync(data, ones.data(), ones.bytes(), cudaMemcpyDefault, stream_));
    plan.forward(data, data, scale, {.stream = stream_});
  };
  const auto first_entry = [&] {
    check(cudaStreamSynchronize(stream_));
    on_device.read(x.data(), 0, on_device.bytes());
    return x[0];
  };
  EXPECT_FALSE(has_cufft());
  enqueue(1);
  EXPECT_TRUE(has_cufft());
  stall(stream_);
  enqueue(2);
  EXPECT_EQ(cudaStreamQuery(stream_), cudaErrorNotReady);
  EXPECT_EQ(first_entry(), 64);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  enqueue(3);
  check(cudaStreamEndCapture(stream_, &graph));
  EXPECT_EQ(first_entry(), 64);
  check(cudaGraphInstantiate(&replay, graph));
  check(cudaGraphLaunch(replay, stream_));
  EXPECT_EQ(first_entry(), 96);
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
}

TEST_F(Cuda, ARefusedCallLeavesTheCaptureValid) {
  const ExactProduct exact(in_memory(Memory::pinned, kResident));
  const PlacedProduct placed(exact);
  const Context context = context_with();

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(status_of([&] { placed.run(context, {.stream = stream_}); }), Status::invalid_argument);
  check(cudaStreamEndCapture(stream_, &graph));
  check(cudaGraphDestroy(graph));
  EXPECT_TRUE(placed.is_untouched());
}

TEST_F(Cuda, ACallLeavesAnotherThreadsCaptureValid) {
  const Context context = context_with({.route = Route::residue});
  const ExactProduct exact(in_memory(Memory::pageable, kResident));
  const PlacedProduct placed(exact);
  cudaStream_t captured = nullptr;
  check(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking));
  check(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  on_threads(1, [&](Index) { EXPECT_FALSE(error_of([&] { placed.run(context); })); });
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(captured, &graph));
  EXPECT_TRUE(placed.is_right());
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(captured));
}

TEST_F(Cuda, TheCallersDeviceAndContextStayCurrent) {
  const ExactProduct exact(in_memory(Memory::pageable, kResident));
  const auto expect_context_kept = [&] {
    auto* const before = current_context();
    for (const Route route : kRoutes) expect_exact(context_with({.route = route}), exact, route);
    expect_exact(Context("cpu"), exact, Route::vendor);
    EXPECT_EQ(current_context(), before);
  };

  on_threads(1, [&](Index) {
    EXPECT_EQ(current_context(), nullptr);
    expect_context_kept();
  });

  CUcontext own = nullptr;
  ASSERT_EQ(driver_function<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&own, 0, index_), CUDA_SUCCESS);
  expect_context_kept();
  EXPECT_EQ(driver_function<CUresult(CUcontext)>("cuCtxDestroy_v2")(own), CUDA_SUCCESS);

  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  const int other = (index_ + 1) % devices;
  check(cudaSetDevice(other));
  expect_context_kept();
  int current = -1;
  check(cudaGetDevice(&current));
  EXPECT_EQ(current, other);
  check(cudaSetDevice(index_));
}

TEST_F(Cuda, CachedWorkspaceYieldsToTheApplication) {
  constexpr Index kLeft = 512 * kMiB;
  const Context context = context_with({.route = Route::residue});
  const ExactProduct small(in_memory(Memory::pageable, kPacked));
  expect_exact(context, small, Route::residue);  // Loads the kernels, which take memory too.
  const ExactProduct large({.type = Type::c128, .size = {4096, 4096, 4096, 1}});
  const PlacedProduct placed(large);

  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < 8192 * kMiB) GTEST_SKIP() << "needs 8 GiB of free memory";
  ASSERT_GT(placed.run(context).workspace_bytes, 2 * kLeft);

  void* address = nullptr;
  ASSERT_EQ(cudaMalloc(&address, free - kLeft), cudaSuccess);  // At once, with no wait of the application's own.
  const Allocation nearly_all(address, cudaFree);
  EXPECT_TRUE(placed.is_right());
  check(cudaMemset(placed.c().data, 0xff, kMiB));
  EXPECT_LE(placed.run(context).workspace_bytes, kLeft);
  EXPECT_TRUE(placed.is_right());
  expect_exact(context, small, Route::residue);
}

TEST_F(Cuda, ACardIsChosenByUuidOrPciAddress) {
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  for (int index = 0; index < devices; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    std::string uuid = "GPU";
    for (int i = 0; i < 16; ++i) {
      const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
      uuid += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(properties.uuid.bytes[i]));
    }
    std::array<char, 32> pci{};
    check(cudaDeviceGetPCIBusId(pci.data(), pci.size(), index));

    for (const std::string& selector : {"uuid=" + uuid, "pci=" + std::string(pci.data())}) {
      const Context context(selector);
      EXPECT_EQ(context.device().index, index) << selector;
      EXPECT_EQ(context.device().name, properties.name) << selector;
    }
  }
  EXPECT_EQ(status_of([] { return Context("uuid=GPU-00000000-0000-0000-0000-000000000000"); }), Status::no_device);
}

TEST(Crowd, OneProcess) {
  const ExactProduct exact(in_memory(Memory::pageable, {.size = {2048, 2048, 2048, 1}, .beta = 1}));
  for (const Route route : kRoutes) expect_exact(context_with({.route = route}), exact, route);
}

/// Runs one test in each of `count` new processes.
void expect_to_pass_apart(const std::string& test, int count) {
  std::string program = "/proc/self/exe";
  std::string filter = "--gtest_filter=" + test;
  std::string brief = "--gtest_brief=1";
  std::string hidden = "--gtest_also_run_disabled_tests";
  const std::array<char*, 5> arguments = {program.data(), filter.data(), brief.data(), hidden.data(), nullptr};

  std::vector<pid_t> children(count);
  for (pid_t& child : children) {
    ASSERT_EQ(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ), 0);
  }
  for (const pid_t child : children) {
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
}

TEST(Crowd, TwelveProcessesShareOneCard) { expect_to_pass_apart("Crowd.OneProcess", 12); }

/// No other test could follow it in its process.
TEST(Reset, DISABLED_InThisProcess) {
  const ExactProduct exact(in_memory(Memory::pageable, kResident));
  const PlacedProduct product(exact);
  const Context context = context_with();
  expect_exact(context, exact, Route::vendor);
  check(cudaSetDevice(home_device().info().index));
  check(cudaDeviceReset());
  EXPECT_EQ(status_of([&] { product.run(context); }), Status::no_device);
  check(cudaFree(nullptr));
  EXPECT_EQ(status_of([&] { product.run(context); }), Status::no_device);
  EXPECT_TRUE(product.is_untouched());
}

TEST(Reset, IsAnErrorThatLeavesCUntouched) { expect_to_pass_apart("Reset.DISABLED_InThisProcess", 1); }

}  // namespace
}  // namespace anygemm::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return anygemm::test::run_tests(anygemm::test::Target::gpu);
}
