// A = kron(v^T, P), against the same product with A formed.
#include <array>
#include <functional>
#include <vector>

#include "core/types.hpp"
#include "support/sabotage.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

struct Factors {
  Index length = 7;  ///< Of v.
  Index width = 5;   ///< Of P.
  Layout v = {};
  Layout p = {};
  bool v_is_row = false;
};

/// The case's k and its layout of A do not count.
class KronProduct {
 public:
  KronProduct(const Factors& factors, Case spec)
      : v_(shape_of(spec.type, factors.v_is_row ? 1 : factors.length, factors.v_is_row ? factors.length : 1), factors.v,
           [&](Index, Index row, Index col) { return v_values(spec.type)(0, row + col, 0); }),
        p_(shape_of(spec.type, spec.size.m, factors.width), factors.p, p_values(spec.type)),
        exact_(formed(factors, spec)) {}

  [[nodiscard]] const ExactProduct& exact() const { return exact_; }
  [[nodiscard]] AnyKron a() const { return {v_.matrix(), p_.matrix()}; }

  Report run(const Context& context, const PlacedProduct& placed) const {
    return gemm(context, exact_.spec.alpha, a(), placed.b(), exact_.spec.beta, placed.c());
  }

  Report check(const Context& context) const {
    const PlacedProduct placed(exact_);
    const Report report = run(context, placed);
    EXPECT_TRUE(placed.is_right());
    return report;
  }

 private:
  static Matrix shape_of(Type type, Index rows, Index cols) { return {.type = type, .rows = rows, .cols = cols}; }
  static Values v_values(Type type) { return integers(type, 2, 5); }
  static Values p_values(Type type) { return integers(type, 3, 50); }

  static ExactProduct formed(const Factors& factors, Case spec) {
    spec.size.k = factors.length * factors.width;
    spec.a = {.memory = Memory::pageable};
    const Values v = v_values(spec.type);
    const Values p = p_values(spec.type);
    return ExactProduct(spec, [&](Index, Index row, Index col) {
      return p(0, row, col % factors.width) * v(0, col / factors.width, 0);
    });
  }

  PlacedMatrix v_;
  PlacedMatrix p_;
  ExactProduct exact_;
};

constexpr Case kSmall{.size = {30, 26, 0, 1}, .alpha = 2, .beta = 3};

Factors factors_in(Memory memory, Index length = 7, Index width = 5) {
  return {.length = length, .width = width, .v = {.memory = memory}, .p = {.memory = memory}};
}

TEST(Kron, InEveryTypeAndForm) {
  const Context context = context_with();
  for (const Type type : kBlasTypes) {
    for (int forms = 0; forms < 256 && !HasFailure(); forms += type == Type::c128 ? 1 : 7) {
      SCOPED_TRACE(forms);
      const Memory memory = forms % 5 < 3 ? Memory::device : Memory::pageable;
      const Factors factors{.v = in_form(forms % 4, {.memory = memory, .padding = forms % 3}),
                            .p = in_form(forms / 4 % 4, {.memory = memory, .padding = 1}),
                            .v_is_row = forms % 11 < 5};
      const Case spec{.type = type,
                      .size = {13, 9, 0, 1},
                      .alpha = is_complex(type) ? Scalar{2, -4} : 2,
                      .beta = forms % 13 < 4 ? 0 : -3,
                      .b = in_form(forms / 16 % 4, {.memory = memory, .padding = forms % 9 / 3}),
                      .c = in_form(forms / 64, {.memory = memory, .padding = 2})};
      KronProduct(factors, spec).check(context);
    }
  }
}

TEST(Kron, InEveryPlacement) {
  for (int placement = 0; placement < 256; ++placement) {
    const Factors factors{.v = {.memory = kMemories[placement / 64]}, .p = {.memory = kMemories[placement / 16 % 4]}};
    const Report report = KronProduct(factors, in_placement(placement, kSmall)).check(context_with());
    EXPECT_EQ(report.gpus, on_cpu() ? 0 : 1);
    if (placement == 0) {
      EXPECT_EQ(report.staged_bytes, 0);
    }
  }
}

TEST(Kron, OfEveryProportion) {
  const Index many = on_gpu() ? 70'000 : 3000;
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    for (const auto& [m, n, length, width] : std::vector<std::array<Index, 4>>{{1, 1, 1, 1},
                                                                               {9, 8, 1, 6},
                                                                               {9, 8, 6, 1},
                                                                               {3, many, 4, 2},
                                                                               {many, 3, 4, 2},
                                                                               {3, 2, many, 2},
                                                                               {3, 2, 2, many},
                                                                               {0, 4, 3, 2},
                                                                               {4, 0, 3, 2},
                                                                               {4, 3, 0, 2},
                                                                               {4, 3, 2, 0}}) {
      KronProduct(factors_in(memory, length, width), in_memory(memory, {.size = {m, n, 0, 1}, .beta = 2}))
          .check(context_with());
    }
    // B holds NaN.
    KronProduct(factors_in(memory), in_memory(memory, {.size = kSmall.size, .alpha = 0, .beta = 2}))
        .check(context_with());
  }
}

TEST(Kron, WithinASmallBudget) {
  constexpr Index kBudget = 8 * kKiB;
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    for (const auto& [n, length, width] : std::vector<std::array<Index, 3>>{{400, 6, 5}, {3, 1500, 2}, {3, 2, 400}}) {
      const KronProduct product(factors_in(memory, length, width),
                                in_memory(memory, {.size = {20, n, 0, 1}, .beta = 2}));
      EXPECT_LE(product.check(context_with({.memory = kBudget})).workspace_bytes, kBudget);
    }
  }
  if (target() == Target::simulator) {
    EXPECT_LE(simulator().usage(home_device().info().index).peak_bytes, kBudget);
  }
}

TEST(Kron, NeedsRoomForARowOfP) {
  const KronProduct product({.length = 2, .width = 1500}, kSmall);
  const PlacedProduct placed(product.exact());
  EXPECT_EQ(status_of([&] { product.run(context_with({.memory = 8 * kKiB}), placed); }), Status::out_of_memory);
  EXPECT_TRUE(placed.is_untouched());
}

TEST(Kron, ByEveryChoiceOfDevices) {
  std::vector<Options> choices = {
      {.offload = Offload::automatic}, {.offload = Offload::never}, {.route = Route::residue}};
  for (const std::string& devices : device_lists()) choices.push_back({.devices = devices});
  for (const Options& options : choices) {
    for (const Memory memory : {Memory::device, Memory::pageable}) {
      KronProduct(factors_in(memory, 9, 40), in_memory(memory, kSmall)).check(context_with(options));
    }
  }
}

TEST(Kron, InsideARegionMovesNothing) {
  const KronProduct product(factors_in(Memory::pageable), in_memory(Memory::pageable, kSmall));
  const PlacedProduct placed(product.exact());
  Region region(context_with(), {{Access::in, product.a().v},
                                 {Access::in, product.a().p},
                                 {Access::in, placed.b()},
                                 {Access::inout, placed.c()}});
  const Index before = bytes_moved();
  product.run(context_with({.offload = Offload::automatic}), placed);
  EXPECT_EQ(bytes_moved(), before);
  region.finish();
  EXPECT_TRUE(placed.is_right());
}

TEST(Kron, ThroughTheTypedInterface) {
  const std::vector<float> v = {1, 10};
  const std::vector<float> p = {1, 2, 3, 4};
  const std::vector<float> b = {1, 2, 3, 4};
  std::vector<float> c(2);
  gemm(context_with(), 1.0F, kron(col_major(v.data(), 2, 1), col_major(p.data(), 2, 2)), col_major(b.data(), 4, 1),
       0.0F, col_major(c.data(), 2, 1));
  EXPECT_EQ(c, (std::vector<float>{157, 230}));
}

struct Operands {
  AnyKron a;
  Matrix b;
  Matrix c;
};

TEST(Kron, MistakesAreErrorsThatLeaveCUntouched) {
  const std::vector<std::function<void(Operands&)>> mistakes = {
      [](Operands& x) { x.a.v.rows -= 1; },
      [](Operands& x) { x.a.v = x.a.p.block(0, 0, 7, 2); },
      [](Operands& x) { x.a.p.rows -= 1; },
      [](Operands& x) { x.b.cols -= 1; },
      [](Operands& x) { x.b.ld -= 1; },
      [](Operands& x) { x.a.v.data = nullptr; },
      [](Operands& x) { x.a.v.type = Type::f32; },
      [](Operands& x) { x.b.batch = 2; },
      [](Operands& x) { x.a.v.data = x.c.data; },
      [](Operands& x) { x.a.p.data = x.c.data; },
      [](Operands& x) { x.b = x.c.block(0, 0, 30, 26), x.a.v.rows = 6; },
      [](Operands& x) { x.a.v.type = x.a.p.type = x.b.type = Type::f16, x.c.type = Type::f32; },
  };
  const KronProduct product({}, kSmall);
  const PlacedProduct placed(product.exact());
  for (const auto& mistake : mistakes) {
    Operands x{product.a(), placed.b(), placed.c()};
    mistake(x);
    EXPECT_EQ(status_of([&] { gemm(context_with(), 1, x.a, x.b, 2, x.c); }), Status::invalid_argument)
        << "mistake " << &mistake - mistakes.data();
    EXPECT_TRUE(placed.is_untouched());
  }
}

TEST(SimulatorFailures, OfEveryStepWithAKroneckerProduct) {
  const Context context = context_with({.memory = 12 * kKiB});
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    const KronProduct product(factors_in(memory), in_memory(memory, kSmall));
    const Attempt attempt = [&](const PlacedProduct& placed) { product.run(context, placed); };
    shuffle_queues(product.exact(), attempt);
    fail_every_step(product.exact(), attempt);
  }
}

}  // namespace
}  // namespace anygemm::test
