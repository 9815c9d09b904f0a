// Checking a call's arguments, overlap included, and folding them into normal form.
#include "core/product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "checks.hpp"
#include "core/overlap.hpp"
#include "core/storage.hpp"

namespace anygemm {
namespace {

constexpr Index kMostIndex = std::numeric_limits<Index>::max();

/// For matrices that are only described, never read.
void* address(Index byte) { return reinterpret_cast<void*>((Index{1} << 20) + byte); }  // NOLINT(*-int-to-ptr)

Matrix any_layout() {
  constexpr std::array kTypes{Type::i8, Type::i8, Type::f16, Type::f32, Type::f64};
  Matrix x{address(0), kTypes.at(pick(0, kTypes.size() - 1)), pick(1, 4), pick(1, 4), 0, pick(0, 1) == 1};
  x.ld = run_length(x) + pick(0, 20);
  x.batch = pick(1, 4);
  x.batch_stride = pick(0, 3) == 0 ? x.ld * pick(0, 5) : pick(0, 60);
  return x;
}

/// The offset of each byte of each entry.
std::vector<Index> addresses_of(const Matrix& x) {
  std::vector<Index> bytes;
  for (Index p = 0; p < x.batch; ++p) {
    for (Index entry = 0; entry < x.rows * x.cols; ++entry) {
      const Index at = p * x.batch_stride + entry % x.rows * x.row_stride() + entry / x.rows * x.col_stride();
      for (Index byte = 0; byte < size_of(x.type); ++byte) bytes.push_back(at * size_of(x.type) + byte);
    }
  }
  return bytes;
}

RC_GTEST_PROP(Overlap, MatchesBruteForceAtEveryDistance, ()) {
  const Matrix x = any_layout();
  Matrix y = any_layout();
  if (pick(0, 2) == 0) y.ld = std::max(x.ld, run_length(y));
  const Index reach = span_bytes(x) + span_bytes(y);
  const std::vector<Index> in_y = addresses_of(y);
  std::vector<char> expected(2 * reach + 1);
  for (const Index i : addresses_of(x)) {
    for (const Index j : in_y) expected[reach + i - j] = 1;
  }
  std::vector<char> found;
  for (Index distance = -reach; distance <= reach; ++distance) {
    y.data = address(distance);
    found.push_back(share_memory(x, y) ? 1 : 0);
  }
  RC_ASSERT(found == expected);
}

RC_GTEST_PROP(Overlap, AmongMembersMatchesBruteForce, ()) {
  const Matrix x = any_layout();
  std::vector<Index> bytes = addresses_of(x);
  std::ranges::sort(bytes);
  RC_ASSERT(members_share_memory(x) == (std::ranges::adjacent_find(bytes) != bytes.end()));
}

TEST(Overlap, DecidesArraysTooLargeToWalk) {
  constexpr Index kMany = Index{1} << 50;
  const Matrix whole{address(0), Type::f64, 10, kMany, 10};
  const Matrix top = whole.block(0, 0, 4, kMany);
  EXPECT_FALSE(share_memory(top, whole.block(4, 0, 6, kMany)));
  EXPECT_TRUE(share_memory(top, whole.block(3, kMany - 1, 6, 1)));

  Matrix every_third_column = whole.block(4, 0, 6, kMany / 3);
  every_third_column.ld = 30;
  EXPECT_FALSE(share_memory(top, every_third_column));

  constexpr Index kSide = Index{1} << 26;
  EXPECT_FALSE(members_share_memory({address(0), Type::f32, 3, kSide, 3 * kSide, false, false, kSide, 3}));
  EXPECT_TRUE(members_share_memory({address(0), Type::f32, 3, kSide, 3 * kSide, false, false, kSide + 1, 3}));
}

/// A valid 2 x 3 x 4 product that each test changes.
class MakeProduct : public testing::Test {
 protected:
  [[nodiscard]] Product make() const { return make_product(alpha, a, b, beta, c); }

  /// Then starts afresh.
  testing::AssertionResult rejects(const std::string& cause) {
    const auto result = fails_with(Status::invalid_argument, cause, [this] { return make(); });
    reset(Type::f64);
    return result;
  }

  void reset(Type input) {
    alpha = beta = 1;
    a = {address(0), input, 2, 4, 2};
    b = {address(1000), input, 4, 3, 4};
    c = {address(2000), output_of(input), 2, 3, 2};
  }
  void SetUp() override { reset(Type::f64); }

  Scalar alpha, beta;
  Matrix a, b, c;
};

TEST_F(MakeProduct, RejectsBadTypes) {
  a.type = static_cast<Type>(99);
  EXPECT_TRUE(rejects("A has the unknown type 99"));
  b.type = Type::f32;
  EXPECT_TRUE(rejects("A is float64 but B is float32"));
  a.type = b.type = c.type = Type::f16;
  EXPECT_TRUE(rejects("C is float16, but float16 inputs give float32"));
  reset(Type::i32);
  EXPECT_TRUE(rejects("cannot be int32"));
}

TEST_F(MakeProduct, RejectsBadShapes) {
  a.rows = c.rows = -2;
  EXPECT_TRUE(rejects("A has a negative size, -2 x 4"));
  a.cols = 5;
  EXPECT_TRUE(rejects("A has 5 columns but B has 4 rows"));
  c.cols = 2;
  EXPECT_TRUE(rejects("C is 2 x 2 but the product of A and B is 2 x 3"));
  c.batch = -1;
  EXPECT_TRUE(rejects("C has a negative batch count"));
  b.batch = 2;
  EXPECT_TRUE(rejects("B is a batch of 2 but C is a batch of 1"));
}

TEST_F(MakeProduct, RejectsBadStrides) {
  b.ld = 3;
  EXPECT_TRUE(rejects("leading dimension of B is 3, but must be at least 4"));
  a.row_major = true;
  EXPECT_TRUE(rejects("leading dimension of A is 2, but must be at least 4"));
  a.batch_stride = -8;
  EXPECT_TRUE(rejects("A has a negative batch stride"));
  for (const Index distance : {Index{1} << 56, kMostIndex}) {
    c.ld = distance;
    EXPECT_TRUE(rejects("C spans 2^60 bytes"));
    c.batch = 3;
    c.batch_stride = distance;
    EXPECT_TRUE(rejects("C spans 2^60 bytes"));
  }
}

TEST_F(MakeProduct, RejectsScalarsThatCCannotHold) {
  alpha = {2, -4};
  EXPECT_TRUE(rejects("alpha is complex, 2-4i, but C is float64"));
  for (const double value : {0.5, 0x1p31, -0x1p31 - 1, std::nan("")}) {
    reset(Type::i8);
    beta = value;
    EXPECT_TRUE(rejects("must be an integer that fits int32"));
  }
  reset(Type::i8);
  alpha = -0x1p31;
  EXPECT_EQ(make().alpha, alpha);
}

TEST_F(MakeProduct, RejectsNullOperands) {
  for (const auto& [x, name] : {std::pair{&a, "A"}, std::pair{&b, "B"}, std::pair{&c, "C"}}) {
    x->data = nullptr;
    EXPECT_TRUE(rejects(std::string(name) + " is a null pointer"));
  }
}

TEST_F(MakeProduct, RejectsOverlapWithCOnly) {
  c.data = address(56);
  EXPECT_TRUE(rejects("C overlaps A"));
  c.data = b.data;
  EXPECT_TRUE(rejects("C overlaps B"));
  for (const Index stride : {0, 5}) {
    c.batch = 2;
    c.batch_stride = stride;
    EXPECT_TRUE(rejects("members of C overlap"));
  }
  b.data = a.data;
  a.ld = b.ld = c.ld = 6;
  c.data = address(32);
  EXPECT_EQ(make().size(), (Extent{2, 3, 4, 1}));
}

TEST_F(MakeProduct, AsksNothingOfMemoryThatIsNotTouched) {
  alpha = 0;
  a.data = nullptr;
  b.data = c.data;
  EXPECT_EQ(make().size(), (Extent{2, 3, 0, 1}));

  alpha = 1;
  a.cols = b.rows = a.ld = 0;
  b.ld = kMostIndex;
  EXPECT_EQ(make().size(), (Extent{2, 3, 0, 1}));
  EXPECT_EQ(make().b.ld, 1);

  reset(Type::f64);
  a.data = b.data = c.data = nullptr;
  c.batch = 0;
  EXPECT_EQ(make().size(), (Extent{2, 3, 4, 0}));
}

TEST_F(MakeProduct, RoundsScalarsToTheTypeOfC) {
  reset(Type::c64);
  alpha = {0.1, 0.2};
  beta = {1e-60, -1e-60};
  EXPECT_EQ(make().alpha, Scalar(0.1F, 0.2F));
  EXPECT_EQ(make().beta, 0.0);
  reset(Type::bf16);
  alpha = 1e-60;
  EXPECT_EQ(make().size().k, 0);
}

TEST_F(MakeProduct, ClearsFieldsThatMeanNothing) {
  a.conjugated = c.conjugated = true;
  a.batch = c.batch = 5;
  b.batch_stride = c.batch_stride = 7;
  b.cols = c.cols = 1;
  b.ld = kMostIndex;
  const Product product = make();
  EXPECT_FALSE(product.a.conjugated || product.b.conjugated || product.c.conjugated);
  EXPECT_EQ(product.a.batch, 1);
  EXPECT_EQ(product.b.batch_stride, 0);
  EXPECT_EQ(product.b.ld, 4);
  EXPECT_EQ(describe_operands(a, b, c), "A 2 x 4 float64 (batch of 5), B 4 x 1 float64, C 2 x 1 float64 (batch of 5)");
}

/// The definition, for any layout.
void multiply(const Product& product) {
  const auto entry = [](const Matrix& x, Index p, Index i, Index j) -> Scalar& {
    return *static_cast<Scalar*>(x.members(p, 1).block(i, j, 1, 1).data);
  };
  const auto seen = [](const Matrix& x, Scalar value) { return x.conjugated ? std::conj(value) : value; };
  const auto& [alpha, a, b, beta, c, a_generator, b_generator] = product;
  for (Index p = 0; p < c.batch; ++p) {
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.cols; ++j) {
        Scalar sum = 0;
        for (Index l = 0; l < a.cols; ++l) sum += seen(a, entry(a, p, i, l)) * seen(b, entry(b, p, l, j));
        entry(c, p, i, j) = seen(c, alpha * sum + beta * seen(c, entry(c, p, i, j)));
      }
    }
  }
}

RC_GTEST_PROP(NormalForm, ComputesTheSameC, ()) {
  constexpr Index kRoom = 64;
  std::vector<Scalar> before(3 * kRoom);
  for (Index i = 0; i < 3 * kRoom; ++i) before[i] = Scalar(i % 7 - 3, i % 11 - 5);
  std::vector<Scalar> memory = before;
  const auto operand = [&](Index slot, Index rows, Index cols, Index batch) {
    Matrix x{&memory[slot * kRoom], Type::c128, rows, cols, pick(3, 5), pick(0, 1) == 1, pick(0, 1) == 1, batch, 16};
    if (slot < 2 && pick(0, 2) == 0) x.batch_stride = 0;
    return x;
  };
  const auto scalar = [] { return Scalar(pick(-1, 1), pick(-1, 1)); };
  const auto [m, n, k, batch] = Extent{pick(1, 3), pick(1, 3), pick(0, 3), pick(1, 3)};
  const Product given{scalar(), operand(0, m, k, batch), operand(1, k, n, 1), scalar(), operand(2, m, n, batch)};
  multiply(given);
  const std::vector<Scalar> expected = memory;

  std::ranges::copy(before, memory.begin());
  const Product folded = make_product(given.alpha, given.a, given.b, given.beta, given.c);
  multiply(folded);
  RC_ASSERT_FALSE(folded.c.row_major || folded.c.conjugated);
  RC_ASSERT(memory == expected);
}

}  // namespace
}  // namespace anygemm
