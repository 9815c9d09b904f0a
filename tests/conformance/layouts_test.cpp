// Every type and route, in every form that a view can take.
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/settings.hpp"
#include "core/types.hpp"
#include "support/placed_product.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

/// An input type with one way of multiplying it.
struct Variant {
  Type type;
  Route route = Route::vendor;
  Int8Kernel int8 = Int8Kernel::automatic;
};

/// A test that runs for every type on the vendor's and the skinny route, and for the residue route with each kernel.
class Layouts : public testing::TestWithParam<Variant> {
 public:
  static std::vector<Variant> all() {
    std::vector<Variant> variants;
    for (const Type type : kInputTypes) {
      variants.push_back({type});
      if (is_blas_type(type)) variants.push_back({type, Route::skinny});
      // The simulator would add little but time with the rest.
      if (!is_blas_type(type) || (!on_gpu() && type == Type::c64)) continue;
      variants.push_back({type, Route::residue, Int8Kernel::automatic});
      if (on_gpu() || type != Type::f32) variants.push_back({type, Route::residue, Int8Kernel::vendor});
      if (!on_gpu()) continue;
      variants.push_back({type, Route::residue, Int8Kernel::strassen1});
      variants.push_back({type, Route::residue, Int8Kernel::strassen2});
    }
    return variants;
  }

  static std::string name(const testing::TestParamInfo<Variant>& info) {
    const auto& [type, route, int8] = info.param;
    constexpr std::array kKernels{"", "_vendor_bytes", "_strassen0", "_strassen1", "_strassen2"};
    return std::string(anygemm::name_of(type)) +
           (route == Route::vendor ? "" : std::string("_") + anygemm::name_of(route)) +
           kKernels.at(static_cast<int>(int8));
  }

 protected:
  /// A case of this variant's type, with an alpha and a beta that use all their parts.
  static Case sized(Extent size) {
    const Type type = GetParam().type;
    return is_complex(type) ? Case{type, size, {2, -4}, {-1, 3}} : Case{type, size, 3, -2};
  }

  static Route route() { return route_taken(GetParam().route, GetParam().type); }

  /// Dense integers leave the certificate nothing to refuse, unless k is tiny.
  void check(const Case& spec) const {
    const bool multiplies = spec.alpha != 0.0 && spec.size.m * spec.size.n * spec.size.k * spec.size.batch > 0;
    const bool refusable = route() == Route::residue && spec.size.k <= 2;
    const Report report = expect_exact(context_, spec, multiplies && !refusable ? route() : Route::vendor);
    if (spec.size.k >= 32) {
      EXPECT_EQ(report.refused_entries, 0) << describe(spec);
    }
  }

  Context context_ = context_with({.route = GetParam().route, .int8 = GetParam().int8});
};

constexpr Extent kOdd{19, 13, 45, 1};

TEST_P(Layouts, EveryOrientationAndConjugation) {
  Case spec = sized(kOdd);
  const int forms = is_complex(spec.type) ? 4 : 2;
  for (int i = 0; i < forms * forms * forms; ++i) {
    spec.a = in_form(i % forms);
    spec.b = in_form(i / forms % forms);
    spec.c = in_form(i / forms / forms);
    check(spec);
  }
}

TEST_P(Layouts, ZeroBetaOfEitherSignNeverReadsC) {
  for (const Extent& size :
       {Extent{13, 9, 5, 1}, Extent{35, 35, 33, 1}, Extent{9, 1, 7, 1}, Extent{1, 9, 7, 5}, Extent{9, 1, 7, 5}}) {
    for (int i = 0; i < (is_complex(GetParam().type) ? 64 : 4); ++i) {
      Case spec = sized(size);
      spec.beta = i % 3 == 0 ? -0.0 : 0.0;
      spec.a = in_form(i % 4, {.padding = i % 5, .batching = i % 7 < 2 ? Batching::single : Batching::strided});
      spec.b = in_form(i / 4 % 4, {.padding = i % 3, .batching = i % 7 > 3 ? Batching::single : Batching::strided});
      spec.c = in_form(i / 16);
      check(spec);
    }
  }
}

TEST_P(Layouts, TransposeConjugatesOnlyWhenAsked) {
  constexpr int kPlainTransposedAdjoint[] = {0, 1, 3};
  Case spec = in_memory(Memory::pageable, sized({7, 5, 9, 1}));
  for (const int a : kPlainTransposedAdjoint) {
    for (const int b : kPlainTransposedAdjoint) {
      spec.a = in_form(a, spec.a);
      spec.b = in_form(b, spec.b);
      check(spec);
    }
  }
}

TEST_P(Layouts, PaddedAndOddLeadingDimensions) {
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    for (int form = 0; form < 4; ++form) {
      Case spec = sized({32, 16, 48, 1});
      spec.a = in_form(form, {.memory = memory, .padding = form < 2 ? 1 : 16});
      spec.b = in_form(form / 2 + form % 2 * 2, {.memory = memory, .padding = form < 2 ? 16 : 3});
      spec.c = in_form(form % 2, {.memory = memory, .padding = 5});
      check(spec);
    }
  }
}

TEST_P(Layouts, PointersAlignedOnlyAsTheLanguageRequires) {
  const auto alignment_of = [](Type type) { return size_of(type) / (is_complex(type) ? 2 : 1); };
  for (const Memory memory : {Memory::device, Memory::pinned}) {
    for (const Extent size : {kOdd, Extent{32, 16, 48, 1}}) {
      for (const int misaligned : {1, 2, 4, 7}) {
        Case spec = in_memory(memory, sized(size));
        spec.a.row_major = true;
        spec.a.misalignment = (misaligned & 1) * alignment_of(spec.type);
        spec.b.misalignment = (misaligned >> 1 & 1) * 3 * alignment_of(spec.type);
        spec.c.misalignment = (misaligned >> 2) * alignment_of(output_of(spec.type));
        check(spec);
      }
    }
  }
}

TEST_P(Layouts, SizesAroundTheEdgesOfTiles) {
  for (const Extent size : {Extent{1, 1, 1, 1}, Extent{5, 3, 2, 1}, Extent{1, 1, 300, 1}, Extent{1, 257, 33, 1},
                            Extent{257, 1, 129, 1}, Extent{128, 128, 128, 1}, Extent{129, 127, 65, 1}}) {
    Case spec = sized(size);
    check(spec);
    if (size.m * size.n > 1000 && !on_gpu()) continue;
    spec.a.row_major = spec.b.row_major = true;
    check(spec);
  }
}

TEST_P(Layouts, ManyTilesInEveryOrientation) {
  Case spec = sized(on_gpu() ? Extent{1153, 899, 515, 1} : Extent{259, 131, 35, 1});
  for (int form = on_gpu() ? 0 : 3; form < 4; ++form) {
    spec.a = in_form(form, {.padding = 1});
    spec.b = in_form(form / 2 * 3, {.padding = 2});
    spec.c.padding = form;
    check(spec);
  }
}

TEST_P(Layouts, AlphaAndBeta) {
  Case spec = sized(kOdd);
  std::vector<std::pair<Scalar, Scalar>> factors = {{1, 0}, {1, 1}, {-1, 1}, {5, 0}, {1, -7}};
  // 2^24 + 1 would not survive a trip through float.
  factors.push_back(spec.type == Type::i8 ? std::pair<Scalar, Scalar>{-300, (1 << 24) + 1}
                                          : std::pair<Scalar, Scalar>{0.5, -0.25});
  if (is_complex(spec.type)) factors.emplace_back(Scalar{0, 1}, Scalar{0, -1});
  for (const auto& [alpha, beta] : factors) {
    spec.alpha = alpha;
    spec.beta = beta;
    check(spec);
  }
}

TEST_P(Layouts, Batches) {
  using enum Batching;
  struct Mix {
    Batching a, b, c;
    Index padding;
  };
  int form = 0;
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    for (const auto& [a, b, c, padding] :
         {Mix{strided, strided, strided, 0}, Mix{strided, strided, strided, 3},
          Mix{interleaved, interleaved, interleaved, 0}, Mix{single, interleaved, strided, 1},
          Mix{strided, repeated, interleaved, 1}, Mix{repeated, single, strided, 0}}) {
      Case spec = sized({9, 6, 48, 3});
      spec.a = in_form(form++ % 4, {.memory = memory, .padding = padding, .batching = a});
      spec.b = in_form(form / 3 % 4, {.memory = memory, .padding = padding, .batching = b});
      spec.c = in_form(form / 5 % 2, {.memory = memory, .padding = padding, .batching = c});
      check(spec);
    }
  }
}

TEST(Batches, MayBeOverlappingWindowsAnOddStepApart) {
  constexpr Index kSide = 8;
  constexpr Index kStep = 5;
  constexpr Index kMembers = 9;
  for (const Type type : kInputTypes) {
    const Values x = integers(type, 1, 9);
    const Values y = integers(type, 2, 9);
    const PlacedMatrix tall({.type = type, .rows = 48, .cols = kSide}, {}, x);
    const PlacedMatrix b({.type = type, .rows = kSide, .cols = kSide}, {}, y);
    const PlacedMatrix c({.type = output_of(type), .rows = kSide, .cols = kSide, .batch = kMembers}, {}, {});
    Matrix a = tall.matrix().block(0, 0, kSide, kSide);
    a.batch = kMembers;
    a.batch_stride = kStep;
    gemm(context_with(), 1, a, b.matrix(), 0, c.matrix());
    EXPECT_TRUE(c.has([&](Index member, Index row, Index col) {
      Scalar sum;
      for (Index l = 0; l < kSide; ++l) sum += x(0, member * kStep + row, l) * y(0, l, col);
      return sum;
    }));
  }
}

TEST_P(Layouts, ZeroBetaNeverReadsC) {
  for (const Memory memory : kMemories) {
    Case spec = in_memory(memory, sized(kOdd));
    spec.beta = 0;
    spec.c.padding = 2;
    const ExactProduct exact(spec);
    {
      // Multiplying the NaN that a zero alpha would leave unread fills the workspace with NaN.
      spec.alpha = 0;
      const ExactProduct nans(spec);
      const PlacedProduct placed(nans);
      gemm(context_, 1, placed.a(), placed.b(), 1, placed.c());
    }
    expect_exact(context_, exact, route());
  }
}

TEST_P(Layouts, ZeroAlphaOrDepthOnlyScalesC) {
  for (const Memory memory : {Memory::device, Memory::pageable}) {
    for (const Scalar beta : {Scalar{0}, Scalar{1}, sized(kOdd).beta}) {
      Case spec = in_memory(memory, sized({19, 13, 0, 2}));
      spec.beta = beta;
      spec.c.padding = 3;
      check(spec);

      spec.size.k = 45;
      spec.alpha = 0;
      check(spec);

      const ExactProduct exact(spec);
      const PlacedProduct placed(exact);
      gemm(context_, 0, exact.a.shape, exact.b.shape, beta, placed.c());  // The shapes have null pointers.
      EXPECT_TRUE(placed.is_right());
    }
  }
}

TEST_P(Layouts, EmptyProductsWriteNothing) {
  for (const Extent size : {Extent{0, 5, 4, 1}, Extent{5, 0, 4, 1}, Extent{5, 4, 3, 0}}) check(sized(size));
}

INSTANTIATE_TEST_SUITE_P(, Layouts, testing::ValuesIn(Layouts::all()), Layouts::name);

TEST(NarrowTypes, EveryFiniteHalfKeepsItsValue) {
  constexpr int kFinite = 0x7c00;
  constexpr int kCount = kFinite + 2;  // Then infinity, and a NaN.
  for (const int sign : {0, 0x8000}) {
    std::vector<std::uint16_t> a(kCount);
    std::iota(a.begin(), a.end(), sign);
    std::uint16_t one = 0x3c00;
    std::vector<float> c(kCount);
    gemm(context_with(), 1, Matrix{a.data(), Type::f16, kCount, 1, kCount}, Matrix{&one, Type::f16, 1, 1, 1}, 0,
         Matrix{c.data(), Type::f32, kCount, 1, kCount});
    const float unit = sign == 0 ? 1 : -1;
    for (int bits = 0; bits < kFinite; ++bits) {
      const int significand = bits < 1024 ? 2 * bits : 1024 + bits % 1024;
      ASSERT_EQ(c[bits], unit * std::ldexp(static_cast<float>(significand), bits / 1024 - 25)) << bits;
    }
    EXPECT_EQ(c[kFinite], unit * HUGE_VALF);
    EXPECT_TRUE(std::isnan(c[kFinite + 1]));
  }
}

TEST(NarrowTypes, BytesSumExactlyBeyondWhatAFloatHolds) {
  constexpr int kDepth = 5000;
  std::vector<std::int8_t> x(kDepth, -128);
  x[0] = 1;
  std::int32_t c = 0;
  gemm(context_with(), 1, Matrix{x.data(), Type::i8, 1, kDepth, 1}, Matrix{x.data(), Type::i8, kDepth, 1, kDepth}, 0,
       Matrix{&c, Type::i32, 1, 1, 1});
  EXPECT_EQ(c, 1 + (kDepth - 1) * 128 * 128);
}

TEST(NarrowTypes, BytesWrapAroundOnTheCpu) {
  constexpr Index kDepth = 140'000;
  std::vector<std::int8_t> x(kDepth, -128);
  std::int32_t c = INT32_MAX;
  gemm(Context("cpu"), -3, Matrix{x.data(), Type::i8, 1, kDepth, 1}, Matrix{x.data(), Type::i8, kDepth, 1, kDepth}, 5,
       Matrix{&c, Type::i32, 1, 1, 1});
  EXPECT_EQ(c, static_cast<std::int32_t>(-3 * kDepth * 128 * 128 + Index{5} * INT32_MAX));
}

TEST(NarrowTypes, SpanSeveralOfTheCpusBlocks) {
  int form = 0;
  for (const Extent size : {Extent{1100, 3, 130, 2}, Extent{2, 130, 1100, 1}, Extent{1030, 1030, 2, 1}}) {
    for (const Type type : {Type::bf16, Type::i8}) {
      const Layout layout = in_form(++form % 2, {.padding = form % 3});
      expect_exact(context_with(), Case{.type = type, .size = size, .beta = 2, .a = layout, .b = layout},
                   Route::vendor);
    }
  }
}

}  // namespace
}  // namespace anygemm::test
