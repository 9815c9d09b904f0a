// What c_program.c cannot show of the C interface: threads and exceptions.
#include <gmock/gmock.h>

#include <new>
#include <stdexcept>
#include <thread>

#include "anygemm/anygemm.h"

namespace {

using testing::HasSubstr;

TEST(CInterface, EachThreadHasItsOwnMessage) {
  ASSERT_EQ(anygemm_context_create(nullptr, nullptr), ANYGEMM_INVALID_ARGUMENT);
  std::thread([] {
    EXPECT_STREQ(anygemm_error_message(), "");
    const anygemm_options options{.devices = "fastest"};
    anygemm_context* context = nullptr;
    EXPECT_EQ(anygemm_context_create(&options, &context), ANYGEMM_INVALID_SETTING);
    EXPECT_THAT(anygemm_error_message(), HasSubstr("fastest"));
  }).join();
  EXPECT_STREQ(anygemm_error_message(), "context is a null pointer");
}

TEST(CInterface, TheDeviceViewOfAnEmptyBatchIsEmpty) {
  double entry = 1;
  const anygemm_matrix none{&entry, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, 1, 1, 1, 0, 1};
  anygemm_matrix view{};
  ASSERT_EQ(anygemm_device_view(&none, &view), ANYGEMM_SUCCESS);
  EXPECT_EQ(view.batch, 0);
  EXPECT_NE(view.batch_stride, 0);
}

TEST(CInterface, NoExceptionEscapes) {
  const anygemm_options options{.devices = "cpu"};
  anygemm_context* context = nullptr;
  ASSERT_EQ(anygemm_context_create(&options, &context), ANYGEMM_SUCCESS);
  const auto multiply = [context](void (*progress)(double, void*)) {
    const double x = 2;
    double y = 0;
    const anygemm_matrix a{&x, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, 1, 1, 1};
    const anygemm_matrix c{&y, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, 1, 1, 1};
    const anygemm_call_options call{.progress = progress};
    return anygemm_gemm(context, {1}, &a, &a, {0}, &c, &call, nullptr);
  };
  EXPECT_EQ(multiply([](double, void*) { throw std::logic_error("cancelled"); }), ANYGEMM_INTERNAL_ERROR);
  EXPECT_THAT(anygemm_error_message(), HasSubstr("cancelled"));
  EXPECT_EQ(multiply([](double, void*) { throw 1; }), ANYGEMM_INTERNAL_ERROR);
  EXPECT_EQ(multiply([](double, void*) { throw std::bad_alloc(); }), ANYGEMM_OUT_OF_MEMORY);
  anygemm_context_destroy(context);
}

}  // namespace
