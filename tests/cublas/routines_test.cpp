// The cuBLAS drop-in beside the vendor's routines. A call that it takes over agrees with theirs but for rounding; one
// that it passes on gives their bits. It reads its settings once, so each suite needs a process of its own.
#include <cublas.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "support/buffer.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using Complex = cuDoubleComplex;
using Numbers = std::vector<double>;

template <class Routine>
Routine* vendors(const char* name) {
  const std::string library = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  return reinterpret_cast<Routine*>(dlvsym(dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD), name, library.c_str()));
}

/// Random numbers on the device, that any routine can take as its own type.
class Array {
 public:
  Array(Index count, unsigned seed) : values_(count), buffer_(Memory::device, count * Index{sizeof(double)}) {
    std::mt19937 random(seed);
    for (double& value : values_) value = std::uniform_real_distribution(-1.0, 1.0)(random);
    restore();
  }

  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(buffer_.data());
  }

  /// So that its triangles are well conditioned, as real and as complex ones.
  void strengthen_diagonal(Index ld) {
    for (double& value : values_) value /= 64;
    for (Index at = 0; at < std::ssize(values_); at += ld + 1) values_[at] = 1;
    restore();
  }

  void restore() const { buffer_.write(values_.data()); }

  [[nodiscard]] Numbers now() const {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    Numbers numbers(values_.size());
    buffer_.read(numbers.data(), 0, buffer_.bytes());
    return numbers;
  }

 private:
  Numbers values_;
  Buffer buffer_;
};

enum class Outcome { taken_over, passed_on, wrong };

Outcome judge(const Numbers& ours, const Numbers& theirs) {
  if (ours == theirs) return Outcome::passed_on;
  const auto close = [](double x, double y) { return std::abs(x - y) < 1e-11; };
  return std::ranges::equal(ours, theirs, close) ? Outcome::taken_over : Outcome::wrong;
}

template <Index kNumbers>
class Routines : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cudaSetDevice(home_device().info().index), cudaSuccess);
    ASSERT_EQ(cublasCreate_v2(&handle_), CUBLAS_STATUS_SUCCESS);
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  void TearDown() override {
    EXPECT_EQ(cublasDestroy_v2(handle_), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(cudaStreamDestroy(stream_), cudaSuccess);
  }

  Numbers result_of(const auto& call) {
    c_.restore();
    call();
    return c_.now();
  }

  const Complex alpha_{0.75, -1.5};
  const Complex beta_{-0.5, 0.25};
  Array a_{kNumbers, 1};
  Array b_{kNumbers, 2};
  Array c_{kNumbers, 3};
  cublasHandle_t handle_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

#define VENDORS(name) vendors<decltype(name)>(#name)
#define OUTCOME(name, ...) judge(result_of([&] { name(__VA_ARGS__); }), result_of([&] { VENDORS(name)(__VA_ARGS__); }))
#define EXPECT_TAKEN(...) EXPECT_EQ(OUTCOME(__VA_ARGS__), Outcome::taken_over)
#define EXPECT_PASSED_ON(...) EXPECT_EQ(OUTCOME(__VA_ARGS__), Outcome::passed_on)

constexpr cublasOperation_t kN = CUBLAS_OP_N;
constexpr cublasOperation_t kT = CUBLAS_OP_T;
constexpr cublasOperation_t kC = CUBLAS_OP_C;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr cublasFillMode_t kUpper = CUBLAS_FILL_MODE_UPPER;

using Default = Routines<Index{4096} * 4096 * 2>;

TEST_F(Default, OnlyCallsThatGainAreTakenOver) {
  EXPECT_TAKEN(cublasZgemm_v2, handle_, kN, kC, 4096, 4096, 4096, &alpha_, a_, 4096, b_, 4096, &beta_, c_, 4096);
  EXPECT_PASSED_ON(cublasZgemm_v2, handle_, kN, kN, 4096, 4096, 16, &alpha_, a_, 4096, b_, 4096, &beta_, c_, 4096);
  EXPECT_PASSED_ON(cublasDgemm_v2, handle_, kN, kN, 100, 100, 100, &alpha_.x, a_, 100, b_, 100, &beta_.x, c_, 100);
  EXPECT_TAKEN(cublasDgemm_v2, handle_, kN, kN, 8, 32, 3375, &alpha_.x, a_, 8, b_, 3375, &beta_.x, c_, 8);
}

class Forced : public Routines<Index{1} << 19> {
 protected:
  static void SetUpTestSuite() { setenv("ANYGEMM_ROUTE", "residue", 1); }

  void multiply(decltype(&cublasDgemm_v2) routine) {
    EXPECT_EQ(routine(handle_, kN, kN, kM, kCols, kK, &alpha_.x, a_, kLd, b_, kLd, &beta_.x, c_, kLd),
              CUBLAS_STATUS_SUCCESS);
  }

  static constexpr int kM = 210;
  static constexpr int kCols = 170;
  static constexpr int kK = 290;
  static constexpr int kLd = 301;
  static constexpr long long kStep = 100'000;
};

TEST_F(Forced, Products) {
  EXPECT_TAKEN(cublasDgemm_v2, handle_, kN, kT, kM, kCols, kK, &alpha_.x, a_, kLd, b_, kLd + 1, &beta_.x, c_, kLd + 2);
  EXPECT_TAKEN(cublasDgemm_v2_64, handle_, kC, kN, kM, kCols, kK, &alpha_.x, a_, kLd, b_, kLd + 1, &beta_.x, c_,
               kLd + 2);
  EXPECT_TAKEN(cublasZgemm_v2, handle_, kC, kT, kM, kCols, kK, &alpha_, a_, kLd, b_, kLd + 1, &beta_, c_, kLd + 2);
  EXPECT_TAKEN(cublasZgemm_v2_64, handle_, kN, kC, kM, kCols, kK, &alpha_, a_, kLd, b_, kLd + 1, &beta_, c_, kLd + 2);
}

TEST_F(Forced, Batches) {
  EXPECT_TAKEN(cublasDgemmStridedBatched, handle_, kT, kN, kM, kCols, kK, &alpha_.x, a_, kLd, kStep, b_, kLd, 0,
               &beta_.x, c_, kLd, kStep + 1, 3);
  EXPECT_TAKEN(cublasZgemmStridedBatched_64, handle_, kN, kC, kM, kCols, kK, &alpha_, a_, kLd, 7, b_, kLd, kStep,
               &beta_, c_, kLd, kStep + 1, 2);
}

TEST_F(Forced, ProductsThatNameTheirTypes) {
  const auto typed = [&](cudaDataType type, cublasComputeType_t compute) {
    return OUTCOME(cublasGemmEx_64, handle_, kT, kN, kM, kCols, kK, &alpha_, a_, type, kLd, b_, type, kLd, &beta_, c_,
                   type, kLd, compute, CUBLAS_GEMM_DEFAULT);
  };
  EXPECT_EQ(typed(CUDA_R_64F, CUBLAS_COMPUTE_64F), Outcome::taken_over);
  EXPECT_EQ(typed(CUDA_C_64F, CUBLAS_COMPUTE_64F), Outcome::taken_over);
  EXPECT_EQ(typed(CUDA_R_64F, CUBLAS_COMPUTE_64F_PEDANTIC), Outcome::passed_on);
  EXPECT_TAKEN(cublasGemmStridedBatchedEx_64, handle_, kN, kT, kM, kCols, kK, &alpha_, a_, CUDA_C_64F, kLd, 1, b_,
               CUDA_C_64F, kLd, 2, &beta_, c_, CUDA_C_64F, kLd, kStep, 2, CUBLAS_COMPUTE_64F,
               CUBLAS_GEMM_DEFAULT_TENSOR_OP);
}

TEST_F(Forced, Updates) {
  EXPECT_TAKEN(cublasDsyrk_v2, handle_, kLower, kN, kM, kK, &alpha_.x, a_, kLd, &beta_.x, c_, kLd + 1);
  EXPECT_TAKEN(cublasDsyrk_v2_64, handle_, kUpper, kC, kM, kK, &alpha_.x, a_, kLd, &beta_.x, c_, kLd + 1);
  EXPECT_TAKEN(cublasZsyrk_v2, handle_, kUpper, kT, kM, kK, &alpha_, a_, kLd, &beta_, c_, kLd + 1);
  EXPECT_TAKEN(cublasZherk_v2, handle_, kLower, kC, kM, kK, &alpha_.x, a_, kLd, &beta_.x, c_, kLd + 1);
  EXPECT_TAKEN(cublasZherk_v2_64, handle_, kUpper, kN, kM, kK, &alpha_.x, a_, kLd, &beta_.x, c_, kLd + 1);
}

TEST_F(Forced, Solves) {
  a_.strengthen_diagonal(kLd);
  EXPECT_TAKEN(cublasDtrsm_v2, handle_, CUBLAS_SIDE_LEFT, kLower, kN, CUBLAS_DIAG_NON_UNIT, kM, kCols, &alpha_.x, a_,
               kLd, c_, kLd + 1);
  EXPECT_TAKEN(cublasDtrsm_v2_64, handle_, CUBLAS_SIDE_RIGHT, kUpper, kT, CUBLAS_DIAG_UNIT, kM, kCols, &alpha_.x, a_,
               kLd, c_, kLd + 1);
  EXPECT_TAKEN(cublasZtrsm_v2, handle_, CUBLAS_SIDE_RIGHT, kLower, kC, CUBLAS_DIAG_NON_UNIT, kM, kCols, &alpha_, a_,
               kLd, c_, kLd + 1);
  EXPECT_TAKEN(cublasZtrsm, 'l', 'U', 'c', 'n', kM, kCols, alpha_, a_, kLd, c_, kLd + 1);
}

TEST_F(Forced, TheLegacyInterface) {
  ASSERT_EQ(cublasInit(), CUBLAS_STATUS_SUCCESS);
  EXPECT_TAKEN(cublasDgemm, 't', 'N', kM, kCols, kK, alpha_.x, a_, kLd, b_, kLd + 1, beta_.x, c_, kLd + 2);
  ASSERT_EQ(cublasSetKernelStream(stream_), CUBLAS_STATUS_SUCCESS);
  EXPECT_TAKEN(cublasZgemm, 'C', 'n', kM, kCols, kK, alpha_, a_, kLd, b_, kLd + 1, beta_, c_, kLd + 2);
  EXPECT_TAKEN(cublasZherk, 'u', 'N', kM, kK, alpha_.x, a_, kLd, beta_.x, c_, kLd + 1);
  EXPECT_EQ(cublasSetKernelStream(nullptr), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cublasGetError(), CUBLAS_STATUS_SUCCESS);
}

TEST_F(Forced, ScalarsOnTheDevice) {
  ASSERT_EQ(cublasSetPointerMode_v2(handle_, CUBLAS_POINTER_MODE_DEVICE), CUBLAS_STATUS_SUCCESS);
  const Complex* scalars = b_;
  EXPECT_TAKEN(cublasZgemm_v2, handle_, kN, kN, kM, kCols, kK, scalars, a_, kLd, b_, kLd, scalars + 1, c_, kLd);
}

TEST_F(Forced, CallsFollowTheWorkOnTheHandlesStream) {
  ASSERT_EQ(cublasSetStream_v2(handle_, stream_), CUBLAS_STATUS_SUCCESS);
  const auto after_late_copy = [&](decltype(&cublasDgemm_v2) routine) {
    a_.restore();
    return result_of([&] {
      cudaLaunchHostFunc(stream_, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }, nullptr);
      cudaMemcpyAsync(a_, b_, sizeof(double) * kLd * kK, cudaMemcpyDeviceToDevice, stream_);
      multiply(routine);
    });
  };
  EXPECT_EQ(judge(after_late_copy(&cublasDgemm_v2), after_late_copy(VENDORS(cublasDgemm_v2))), Outcome::taken_over);
}

TEST_F(Forced, PedanticMathIsPassedOn) {
  ASSERT_EQ(cublasSetMathMode(handle_, CUBLAS_PEDANTIC_MATH), CUBLAS_STATUS_SUCCESS);
  EXPECT_PASSED_ON(cublasDgemm_v2, handle_, kN, kN, kM, kCols, kK, &alpha_.x, a_, kLd, b_, kLd, &beta_.x, c_, kLd);
}

TEST_F(Forced, GraphsRecordTheVendorsRoutine) {
  ASSERT_EQ(cublasSetStream_v2(handle_, stream_), CUBLAS_STATUS_SUCCESS);
  const auto replayed = [&](decltype(&cublasDgemm_v2) routine) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    multiply(routine);
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&runnable, graph), cudaSuccess);
    Numbers result = result_of([&] { cudaGraphLaunch(runnable, stream_); });
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
    return result;
  };
  EXPECT_EQ(judge(replayed(&cublasDgemm_v2), replayed(VENDORS(cublasDgemm_v2))), Outcome::passed_on);
}

TEST_F(Forced, ACaptureOfAnotherStreamSurvives) {
  cudaGraph_t graph = nullptr;
  const Numbers ours = result_of([&] {
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    multiply(&cublasDgemm_v2);
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
  });
  cudaGraphDestroy(graph);
  EXPECT_EQ(judge(ours, result_of([&] { multiply(VENDORS(cublasDgemm_v2)); })), Outcome::taken_over);
}

TEST_F(Forced, TheLibrarysOwnCallsDoNotComeBack) {
  const auto own = [&] {
    gemm(context_with({.route = Route::vendor}), alpha_.x, col_major<double>(a_, kM, kK, kLd),
         col_major<double>(b_, kK, kCols, kLd), beta_.x, col_major<double>(c_, kM, kCols, kLd));
  };
  EXPECT_EQ(judge(result_of(own), result_of([&] { multiply(&cublasDgemm_v2); })), Outcome::taken_over);
}

}  // namespace
}  // namespace anygemm::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return anygemm::test::run_tests(anygemm::test::Target::gpu);
}
