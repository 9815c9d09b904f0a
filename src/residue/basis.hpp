// The moduli, and the arithmetic that takes numbers to residues and back.
//
// The method is scheme II of Ozaki, Uchino and Imamura (arXiv 2504.08009). Complex products use moduli in which -1 has
// a square root s: a + ib maps to the pair a + sb, a - sb, and pairs multiply part by part (the 2M method).
#pragma once

#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "residue/bits.hpp"

namespace anygemm::residue {

/// A level is a count of moduli: 14 to 17 for real products, 15 to 18 for complex ones.
inline constexpr int kLevels = 4;
constexpr int moduli_at(int level, int parts) { return 13 + parts + level; }
/// Byte planes of one operand: plane `t * parts + part` belongs to modulus `t`.
constexpr int planes_at(int level, int parts) { return moduli_at(level, parts) * parts; }
inline constexpr int kMaxModuli = moduli_at(kLevels - 1, 2);

/// The 32-bit words that hold a scaled entry.
constexpr int words_at(int level) { return level + 1 < kLevels ? 2 : 3; }

/// The longest sum of byte products that fits 32 bits, for unsigned and for signed bytes.
inline constexpr Index kMaxDepth = 65536;

/// Unsigned bytes multiply slightly faster; the vendor's GEMM takes only signed ones.
enum class Bytes { unsigned_bytes, signed_bytes };

struct Modulus {
  std::uint32_t value;
  std::uint32_t reciprocal;  ///< 2^32 / value, rounded up.
  std::uint32_t negated;     ///< -value; derived in a kernel, it costs an instruction at each use.

  /// For `x` below 2^24, where the quotient is exact.
  [[nodiscard]] ANYGEMM_HOST_DEVICE std::uint32_t reduce_small(std::uint32_t x) const {
    return x + multiply_high(x, reciprocal) * negated;
  }
  [[nodiscard]] ANYGEMM_HOST_DEVICE std::uint32_t reduce(std::uint32_t x) const {
    const std::uint32_t rest = reduce_small(x);  // Wraps below zero where the quotient is one too large.
    return least_of(rest, rest + value);
  }
  /// For `x` of at least -2^30; every modulus is at least 64.
  [[nodiscard]] ANYGEMM_HOST_DEVICE std::uint32_t reduce_signed(std::int32_t x) const {
    return reduce(static_cast<std::uint32_t>(x) + (x < 0 ? value << 24 : 0));
  }
};

/// An integer plus 2^(32 Words - 1), least word first. The bias makes every byte unsigned.
template <int Words>
struct Biased {
  std::uint32_t word[Words];
};

/// Rounds to nearest. `x` is below 2^63 in magnitude for two words, and below 2^94 for three.
template <int Words>
ANYGEMM_HOST_DEVICE Biased<Words> to_biased(double x) {
  Biased<Words> result{};
  if constexpr (Words == 3) {
    const double whole = rint(x);
    x = floor(whole * 0x1p-32);
    result.word[0] = static_cast<std::uint32_t>(fma(x, -0x1p32, whole));
  }
  const auto top = static_cast<std::uint64_t>(round_to_integer(x));
  result.word[Words - 2] = static_cast<std::uint32_t>(top);
  result.word[Words - 1] = static_cast<std::uint32_t>(top >> 32) ^ 0x80000000U;
  return result;
}

/// Takes integers to bytes that are congruent to them.
struct Splitter {
  struct Weights {
    std::uint32_t powers[3];  ///< Byte i is 256^i modulo p; times s for the imaginary part.
    std::uint32_t offset;     ///< Cancels the bias.
  };

  Modulus moduli[kMaxModuli];
  Weights weights[kMaxModuli][2];
  std::uint32_t flip;  ///< XOR this into each word of four results: it moves signed bytes down by 128.
  int count;
  int level;
  double radius;  ///< Integer vectors with 2-norms up to this have dot products that the moduli tell apart.

  /// The bytes of `x`, one a part, for modulus `t`, before `flip`.
  template <int Parts, int Words>
  ANYGEMM_HOST_DEVICE void split(int t, const Biased<Words> (&x)[Parts], std::uint32_t (&bytes)[Parts]) const {
    std::uint32_t sum[Parts];
    ANYGEMM_UNROLL
    for (int part = 0; part < Parts; ++part) {
      sum[part] = weights[t][part].offset;
      ANYGEMM_UNROLL
      for (int w = 0; w < Words; ++w) sum[part] = dot_bytes(x[part].word[w], weights[t][part].powers[w], sum[part]);
    }
    if constexpr (Parts == 1) {
      bytes[0] = moduli[t].reduce_small(sum[0]);
    } else {
      bytes[0] = moduli[t].reduce_small(sum[0] + sum[1]);
      bytes[1] = moduli[t].reduce_small(sum[0] - sum[1] + (moduli[t].value << 12));  // sum[1] < 4096 p
    }
  }
};

/// An integer in two doubles. `high` is a multiple of 2^-40 P, rounded to a power of two, and sums of them are exact.
struct Split {
  double high;
  double low;
};

/// The Chinese remainder theorem: takes the residues of an integer of magnitude below P / 2 back to that integer.
struct Joiner {
  Split weights[kMaxModuli][2];
  Split product;  ///< P
  double inverse_product;
  double grid;  ///< A power of two above twice the rounding error of `low`.
  int count;
  int level;
  double radius;

  /// Adds the residues for modulus `t`, one a part, to `sum`.
  template <int Parts>
  ANYGEMM_HOST_DEVICE void add(int t, const std::uint32_t (&bytes)[Parts], Split (&sum)[Parts]) const {
    ANYGEMM_UNROLL
    for (int part = 0; part < Parts; ++part) {
      double residue = bytes[0];
      if constexpr (Parts == 2) {
        const double second = bytes[1];
        residue += part == 0 ? second : -second;
      }
      sum[part].high = fma(residue, weights[t][part].high, sum[part].high);
      sum[part].low = fma(residue, weights[t][part].low, sum[part].low);
    }
  }

  /// The integer, to within `grid` and one rounding. Snapping to the grid removes the noise of `low`, so that a result
  /// that native arithmetic gets exactly, zero included, is exact here too.
  [[nodiscard]] ANYGEMM_HOST_DEVICE double finish(const Split& sum) const {
    const double wraps = rint(sum.high * inverse_product);
    const double snap = grid * 0x1.8p52;
    const double low = (fma(-wraps, product.low, sum.low) + snap) - snap;
    return fma(-wraps, product.high, sum.high) + low;
  }
};

const Splitter& splitter(int parts, int level, Bytes bytes);
const Joiner& joiner(int parts, int level);

}  // namespace anygemm::residue
