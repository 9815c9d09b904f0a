// The scalar code of the residue route, against exact integer arithmetic.
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "checks.hpp"
#include "plan/ruling.hpp"
#include "residue/certificate.hpp"

namespace anygemm::residue {
namespace {

__extension__ using Wide = __int128;

int modulo(Wide x, std::uint32_t p) { return static_cast<int>((x % p + p) % p); }

/// A double that holds an integer of up to `bits` bits.
double random_integer(int bits) {
  const auto length = static_cast<int>(pick(0, bits));
  const std::int64_t most = (std::int64_t{1} << std::min(length, 53)) - 1;
  return std::ldexp(static_cast<double>(pick(-most, most)), std::max(length - 53, 0));
}

template <int Parts>
std::array<int, Parts> bytes_of(const std::array<double, Parts>& x, const Splitter& splitter, int t) {
  std::uint32_t bytes[Parts];
  const auto split = [&]<int Words>() {
    Biased<Words> integers[Parts];
    for (int part = 0; part < Parts; ++part) integers[part] = to_biased<Words>(x[part]);
    splitter.split(t, integers, bytes);
  };
  splitter.words == 2 ? split.template operator()<2>() : split.template operator()<3>();
  std::array<int, Parts> result{};
  for (int part = 0; part < Parts; ++part) {
    const auto byte = static_cast<std::uint8_t>(bytes[part] ^ splitter.flip);
    result[part] = splitter.flip == 0 ? byte : int{static_cast<std::int8_t>(byte)};
  }
  return result;
}

/// The product of two integers, by way of their residues.
template <int Parts>
std::array<double, Parts> product_of(const std::array<double, Parts>& x, const std::array<double, Parts>& y, Type type,
                                     int level, Bytes kind) {
  const Splitter& split = splitter(type, level, kind);
  Split sums[Parts] = {};
  for (int t = 0; t < split.count; ++t) {
    std::uint32_t bytes[Parts];
    for (int part = 0; part < Parts; ++part) {
      bytes[part] =
          split.moduli[t].reduce_signed(bytes_of<Parts>(x, split, t)[part] * bytes_of<Parts>(y, split, t)[part]);
    }
    joiner(type, level).add(t, bytes, sums);
  }
  std::array<double, Parts> result{};
  for (int part = 0; part < Parts; ++part) result[part] = joiner(type, level).finish(sums[part]);
  return result;
}

Bytes any_bytes() { return pick(0, 1) == 0 ? Bytes::unsigned_bytes : Bytes::signed_bytes; }

constexpr std::array kTypes = {Type::f32, Type::f64, Type::c64, Type::c128};
Type any_real_type() { return kTypes.at(pick(0, 1)); }

TEST(Moduli, AreCoprimeBytes) {
  for (const Type type : kTypes) {
    const Splitter& split = splitter(type, kLevels - 1, Bytes::unsigned_bytes);
    for (int t = 0; t < split.count; ++t) {
      EXPECT_THAT(split.moduli[t].value, testing::AllOf(testing::Ge(64U), testing::Le(256U)));
      for (int s = 0; s < t; ++s) EXPECT_EQ(std::gcd(split.moduli[s].value, split.moduli[t].value), 1U);
    }
  }
}

TEST(Moduli, ScaledEntriesFitTheirWords) {
  for (const Type type : kTypes) {
    for (int level = 0; level < kLevels; ++level) {
      EXPECT_LT(joiner(type, level).radius, words_at(level, type) == 2 ? 0x1p63 : 0x1p94);
    }
  }
}

TEST(Moduli, ReduceSmallSumsBesideEveryMultiple) {
  for (const Type type : {Type::f64, Type::c128}) {
    const Splitter& split = splitter(type, kLevels - 1, Bytes::unsigned_bytes);
    for (const Modulus& modulus : std::span(split.moduli, split.count)) {
      for (std::uint32_t x = modulus.value; x < 1U << 23; x += modulus.value) {
        if (modulus.reduce_small(x) != 0 || modulus.reduce_small(x - 1) != modulus.value - 1) FAIL() << x;
      }
    }
  }
}

template <int Halvings>
void check_strassen(std::uint32_t p) {
  constexpr int kSide = 1 << Halvings;
  const auto byte = [](std::uint32_t word, int e) { return word >> 8 * e & 255; };
  std::array<std::array<std::array<std::uint32_t, kSide>, kSide>, 2> operands{};
  std::array<std::array<std::uint32_t, products_of(Halvings)>, 3> factors{};
  const Strassen strassen(p);
  for (const int side : {0, 1}) {
    const auto square = Square<Halvings>::read([&](int row, int col) {
      return operands[side][row][col] =
                 pick(0, p - 1) | pick(p - 2, p - 1) << 8 | pick(0, 1) << 16 | pick(0, p - 1) << 24;
    });
    strassen.spread(square, [&](int factor, std::uint32_t word) {
      factors[side].at(product_of_factor(Halvings, factor, side == 1)) = word;
    });
  }
  for (int i = 0; i < products_of(Halvings); ++i) {
    for (int e = 0; e < 4; ++e) factors[2][i] |= byte(factors[0][i], e) * byte(factors[1][i], e) % p << 8 * e;
  }
  strassen.gather<Halvings>(factors[2].data()).write([&](int row, int col, std::uint32_t word) {
    for (int e = 0; e < 4; ++e) {
      std::uint32_t sum = 0;
      for (int l = 0; l < kSide; ++l) sum += byte(operands[0][row][l], e) * byte(operands[1][l][col], e);
      RC_ASSERT(byte(word, e) == sum % p);
    }
  });
}

RC_GTEST_PROP(Strassen, GivesTheResiduesOfThePlainProduct, ()) {
  const auto p = static_cast<std::uint32_t>(pick(0, 3) == 0 ? 256 : pick(64, 256));
  check_strassen<1>(p);
  check_strassen<2>(p);
}

RC_GTEST_PROP(Moduli, ReduceAnySum, ()) {
  const Splitter& split = splitter(kTypes.at(pick(0, 3)), kLevels - 1, Bytes::unsigned_bytes);
  const Modulus modulus = split.moduli[pick(0, split.count - 1)];
  for (const Index sum : {pick(0, 255 * 255 * kMaxDepth), 255 * 255 * kMaxDepth - pick(0, 300), pick(0, 300)}) {
    RC_ASSERT(modulus.reduce(static_cast<std::uint32_t>(sum)) == sum % modulus.value);
  }
  const Index most = 128 * 128 * kMaxDepth;
  for (const Index sum : {pick(-most, most), -most, most, pick(-300, 300)}) {
    RC_ASSERT(static_cast<int>(modulus.reduce_signed(static_cast<int>(sum))) == modulo(sum, modulus.value));
  }
}

RC_GTEST_PROP(Splitter, BytesAreCongruentToTheInteger, ()) {
  const Splitter& split = splitter(any_real_type(), static_cast<int>(pick(0, kLevels - 1)), any_bytes());
  const double x = random_integer(std::ilogb(split.radius) + 1);
  for (int t = 0; t < split.count; ++t) {
    const std::uint32_t p = split.moduli[t].value;
    RC_ASSERT(modulo(bytes_of<1>({x}, split, t)[0], p) == modulo(static_cast<Wide>(x), p));
  }
}

RC_GTEST_PROP(Joiner, RecoversRealProductsUpToTheRadius, ()) {
  const auto level = static_cast<int>(pick(0, kLevels - 1));
  const Type type = any_real_type();
  const Joiner& join = joiner(type, level);
  const double x = pick(0, 1) == 0 ? std::floor(join.radius) : random_integer(std::ilogb(join.radius));
  const double y = pick(0, 1) == 0 ? -std::floor(join.radius) : random_integer(std::ilogb(join.radius));
  const double error = std::fma(x, y, -product_of<1>({x}, {y}, type, level, any_bytes())[0]);
  RC_ASSERT(std::abs(error) <= join.grid + std::abs(x * y) * 0x1p-53);
}

RC_GTEST_PROP(Joiner, IsExactWhereNativeArithmeticIs, ()) {
  // Small integers, scaled up as the lines that hold them would be.
  const auto level = static_cast<int>(pick(0, kLevels - 1));
  const Type type = kTypes.at(pick(2, 3));
  const double unit = std::ldexp(1, std::ilogb(joiner(type, level).radius) - 21);
  std::array<double, 4> v{};
  for (double& part : v) part = random_integer(20) * unit;
  const std::array expected{v[0] * v[2] - v[1] * v[3], v[0] * v[3] + v[1] * v[2]};
  RC_ASSERT(product_of<2>({v[0], v[1]}, {v[2], v[3]}, type, level, any_bytes()) == expected);
}

Scale scale_of(const std::vector<double>& line) {
  Tally tally{};
  for (const double x : line) tally.add({x});
  return tally.finish(std::ssize(line), 1);
}

std::vector<double> random_line(Index length, double spread, int exponent) {
  std::mt19937_64 random(pick(0, 1 << 30));
  std::vector<double> line(length);
  for (double& x : line) {
    x = std::ldexp(
        std::uniform_real_distribution(-0.5, 0.5)(random) * std::exp(spread * std::normal_distribution()(random)),
        exponent);
  }
  return line;
}

RC_GTEST_PROP(Scale, BoundsTheNormTightlyAtAnyExponent, ()) {
  const auto exponent = static_cast<int>(pick(-900, 950));
  const std::vector<double> line = random_line(pick(1, 300), 2, exponent);
  double norm = 0;
  for (const double x : line) norm = std::hypot(norm, x);
  const Scale scale = scale_of(line);
  RC_ASSERT(scale.norm > norm && scale.norm < 1.0001 * norm);
  const double radius = joiner(Type::f64, 0).radius;
  const double scaled = std::ldexp(scale.norm, scale.shift(radius));
  RC_ASSERT(scaled <= radius && 2 * scaled > radius);
}

TEST(Scale, AddsSquaresFromEitherSideOfAChangeOfScale) {
  for (const double edge : {0x1p-400, 0x1p480}) {
    const std::vector line{0.75 * edge, 0.75 * edge, 1.25 * edge};
    EXPECT_NEAR(scale_of(line).norm / edge, std::hypot(0.75, 0.75, 1.25), 1e-5) << edge;
  }
}

TEST(Scale, IsTheSameForEntriesInABatch) {
  const double line[] = {0.1, -0.1, 0.1, 3, 0.1, 0.1, 0.1, 0.1};
  Tally batch{};
  batch.add(line);
  const Scale alone = scale_of({std::begin(line), std::end(line)});
  EXPECT_GT(alone.repeats, 1);
  EXPECT_EQ(batch.finish(8, 1).repeats, alone.repeats);
  EXPECT_DOUBLE_EQ(batch.finish(8, 1).norm, alone.norm);
}

TEST(Scale, SetsApartLinesThatCannotBeScaled) {
  using Limits = std::numeric_limits<double>;
  for (const double odd : {Limits::quiet_NaN(), Limits::infinity(), -Limits::max()}) {
    EXPECT_TRUE(scale_of({1, odd, 1}).is_native()) << odd;
  }
  EXPECT_TRUE(scale_of({0, Limits::denorm_min()}).is_native());
  EXPECT_TRUE(scale_of({0, -0.0}).is_zero());
}

TEST(Scale, CountsRepeatsOnlyOfValuesThatRound) {
  EXPECT_NEAR(scale_of(std::vector(1000, 0.1)).repeats, 1000, 10);
  EXPECT_EQ(scale_of(std::vector(1000, 3.0)).repeats, 1);
}

RC_GTEST_PROP(Dither, RoundsToANeighbourWithoutBias, ()) {
  constexpr int kPositions = 4096;
  const float x = std::ldexp(static_cast<float>(pick(-(1 << 24), 1 << 24)), static_cast<int>(pick(-30, 14)));
  const Index first = pick(0, kMaxDepth);
  double errors = 0;
  for (Index position = first; position < first + kPositions; ++position) {
    Biased<2> integer[1];
    to_integers(x, position, 1, integer);
    const auto rounded = static_cast<double>(bits_as<std::int64_t>(integer[0]) ^ std::numeric_limits<Index>::min());
    if (rounded != std::floor(x) && rounded != std::ceil(x)) RC_FAIL("not a neighbour");
    errors += rounded - x;
  }
  RC_ASSERT(std::abs(errors) < 2.5 * std::sqrt(kPositions));
}

RC_GTEST_PROP(Certificate, PassingEntriesKeepTheClassicalBound, ()) {
  const Index k = pick(3, 2500);
  const auto spread = static_cast<double>(pick(0, 6)) / 2;
  const std::vector<double> a = random_line(k, spread, 0);
  const std::vector<double> b = random_line(k, spread, 0);
  const Scale scale_a = scale_of(a);
  const Scale scale_b = scale_of(b);
  const Sample sample = Sample::of_depth(k);
  std::uint32_t sum = 0;
  for (Index i = 0; i < sample.length(k); ++i) {
    const Index at = sample.position(i);
    if (at < k) sum += magnitude_byte(a[at], scale_a) * magnitude_byte(b[at], scale_b);
  }
  Verdict verdict{};
  const Type type = any_real_type();
  const int level = make_criteria(type, k, 1).judge(encode_bound(sum), scale_a, scale_b, verdict);

  // The worst that rounding to the quanta can do, whatever its signs.
  const double radius = joiner(type, std::min(level, kLevels - 1)).radius;
  double size = 0;
  double worst = 0;
  for (Index l = 0; l < k; ++l) {
    size += std::abs(a[l] * b[l]);
    worst += (scale_a.quantum(radius) * std::abs(b[l]) + scale_b.quantum(radius) * std::abs(a[l])) /
             (is_single(type) ? 1 : 2);
  }
  RC_ASSERT(decode_bound(encode_bound(sum)) * scale_a.weight * scale_b.weight * scale_a.norm * scale_b.norm <= size);
  RC_ASSERT(level == kLevels || worst <= static_cast<double>(k - 2) * (is_single(type) ? 0x1p-24 : 0x1p-53) * size);
  RC_ASSERT(spread > 0.5 || k < 100 || level == 0);
}

TEST(Sample, TakesEachPositionAtMostOnce) {
  for (const Index k : {1, 511, 512, 1030, 4097, 65536}) {
    const Sample sample = Sample::of_depth(k);
    for (Index i = 1; i < sample.length(k); ++i) ASSERT_LT(sample.position(i - 1), sample.position(i)) << k;
  }
}

RC_GTEST_PROP(Ruling, SendsExactlyTheFailingTilesToTheVendor, ()) {
  const plan::ResidueShape shape{pick(700, 1100), pick(700, 1100), 512};
  const Index down = ceil_div(shape.m, kTile);
  std::vector<Verdict> verdicts(down * ceil_div(shape.n, kTile));
  for (Index i = pick(0, 12); i > 0; --i) {
    std::ranges::fill(verdicts[pick(0, std::ssize(verdicts) - 1)].failures, kMaxRepairs + pick(0, 3));
  }
  const plan::Rates rates = plan::rates_of(*plan::known_card("H100"));
  const auto ruling =
      plan::rule(verdicts, make_criteria(shape.type, shape.k, 1), shape, plan::most_scratch(shape, rates), rates, true);
  RC_ASSERT(ruling.has_value());

  std::vector<int> covered(verdicts.size());
  for (const plan::Rectangle& part : ruling->native) {
    RC_ASSERT(part.row + part.rows <= shape.m && part.col + part.cols <= shape.n);
    for (Index col = part.col; col < part.col + part.cols; col += kTile) {
      for (Index row = part.row; row < part.row + part.rows; row += kTile) ++covered[col / kTile * down + row / kTile];
    }
  }
  Index repairs = 0;
  for (std::size_t tile = 0; tile < verdicts.size(); ++tile) {
    const int failures = verdicts[tile].failures[0];
    RC_ASSERT(covered[tile] == (failures > kMaxRepairs ? 1 : 0));
    repairs += failures > kMaxRepairs ? 0 : failures;
  }
  RC_ASSERT(ruling->repairs == repairs);
}

RC_GTEST_PROP(ResidueLayout, PanelsStayInsideTheScratch, ()) {
  const plan::ByteKernel kernel = pick(0, 2) == 0 ? plan::ByteKernel{Bytes::signed_bytes, 0, 0}
                                                  : plan::ByteKernel{.least_halvings = static_cast<int>(pick(0, 2))};
  const plan::ResidueShape shape{pick(1, 40000), pick(1, 40000), pick(1, kMaxDepth), kTypes.at(pick(0, 3)), kernel};
  const plan::Rates rates = plan::rates_of(*plan::known_card("H100"));
  const Index least = plan::least_scratch(shape);
  const Index scratch = least + ((plan::most_scratch(shape, rates) - least) >> pick(0, 12));
  const auto level = static_cast<int>(pick(0, kLevels - 1));
  const plan::PanelLayout panels = plan::fit_panels(shape, level, scratch, rates);
  const int halvings = panels.halvings;
  const Index planes = Index{planes_at(level, shape.type)} * products_of(halvings);
  const Index unit = kTile << halvings;
  RC_ASSERT(halvings >= kernel.least_halvings && halvings <= kernel.most_halvings);
  RC_ASSERT(panels.m % unit == 0 && panels.n % unit == 0);
  RC_ASSERT(panels.a >= plan::lay_out_certificate(shape).levels + round_up(shape.m, kTile) * round_up(shape.n, kTile));
  RC_ASSERT(panels.b - panels.a >= planes * panels.m * round_up(shape.k, unit) >> 2 * halvings);
  RC_ASSERT(panels.product - panels.b >= planes * panels.n * round_up(shape.k, unit) >> 2 * halvings);
  RC_ASSERT(panels.sums - panels.product >= planes * panels.m * panels.n >> 2 * halvings);
  RC_ASSERT(panels.end <= scratch);
}

}  // namespace
}  // namespace anygemm::residue
