// The check that ANYGEMM_VERIFY asks for.
#include <atomic>
#include <limits>
#include <vector>

#include "conformance/trial.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

TEST(Verify, PassesRightProductsOfEveryTypeAndPlacement) {
  const Context context = context_with({.verify = true});
  Index placement = 0;
  for (const Type type : kInputTypes) {
    for (int form = 0; form < 4; ++form) {
      const Case spec{type, {19, 23, 17, 1 + form % 2}, 3, form * 1.0, in_form(form), in_form(3 - form), in_form(form)};
      expect_exact(context, in_placement(placement += 9, spec), Route::vendor);
    }
  }
}

TEST(Verify, RaisesNoFalseAlarmOnHardInput) {
  const Context context = context_with({.verify = true});
  for (const Family& family : families()) {
    for (const Type type : {Type::f64, Type::c128}) {
      const Trial trial(family, type, {131, 131, 140, 1});
      const auto error = error_of([&] { static_cast<void>(trial.run(context)); });
      EXPECT_FALSE(error) << family.name << ": " << error->what();
    }
  }
}

TEST(Verify, FindsOneEntryThatIsSlightlyWrong) {
  constexpr Index kSide = 40;
  const std::vector<double> b(kSide * kSide, 1);
  std::vector<double> c(kSide * kSide);
  for (const double fault : {1e-8, std::numeric_limits<double>::quiet_NaN()}) {
    // The check sees the entry first, and the product then gets another value.
    std::atomic<int> asked = 0;
    const auto a = generated<double>(kSide, kSide, [&](const Panel<double>& panel) {
      for (Index j = 0; j < panel.cols; ++j) {
        for (Index i = 0; i < panel.rows; ++i)
          panel(i, j) = panel.row + i == 7 && panel.col + j == 3 && asked++ > 0 ? 1 + fault : 1;
      }
    });
    const auto error = error_of([&] {
      gemm(context_with({.verify = true}), 1.0, a, col_major(b.data(), kSide, kSide), 0.0,
           col_major(c.data(), kSide, kSide));
    });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->status(), Status::wrong_result);
    for (const char* part : {"40 x 40 x 40", "line 7", "A generated, B pageable, C pageable"})
      EXPECT_PRED_FORMAT2(testing::IsSubstring, part, error->what());
  }
}

}  // namespace
}  // namespace anygemm::test
