// Which calls the cuBLAS drop-in takes. It reads its settings once, so each suite needs a process of its own.
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "mock.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void cublasDgemm(char, char, int, int, int, double, const double*, int, const double*, int, double, double*, int);
cublasStatus_t cublasSetKernelStream(cudaStream_t);
cublasStatus_t cublasShutdown();
}
// NOLINTEND(readability-identifier-naming)

namespace anygemm::test {
namespace {

/// In a local scope, as Python loads its libraries.
void* mock_library() {
  static void* const library = dlopen(MOCK_PATH, RTLD_NOW | RTLD_LOCAL);
  return library;
}

class Default : public testing::Test {
 protected:
  void SetUp() override { mock_ = {.device = home_device().info().index}; }

  cublasStatus_t multiply(const PlacedProduct& product, decltype(&cublasDgemm_v2) routine = &cublasDgemm_v2) {
    const double alpha = 2;
    const double beta = 3;
    return routine(&handle_, CUBLAS_OP_T, CUBLAS_OP_N, 30, 20, 10, &alpha, static_cast<double*>(product.a().data), 11,
                   static_cast<double*>(product.b().data), 12, &beta, static_cast<double*>(product.c().data), 33);
  }

  void expect_passed_on(const Case& spec = kCase) {
    const ExactProduct exact(spec);
    const PlacedProduct product(exact);
    mock_.latest_call.clear();
    EXPECT_EQ(multiply(product), kPassedOn);
    EXPECT_EQ(mock_.latest_call, "1 0 30 20 10 2 11 12 3 33 ");
    simulator().drain();
    EXPECT_TRUE(product.is_untouched());
  }

  static constexpr Case kCase{.size = {30, 20, 10, 1},
                              .alpha = 2,
                              .beta = 3,
                              .a = {.row_major = true, .padding = 1},
                              .b = {.padding = 2},
                              .c = {.padding = 3}};

  MockState& mock_ = *static_cast<MockState*>(dlsym(mock_library(), "mock_state"));
  cublasContext handle_;
};

class Forced : public Default {
 protected:
  static void SetUpTestSuite() { setenv("ANYGEMM_ROUTE", "residue", 1); }

  void expect_taken(decltype(&cublasDgemm_v2) routine = &cublasDgemm_v2) {
    const ExactProduct exact(kCase);
    const PlacedProduct product(exact);
    EXPECT_EQ(multiply(product, routine), CUBLAS_STATUS_SUCCESS);
    home_device().open_queue(handle_.stream)->finish();
    EXPECT_TRUE(product.is_right());
  }
};

TEST_F(Default, SmallCallsArePassedOnAsTheyCame) {
  expect_passed_on();
  cublasDgemm('t', 'N', 1, 2, 3, 4.5, nullptr, 5, nullptr, 6, 7.5, nullptr, 8);
  EXPECT_EQ(mock_.latest_call, "t N 1 2 3 4.5 5 6 7.5 8 ");
}

TEST_F(Default, SkinnyCallsAreTakenInEitherPrecision) {
  const auto check = [&]<class T, class Routine>(T alpha, T beta, const Case& spec, Routine routine) {
    const ExactProduct exact(spec);
    const PlacedProduct x(exact);
    EXPECT_EQ(routine(&handle_, CUBLAS_OP_N, CUBLAS_OP_N, 8, 32, 3375, &alpha, static_cast<T*>(x.a().data), 8,
                      static_cast<T*>(x.b().data), 3375, &beta, static_cast<T*>(x.c().data), 8),
              CUBLAS_STATUS_SUCCESS);
    simulator().drain();
    EXPECT_TRUE(x.is_right());
  };
  constexpr Extent kSize{8, 32, 3375, 1};
  check(2.0, 3.0, {Type::f64, kSize, 2, 3}, &cublasDgemm_v2);
  check(cuComplex{2, -4}, cuComplex{1, 3}, {Type::c64, kSize, {2, -4}, {1, 3}}, &cublasCgemm_v2);
}

TEST_F(Default, ACallThatWasPassedOnDecidesNoOther) {
  const auto status_for = [&](int m, int n, int k, cublasPointerMode_t pointers) {
    const ExactProduct exact({.size = {m, n, k, 1}});
    const PlacedProduct x(exact);
    const double factor = 1;
    handle_.pointers = pointers;
    const cublasStatus_t status =
        cublasDgemm_v2(&handle_, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &factor, static_cast<double*>(x.a().data), m,
                       static_cast<double*>(x.b().data), k, &factor, static_cast<double*>(x.c().data), m);
    simulator().drain();
    return status;
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(status_for(8, 32, 3000, CUBLAS_POINTER_MODE_DEVICE), kPassedOn);
    EXPECT_EQ(status_for(8, 32, 3000, CUBLAS_POINTER_MODE_HOST), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(status_for(3000, 32, 8, CUBLAS_POINTER_MODE_HOST), kPassedOn);
  }
}

TEST_F(Default, OtherLookupsKeepTheirAnswers) {
  EXPECT_EQ(dlsym(mock_library(), "cublasZgemm_v2"), nullptr);
  EXPECT_NE(dlerror(), nullptr);
  auto* create = reinterpret_cast<decltype(&cublasCreate_v2)>(dlsym(mock_library(), "cublasCreate_v2"));
  EXPECT_EQ(dlerror(), nullptr);
  EXPECT_EQ(create(nullptr), kPassedOn);
  // Asked from inside the drop-in, this would skip the drop-in.
  EXPECT_EQ(dlsym(RTLD_NEXT, "cublasDgemm_v2"), reinterpret_cast<void*>(&cublasDgemm_v2));
}

TEST_F(Default, ASecondLibraryKeepsItsOwnRoutines) {
  const std::filesystem::path copy = std::string(MOCK_PATH) + ".second";
  std::filesystem::copy_file(MOCK_PATH, copy, std::filesystem::copy_options::overwrite_existing);
  ASSERT_NE(dlsym(mock_library(), "cublasCreate_v2"), nullptr);
  void* second = dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* state = static_cast<MockState*>(dlsym(second, "mock_state"));
  const ExactProduct exact(kCase);
  EXPECT_EQ(
      multiply(PlacedProduct(exact), reinterpret_cast<decltype(&cublasDgemm_v2)>(dlsym(second, "cublasDgemm_v2"))),
      kPassedOn);
  EXPECT_NE(state->latest_call, "");
  EXPECT_EQ(mock_.latest_call, "");
}

TEST_F(Forced, CallsRunOnTheHandlesStream) {
  expect_taken();
  handle_.stream = simulator().create_stream(mock_.device);
  expect_taken();
  EXPECT_EQ(mock_.scalars_fetched, 0);
}

TEST_F(Forced, RoutinesThatAreLookedUpByNameAreOursToo) {
  expect_taken(reinterpret_cast<decltype(&cublasDgemm_v2)>(dlsym(mock_library(), "cublasDgemm_v2")));
}

TEST_F(Forced, ScalarsMayBeOnTheDevice) {
  handle_.pointers = CUBLAS_POINTER_MODE_DEVICE;
  expect_taken();
  EXPECT_EQ(mock_.scalars_fetched, 2);
  EXPECT_EQ(mock_.capture_mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST_F(Forced, AFailureOfTheGpuIsAStatus) {
  const ExactProduct exact(kCase);
  const PlacedProduct product(exact);
  simulator().sabotage(sim::Operation::launch, 1);
  EXPECT_EQ(multiply(product), CUBLAS_STATUS_EXECUTION_FAILED);
  EXPECT_EQ(mock_.latest_call, "");
  expect_taken();
}

TEST_F(Forced, TheLegacyStreamEndsWithTheLibrary) {
  const auto stream_of_a_call = [&] {
    cublasDgemm('N', 'N', 1, 1, 1, 1, nullptr, 1, nullptr, 1, 1, nullptr, 1);
    return mock_.latest_stream;
  };
  void* stream = simulator().create_stream(mock_.device);
  cublasSetKernelStream(static_cast<cudaStream_t>(stream));
  EXPECT_EQ(stream_of_a_call(), stream);
  cublasShutdown();
  EXPECT_EQ(stream_of_a_call(), nullptr);
}

TEST_F(Forced, HandlesWithSpecialWishesArePassedOn) {
  handle_ = {.math = CUBLAS_PEDANTIC_MATH};
  expect_passed_on();
  handle_ = {.math =
                 static_cast<cublasMath_t>(CUBLAS_PEDANTIC_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)};
  expect_passed_on();
  handle_ = {.processors = 8};
  expect_passed_on();
}

TEST_F(Forced, SinglePrecisionIsTakenUnlessItMayBeRounded) {
  const ExactProduct exact({.type = Type::c64, .size = {30, 20, 10, 1}, .alpha = {2, -1}, .beta = {0, 3}});
  const PlacedProduct product(exact);
  const cuComplex alpha{2, -1};
  const cuComplex beta{0, 3};
  const auto call = [&] {
    return cublasCgemm_v2(&handle_, CUBLAS_OP_N, CUBLAS_OP_N, 30, 20, 10, &alpha,
                          static_cast<cuComplex*>(product.a().data), 30, static_cast<cuComplex*>(product.b().data), 10,
                          &beta, static_cast<cuComplex*>(product.c().data), 30);
  };
  handle_ = {.math = CUBLAS_TF32_TENSOR_OP_MATH};
  EXPECT_EQ(call(), kPassedOn);
  expect_taken();
  handle_ = {};
  EXPECT_EQ(call(), CUBLAS_STATUS_SUCCESS);
  simulator().drain();
  EXPECT_TRUE(product.is_right());
}

TEST_F(Forced, CaptureAndOtherContextsArePassedOn) {
  mock_.capturing = true;
  expect_passed_on();
  mock_ = {.device = mock_.device, .in_primary_context = false};
  expect_passed_on();
}

TEST_F(Forced, OperandsElsewhereArePassedOn) {
  for (Layout Case::* operand : {&Case::a, &Case::b, &Case::c}) {
    Case spec = kCase;
    (spec.*operand).memory = Memory::managed;
    expect_passed_on(spec);
  }
  mock_.device = 2;
  expect_passed_on();
}

TEST_F(Forced, InvalidCallsAreLeftToCublas) {
  const ExactProduct exact(kCase);
  const PlacedProduct product(exact);
  const double one = 1;
  const auto call = [&](cublasHandle_t handle, int m, int ldc) {
    return cublasDgemm_v2(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, 20, 10, &one, static_cast<double*>(product.a().data), 11,
                          static_cast<double*>(product.b().data), 12, &one, static_cast<double*>(product.c().data),
                          ldc);
  };
  EXPECT_EQ(call(nullptr, 30, 33), kPassedOn);
  EXPECT_EQ(call(&handle_, -1, 33), kPassedOn);
  EXPECT_EQ(call(&handle_, 30, 29), kPassedOn);
  EXPECT_TRUE(product.is_untouched());
}

}  // namespace
}  // namespace anygemm::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return anygemm::test::run_tests(anygemm::test::Target::simulator);
}
