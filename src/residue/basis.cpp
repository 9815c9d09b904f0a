#include "residue/basis.hpp"

#include <array>
#include <span>

namespace anygemm::residue {
namespace {

constexpr std::array<int, moduli_at(kLevels - 1, 1)> kRealModuli = {256, 255, 253, 251, 247, 241, 239, 233, 229,
                                                                    227, 223, 217, 211, 199, 197, 193, 191};
// Products of primes of the form 4j + 1, so that -1 has a square root.
constexpr std::array<int, moduli_at(kLevels - 1, 2)> kComplexModuli = {241, 233, 229, 221, 205, 197, 193, 181, 173,
                                                                       157, 149, 137, 113, 109, 101, 97,  89,  73};

// Weights are at most P / 2 and residues below 2^9, so 18 terms of 39 + 9 bits add exactly in a double.
constexpr int kHighBits = 40;
// In units of the last bit of `high`, the low sums stay below 2^13, and their fewer than 32 roundings below 2^-35.
constexpr int kGridBits = 33;

std::span<const int> moduli_of(int parts, int level) {
  const std::span<const int> all = parts == 1 ? std::span<const int>(kRealModuli) : kComplexModuli;
  return all.first(moduli_at(level, parts));
}

/// The least x below p for which `holds(x)`.
int solve(int p, const auto& holds) {
  int x = 0;
  while (x < p && !holds(x)) ++x;
  return x;
}

/// What part `part` is multiplied by: 1, or the square root of -1.
int unit_of(int part, int p) {
  return part == 0 ? 1 : solve(p, [p](int s) { return (s * s + 1) % p == 0; });
}

/// `factor` times the product of all moduli but `omitted`, cut at bit `cut`. P outgrows 128 bits, hence two limbs.
Split split_product(std::span<const int> moduli, int omitted, int factor, int cut) {
  __extension__ using Wide = __int128;
  Wide upper = 0;
  std::uint64_t lower = std::abs(factor);
  for (const int p : moduli) {
    if (p == omitted) continue;
    const Wide carry = Wide{lower} * p;
    upper = upper * p + (carry >> 64);
    lower = static_cast<std::uint64_t>(carry);
  }
  const Wide unit = Wide{1} << (cut - 64);
  const Wide high = (upper + unit / 2) / unit;
  const Wide low = (upper - high * unit) * (Wide{1} << 64) + lower;
  const double sign = factor < 0 ? -1 : 1;
  return {sign * std::ldexp(static_cast<double>(high), cut), sign * static_cast<double>(low)};
}

Joiner make_joiner(int parts, int level) {
  const auto moduli = moduli_of(parts, level);
  double product = 1;
  for (const int p : moduli) product *= p;
  const int cut = std::ilogb(product) + 1 - kHighBits;

  Joiner result{};
  result.product = split_product(moduli, 0, 1, cut);
  result.inverse_product = 1 / product;
  result.grid = std::ldexp(1, cut - kGridBits);
  result.count = static_cast<int>(moduli.size());
  result.level = level;
  // The margin leaves room for rounding the entries, and for counting wraps from the high sum alone.
  result.radius = std::sqrt(product / 2) * (1 - 0x1p-20);
  for (int t = 0; t < result.count; ++t) {
    const int p = moduli[t];
    for (int part = 0; part < parts; ++part) {
      // The sum of a complex pair is 2 re, and its difference 2 s im.
      int others = parts * unit_of(part, p);
      for (const int other : moduli) others = other == p ? others : others * other % p;
      const int inverse = solve(p, [=](int y) { return y * others % p == 1; });
      result.weights[t][part] = split_product(moduli, p, 2 * inverse > p ? inverse - p : inverse, cut);
    }
  }
  return result;
}

Splitter::Weights make_weights(int p, int unit, int words, int shift) {
  Splitter::Weights result{};
  int power = unit;
  int top = 0;
  for (int byte = 0; byte < 4 * words; ++byte, power = power * 256 % p) {
    result.powers[byte / 4] |= static_cast<std::uint32_t>(power) << byte % 4 * 8;
    top = power;
  }
  result.offset = (p - 128 * top % p + shift) % p;
  return result;
}

Splitter make_splitter(int parts, int level, Bytes bytes) {
  const auto moduli = moduli_of(parts, level);
  const bool is_signed = bytes == Bytes::signed_bytes;
  Splitter result{};
  result.flip = is_signed ? 0x80808080U : 0;
  result.count = static_cast<int>(moduli.size());
  result.level = level;
  result.radius = joiner(parts, level).radius;
  for (int t = 0; t < result.count; ++t) {
    const int p = moduli[t];
    result.moduli[t] = {static_cast<std::uint32_t>(p), static_cast<std::uint32_t>(ceil_div(Index{1} << 32, p)),
                        static_cast<std::uint32_t>(-p)};
    for (int part = 0; part < parts; ++part) {
      result.weights[t][part] = make_weights(p, unit_of(part, p), words_at(level), is_signed && part == 0 ? 128 : 0);
    }
  }
  return result;
}

/// `make(parts, level)` for every pair, indexed by `(parts - 1) * kLevels + level`.
auto tabulate(const auto& make) {
  std::array<decltype(make(1, 0)), std::size_t{2} * kLevels> table{};
  for (int i = 0; i < 2 * kLevels; ++i) table[i] = make(i / kLevels + 1, i % kLevels);
  return table;
}

}  // namespace

const Joiner& joiner(int parts, int level) {
  static const auto table = tabulate(make_joiner);
  return table[(parts - 1) * kLevels + level];
}

const Splitter& splitter(int parts, int level, Bytes bytes) {
  static const auto table = tabulate([](int p, int l) {
    return std::array{make_splitter(p, l, Bytes::unsigned_bytes), make_splitter(p, l, Bytes::signed_bytes)};
  });
  return table[(parts - 1) * kLevels + level][static_cast<int>(bytes)];
}

}  // namespace anygemm::residue
