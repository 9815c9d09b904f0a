#include "sweep_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "contest.hpp"

namespace anygemm::cli {
namespace {

constexpr std::array kFamilies{InputFamily{"ordinary", 0.5},
                               InputFamily{"uniform", 0},
                               InputFamily{"spread", 2},
                               InputFamily{"wide", 4},
                               InputFamily{"positive", 0.5, Pattern::positive},
                               InputFamily{"sparse", 0.5, Pattern::sparse}};

constexpr Index kLongestSide = Index{1} << 23;
/// Managed memory that the CPU and a GPU both touch is too slow to set up beyond this.
constexpr Index kMostManagedBytes = Index{4} << 20;

/// Overlaps and rotations of plane-wave codes, and the skinny products that vendors' libraries are slow on.
constexpr std::array kRealShapes{BenchCase{Type::f64, {8, 32, 3375, 1}},
                                 BenchCase{Type::f64, {32, 2400, 93536, 1}},
                                 BenchCase{Type::f64, {32, 2400, 93536, 1}, {'T'}},
                                 BenchCase{Type::c128, {2616, 2616, 60000, 1}, {'C'}},
                                 BenchCase{Type::c128, {60000, 2616, 2616, 1}},
                                 BenchCase{Type::f64, {4, 4, 1 << 24, 1}, {'T'}},
                                 BenchCase{Type::f64, {16, 16, 1 << 22, 1}, {'T'}},
                                 BenchCase{Type::f64, {33, 33, 1 << 22, 1}, {'T'}},
                                 BenchCase{Type::f64, {1 << 24, 4, 4, 1}},
                                 BenchCase{Type::f64, {1 << 22, 16, 16, 1}},
                                 BenchCase{Type::f64, {1 << 22, 33, 33, 1}}};

/// The standard fixes the generator's numbers but not those of its distributions, so it uses none.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  Index below(Index count) { return static_cast<Index>(generator_() % count); }
  bool one_in(Index count) { return below(count) == 0; }

  template <class Items>
  auto pick(const Items& items) {
    return items[below(std::ssize(items))];
  }

  /// Each order of magnitude is as likely. Programs like round sizes, and so do kernels: one in three is.
  Index side(double least, double most) {
    constexpr Index kSteps = Index{1} << 30;
    const auto length = static_cast<Index>(least * std::pow(most / least, static_cast<double>(below(kSteps)) / kSteps));
    return one_in(3) ? round_up(length, length > 256 ? 128 : 4) : length;
  }

 private:
  std::mt19937_64 generator_;
};

void draw_placement(Dice& dice, const Scope& scope, BenchCase& product) {
  if (scope.most_host_bytes == 0 || !dice.one_in(4)) return;
  product.operands = dice.pick(std::array{Memory::pageable, Memory::pageable, Memory::pinned, Memory::managed});
  if (scope.whole_operands || !dice.one_in(3)) return;
  const Index mask = 1 + dice.below(6);
  product.resident = {(mask & 1) != 0, (mask & 2) != 0, (mask & 4) != 0};
}

void draw_factors(Dice& dice, BenchCase& product) {
  const Scalar any = product.type == Type::i8 ? -1 : is_complex(product.type) ? Scalar(0.5, -0.75) : 0.75;
  product.alpha = dice.pick(std::array<Scalar, 4>{1, 1, -1, 3.0 * any});
  // A turn calls many times, and a larger beta would overflow C.
  product.beta = dice.pick(std::array<Scalar, 4>{0, 0, 1, any});
}

/// Three independent sides would nearly always give a skinny product, so one in four is kept bulky.
void draw_size(Dice& dice, const Scope& scope, BenchCase& product) {
  const bool bulky = dice.one_in(4);
  const Index most_bytes = product.operands == Memory::device    ? scope.most_bytes
                           : product.operands == Memory::managed ? kMostManagedBytes
                                                                 : scope.most_host_bytes;
  do {
    for (const auto side : {&Extent::m, &Extent::n, &Extent::k}) {
      product.size.*side = bulky ? dice.side(64, 16384) : dice.side(1, kLongestSide);
    }
  } while (operand_bytes(product) > most_bytes || operations_of(product.type, product.size) > scope.most_operations);
}

}  // namespace

SweepCase draw_case(const Scope& scope, std::uint32_t seed, int number) {
  if (number <= std::ssize(kRealShapes)) {
    const BenchCase& real = kRealShapes.at(number - 1);
    if (operand_bytes(real) <= scope.room && std::ranges::contains(scope.types, real.type)) {
      return {real, kFamilies.data()};
    }
  }
  Dice dice(std::uint64_t{seed} << 32 | static_cast<std::uint32_t>(number));
  BenchCase product{.type = dice.pick(scope.types), .size = {.batch = 1}};
  const std::string_view letters = is_complex(product.type) ? "NTC" : "NT";
  product.transpositions = {dice.pick(letters), dice.pick(letters)};
  draw_factors(dice, product);
  draw_placement(dice, scope, product);
  if (!scope.whole_operands && dice.one_in(3)) {
    for (Index& padding : product.padding) padding = dice.pick(std::array{0, 1, 3, 16});
  }
  draw_size(dice, scope, product);
  // Other families would saturate the narrow types, or overflow their sums.
  const bool ordinary = !is_blas_type(product.type) || dice.one_in(2);
  return {product, &kFamilies.at(ordinary ? 0 : 1 + dice.below(std::ssize(kFamilies) - 1))};
}

}  // namespace anygemm::cli
