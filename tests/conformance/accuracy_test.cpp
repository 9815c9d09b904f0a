// The promises on error, special values and repeatable bits, against a reference of higher precision.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "conformance/reference.hpp"
#include "core/settings.hpp"
#include "core/types.hpp"
#include "support/image.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

/// Four tiles, of which the special lines cross the three small ones.
constexpr Extent kSmall{130, 132, 520, 1};

/// Expects the classical bound, the BLAS's special values, and a typical error no worse than the vendor's or 1.
std::pair<Grade, Grade> expect_promises(const Trial& trial, const Outcome& ours, const Outcome& vendors) {
  // Two sampled errors of equally good sums differ by chance.
  constexpr double kChance = 1.05;
  const Reference reference(trial);
  const Grade grade = reference.grade(ours);
  const Grade vendor_grade = reference.grade(vendors);
  EXPECT_EQ(grade.broken_promise, "");
  EXPECT_EQ(vendor_grade.broken_promise, "");
  EXPECT_EQ(vendors.report.route, Route::vendor);
  EXPECT_LE(grade.rms_error, std::max(1.0, kChance * vendor_grade.rms_error));
  return {grade, vendor_grade};
}

void expect_fate(Fate fate, Type type, const Report& report, Index entries) {
  if (fate == Fate::refused_in_double) fate = is_single(type) ? Fate::certified : Fate::refused;
  // The certificate is always consulted: either residues gave something, or it refused every entry.
  EXPECT_EQ(report.route == Route::vendor, report.refused_entries == entries);
  if (fate == Fate::open) return;
  EXPECT_EQ(report.route, fate == Fate::refused ? Route::vendor : Route::residue);
  if (fate == Fate::certified) {
    EXPECT_LT(report.refused_entries, entries / 100);
  } else {
    EXPECT_GT(report.refused_entries, 0);
  }
}

class Accuracy : public testing::TestWithParam<std::tuple<Type, Family>> {
 public:
  static std::string name(const testing::TestParamInfo<ParamType>& info) {
    return fmt::format("{}_{}", name_of(std::get<Type>(info.param)), std::get<Family>(info.param).name);
  }
};

TEST_P(Accuracy, KeepsThePromises) {
  const auto& [type, family] = GetParam();
  const Index side = is_complex(type) ? 2304 : 4096;
  const Extent size = on_gpu() ? Extent{side, side, side, 1} : kSmall;
  const Trial trial(family, type, size);
  const auto run = [&](const Context& context) {
    Outcome outcome = trial.run(context);
    if (on_gpu()) {  // The first call's time includes loading kernels and growing the workspace.
      const Outcome first = std::exchange(outcome, trial.run(context));
      EXPECT_TRUE(outcome.has_bits_of(first));
    }
    return outcome;
  };
  const Outcome ours = run(on_gpu() ? context_with() : context_with({.route = Route::residue}));
  const Outcome vendors = run(context_with({.route = Route::vendor}));

  const auto [grade, vendor_grade] = expect_promises(trial, ours, vendors);
  if (target() == Target::cpu) {
    EXPECT_EQ(ours.report.route, Route::vendor);
    return;
  }
  expect_fate(family.fate, type, ours.report, size.m * size.n);
  fmt::print("{:10} {:24} {:7} moduli {:2}  refused {:8.4f}%  rms {:7.3f}  max {:8.3f}  vendor's rms {:7.3f}{}\n",
             name_of(type), family.name, name_of(ours.report.route), ours.report.moduli,
             100 * static_cast<double>(ours.report.refused_entries) / static_cast<double>(size.m * size.n),
             grade.rms_error, grade.max_error, vendor_grade.rms_error,
             on_gpu() ? fmt::format("  time {:.2f} of the vendor's", ours.seconds / vendors.seconds) : "");
}

INSTANTIATE_TEST_SUITE_P(, Accuracy,
                         testing::Combine(testing::ValuesIn(kBlasTypes),
                                          testing::ValuesIn(families().begin(), families().end())),
                         Accuracy::name);

/// Runs the residue route with both byte kernels, and expects the promises and the same bits.
Report check_both_kernels(const Family& family, Type type, const Extent& size) {
  SCOPED_TRACE(fmt::format("{} {}", name_of(type), family.name));
  const Trial trial(family, type, size);
  const Outcome ours = trial.run(context_with({.route = Route::residue}));
  const Outcome with_vendor_bytes = trial.run(context_with({.route = Route::residue, .int8 = Int8Kernel::vendor}));
  expect_promises(trial, ours, trial.run(context_with({.route = Route::vendor})));
  EXPECT_EQ(with_vendor_bytes.report.moduli, ours.report.moduli);
  EXPECT_EQ(with_vendor_bytes.report.refused_entries, ours.report.refused_entries);
  EXPECT_TRUE(with_vendor_bytes.has_bits_of(ours));
  return ours.report;
}

/// Ordinary lines whose norms rest on one entry, `Peak`, that meets only zeros. It takes precision from the others,
/// and so sets the count of moduli.
template <int Peak>
double with_idle_peak(const Site& site) {
  if (site.position > 1) return spread(site, 0);
  return site.position == (site.in_a ? 0 : 1) ? Peak : 0;
}

TEST(AcceleratorResidues, TakeMoreModuliAsTheInputNeedsThem) {
  const Family by_level[] = {{"level 0", Fate::certified, with_idle_peak<1>},
                             {"level 1", Fate::certified, with_idle_peak<14>},
                             {"level 2", Fate::certified, with_idle_peak<42>},
                             {"level 3", Fate::certified, with_idle_peak<140>}};
  for (const Type type : kBlasTypes) {
    int moduli = type == Type::f64 ? 14 : type == Type::c128 ? 15 : 7;
    for (const Family& family : by_level) {
      const Report report = check_both_kernels(family, type, {on_gpu() ? 300 : 30, on_gpu() ? 270 : 20, 200, 1});
      EXPECT_EQ(report.moduli, moduli++) << family.name;
      EXPECT_EQ(report.refused_entries, 0) << family.name;
    }
  }
}

TEST(AcceleratorResidues, RepairAnEntryHandOverATileOrGoNative) {
  constexpr Extent kSize{130, 132, 100, 1};
  for (const Type type : kBlasTypes) {
    const Report entry = check_both_kernels(family_named("one_tiny_shared_product"), type, kSize);
    EXPECT_EQ(entry.route, Route::residue);
    EXPECT_EQ(entry.refused_entries, 1);

    // The row of NaN costs all of a 2 x 128 tile, and 4 repairs in the tile beside it.
    const Report tile = check_both_kernels(family_named("one_nan"), type, kSize);
    EXPECT_EQ(tile.route, Route::residue);
    EXPECT_EQ(tile.refused_entries, 2 * 128 + 4);

    const Report block = check_both_kernels(family_named("sparse"), type, kSize);
    EXPECT_EQ(block.route, Route::vendor);
    EXPECT_EQ(block.refused_entries, kSize.m * kSize.n);
  }
}

TEST(AcceleratorResidues, AreRefusedWhereTheBoundLeavesNoRoom) {
  const Report report = check_both_kernels(family_named("positive"), Type::f64, {9, 8, 2, 1});
  EXPECT_EQ(report.route, Route::vendor);
  EXPECT_EQ(report.refused_entries, 9 * 8);
}

TEST(AcceleratorResidues, HoldTheLongestSumOfEqualBytes) {
  for (const char* name : {"just_below_two", "tenths"}) {
    EXPECT_EQ(check_both_kernels(family_named(name), Type::f64, {2, 2, on_gpu() ? 65536 : 4096, 1}).route,
              Route::residue);
  }
}

TEST(AcceleratorResidues, HaveTheSameBitsAtEveryDepthOfStrassensScheme) {
  const Extent size = on_gpu() ? Extent{2307, 1899, 1283, 1} : Extent{21, 14, 150, 1};
  for (const Type type : kBlasTypes) {
    for (const char* name : {"alpha_and_beta", "spread_1", "one_nan"}) {
      if (!on_gpu() && name != std::string(is_complex(type) ? "alpha_and_beta" : "spread_1")) continue;
      SCOPED_TRACE(fmt::format("{} {}", name_of(type), name));
      const Trial trial(family_named(name), type, size);
      // The small budget makes panels on the GPU. It would also cut the vendor's tiles differently at each depth.
      const Index budget = Index{family_named(name).fate == Fate::certified ? 256 : 4096} << 20;
      const auto run = [&](Int8Kernel kernel) {
        return trial.run(context_with({.memory = budget, .route = Route::residue, .int8 = kernel}));
      };
      const Outcome plain = run(Int8Kernel::strassen0);
      EXPECT_EQ(plain.report.route, Route::residue);
      EXPECT_TRUE(run(Int8Kernel::strassen1).has_bits_of(plain));
      EXPECT_TRUE(run(Int8Kernel::strassen2).has_bits_of(plain));
    }
  }
}

TEST(Repeatability, TheSameCallGivesTheSameBits) {
  for (const Type type : kBlasTypes) {
    const Trial trial(family_named("spread_1"), type, on_gpu() ? Extent{900, 700, 1100, 1} : Extent{40, 30, 300, 1});
    for (const Route route : {Route::vendor, Route::residue}) {
      for (const Index budget : {Index{3} << 20, Index{1} << 30}) {
        const Outcome first = trial.run(context_with({.memory = budget, .route = route}));
        EXPECT_EQ(first.report.route, route_taken(route));
        EXPECT_TRUE(trial.run(context_with({.memory = budget, .route = route})).has_bits_of(first));
      }
    }
  }
}

}  // namespace
}  // namespace anygemm::test
