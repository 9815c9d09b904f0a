// fill, copy, add and sum.
#include <array>
#include <functional>
#include <vector>

#include "core/types.hpp"
#include "support/image.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr std::array kOutputTypes = {Type::f32, Type::f64, Type::c64, Type::c128, Type::i32};

Scalar factor(Type type, double re, double im) { return {re, is_complex(type) ? im : 0}; }

Values constant(Scalar value) {
  return [=](Index, Index, Index) { return value; };
}

Values combination(Scalar alpha, const Values& a, Scalar beta, const Values& c) {
  return [=](Index member, Index row, Index col) { return alpha * a(member, row, col) + beta * c(member, row, col); };
}

Scalar total(const Matrix& shape, const Values& values) {
  Scalar result = 0;
  for (Index i = 0; i < shape.rows * shape.cols * shape.batch; ++i) {
    result += values(i / shape.rows / shape.cols, i % shape.rows, i / shape.rows % shape.cols);
  }
  return result;
}

/// One of 16: each kind of memory in each form, with various gaps and alignments.
Layout layout_number(int number, Type type) {
  const Index alignment = size_of(type) / (is_complex(type) ? 2 : 1);
  return in_form(number % 4, {.memory = kMemories[number / 4],
                              .padding = number % 3,
                              .misalignment = number % 5 == 1 ? alignment : 0,
                              .batching = number % 7 == 2 ? Batching::interleaved : Batching::strided});
}

/// All four operations, each on the result of the last.
void check_all(const Context& context, const Matrix& shape, const Layout& from, const Layout& to) {
  SCOPED_TRACE("from " + describe(from));
  const Values x = integers(shape.type, 1);
  const PlacedMatrix a(shape, from, x);
  const PlacedMatrix c(shape, to, {});
  const Scalar value = factor(shape.type, 7, -2);
  const Scalar alpha = factor(shape.type, 2, -4);
  const Scalar beta = factor(shape.type, -3, 1);

  fill(context, value, c.matrix());
  EXPECT_TRUE(c.has(constant(value)));
  add(context, alpha, a.matrix(), beta, c.matrix());
  const Values added = combination(alpha, x, beta, constant(value));
  EXPECT_TRUE(c.has(added));
  EXPECT_EQ(sum(context, c.matrix()), total(shape, added)) << describe(to);
  copy(context, a.matrix(), c.matrix());
  EXPECT_TRUE(c.has(x));
  EXPECT_TRUE(a.has(x));
}

TEST(Elementwise, WorkInEveryPlacementAndForm) {
  const Context context = context_with();
  for (const Type type : kOutputTypes) {
    // Complex doubles take every pair of layouts, the other types a seventh of them.
    for (int pair = 0; pair < 256 && !HasFailure(); pair += type == Type::c128 ? 1 : 7) {
      check_all(context, {.type = type, .rows = 37, .cols = 5, .batch = 1 + pair % 3}, layout_number(pair / 16, type),
                layout_number(pair % 16, type));
    }
  }
}

TEST(Elementwise, WorkOnLargeAndThinMatrices) {
  int number = 0;
  for (const Matrix& shape : {Matrix{.rows = 1, .cols = 1}, Matrix{.rows = 1, .cols = 70'000},
                              Matrix{.rows = 70'000, .cols = 1}, Matrix{.rows = 2, .cols = 1, .batch = 70'000}}) {
    check_all(context_with(), shape, {.row_major = ++number % 2 == 0}, {.padding = 1});
  }
  const Matrix large{.rows = 900, .cols = 601};
  check_all(context_with(), large, {.memory = Memory::pageable, .padding = 1}, {});
  check_all(context_with(), large, {.row_major = true}, {.memory = Memory::pageable, .padding = 1});
}

TEST(Elementwise, StayWithinASmallBudget) {
  constexpr Index kBudget = 20 * kKiB;
  const Matrix shape{.type = Type::c128, .rows = 90, .cols = 70, .batch = 2};
  check_all(context_with({.memory = kBudget}), shape, in_form(3, {.memory = Memory::pageable}), {});
  check_all(context_with({.memory = kBudget}), shape, {}, in_form(1, {.memory = Memory::managed}));
  if (target() == Target::simulator) {
    EXPECT_LE(simulator().usage(home_device().info().index).peak_bytes, kBudget);
  }
}

TEST(Elementwise, CopyTakesTheInputTypesToo) {
  for (const Type type : {Type::f16, Type::bf16, Type::i8}) {
    const Matrix shape{.type = type, .rows = 19, .cols = 35, .batch = 2};
    for (int pair = 0; pair < 256; pair += 7) {
      const PlacedMatrix a(shape, layout_number(pair / 16, type), integers(type, 1));
      const PlacedMatrix c(shape, layout_number(pair % 16, type), {});
      copy(context_with(), a.matrix(), c.matrix());
      EXPECT_TRUE(c.has(integers(type, 1)));
    }
  }
}

TEST(Elementwise, AZeroFactorsMatrixIsNotRead) {
  for (const Type type : kBlasTypes) {
    const Matrix shape{.type = type, .rows = 9, .cols = 8};
    const Values x = integers(type, 1);
    for (int pair = 0; pair < 16; ++pair) {
      const PlacedMatrix nans(shape, {.memory = kMemories[pair / 4]}, {});
      const PlacedMatrix numbers(shape, {.memory = kMemories[pair % 4]}, x);
      add(context_with(), 0, nans.matrix(), 2, numbers.matrix());
      EXPECT_TRUE(numbers.has(combination(2, x, 0, x)));
      add(context_with(), 3, numbers.matrix(), 0, nans.matrix());
      EXPECT_TRUE(nans.has(combination(6, x, 0, x)));
    }
  }
}

TEST(Elementwise, AMayBeCItself) {
  const Values x = integers(Type::c128, 1);
  for (int number = 0; number < 16; ++number) {
    const PlacedMatrix c({.type = Type::c128, .rows = 9, .cols = 8}, layout_number(number, Type::c128), x);
    add(context_with(), {1, 2}, c.matrix(), 3, c.matrix());
    EXPECT_TRUE(c.has(combination({1, 2}, x, 3, x)));
  }
}

TEST(Elementwise, EmptyMatricesNeedNoMemory) {
  for (const Matrix& empty : {Matrix{.rows = 0, .cols = 3, .ld = 1}, Matrix{.rows = 3, .cols = 0, .ld = 3}}) {
    fill(context_with(), 1, empty);
    copy(context_with(), empty, empty);
    add(context_with(), 1, empty, 2, empty);
    EXPECT_EQ(sum(context_with(), empty), 0.0);
  }
}

TEST(Elementwise, MistakesAreErrorsThatLeaveCUntouched) {
  const Context context = context_with();
  const Values x = integers(Type::f64, 1);
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    const PlacedMatrix source({.rows = 6, .cols = 6}, {.memory = memory}, x);
    const PlacedMatrix target({.rows = 6, .cols = 6}, {.memory = memory}, x);
    const Matrix a = source.matrix();
    const Matrix c = target.matrix();
    const Matrix halves{c.data, Type::f16, 6, 6, 6};
    const std::vector<std::pair<const char*, std::function<void()>>> mistakes = {
        {"copy", [&] { copy(context, a.block(0, 0, 5, 6), c); }},
        {"copy", [&] { copy(context, {a.data, Type::f32, 6, 6, 6}, c); }},
        {"copy", [&] { copy(context, c.block(0, 0, 3, 3), c.block(1, 1, 3, 3)); }},
        {"add", [&] { add(context, 1, c.t(), 1, c); }},
        {"add", [&] { add(context, 1, {nullptr, Type::f64, 6, 6, 6}, 1, c); }},
        {"add", [&] { add(context, 2, {a.data, Type::f16, 6, 6, 6}, 1, halves); }},
        {"fill", [&] { fill(context, 1, {c.data, Type::f64, 6, 6, 5}); }},
        {"fill", [&] { fill(context, 1, halves); }},
        {"fill", [&] { fill(context, 1, {nullptr, Type::f64, 6, 6, 6}); }},
        {"sum", [&] { sum(context, halves); }},
        {"sum", [&] { sum(context, {c.data, Type::f64, -1, 6, 6}); }},
    };
    for (const auto& mistake : mistakes) {
      const auto error = error_of(mistake.second);
      ASSERT_TRUE(error) << "mistake " << &mistake - mistakes.data();
      EXPECT_EQ(error->status(), Status::invalid_argument);
      EXPECT_PRED_FORMAT2(testing::IsSubstring, mistake.first, error->what());
      EXPECT_TRUE(target.has(x));
    }
  }
}

TEST(SimulatorElementwise, RunWhereTheirResultLies) {
  for (int owners = 0; owners < 9; ++owners) {
    check_all(context_with(), {.rows = 20, .cols = 7}, {.row_major = owners % 2 == 0, .owner = &gpu_at(owners / 3)},
              {.owner = &gpu_at(owners % 3)});
  }
}

}  // namespace
}  // namespace anygemm::test
