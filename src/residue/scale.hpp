// Measuring a line, that is a row of A or a column of B, and scaling it to integers.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "residue/basis.hpp"
#include "residue/bits.hpp"

namespace anygemm::residue {

/// What the later steps need to know of a line.
struct Scale {
  double norm;    ///< An upper bound on the 2-norm; 0 for a line of zeros; infinite for one that must go native.
  double steps;   ///< Sampled magnitudes are counted in units of 1 / steps.
  float weight;   ///< A lower bound on 1 / (steps norm).
  float repeats;  ///< About how often an entry's value recurs. Equal values round alike, so their errors add up.
  int faint;      ///< How many sampled numbers are so small that they may all round the same way.

  [[nodiscard]] ANYGEMM_HOST_DEVICE bool is_zero() const { return exponent_of(norm) == -1023; }
  [[nodiscard]] ANYGEMM_HOST_DEVICE bool is_native() const { return exponent_of(norm) == 1024; }

  /// The parts of `x` that count as `faint`. Larger ones keep their 17 leading bits at any level, and their errors
  /// agree only if those do. Smaller ones are far below any level's quantum. Floats have none: see `dither`.
  template <class T>
  [[nodiscard]] ANYGEMM_HOST_DEVICE int faint_parts(T x) const {
    if constexpr (is_single(kTypeOf<T>)) return 0;
    int count = 0;
    ANYGEMM_UNROLL
    for (int part = 0; part < kParts<T>; ++part) {
      const int below_norm = exponent_of(norm) - exponent_of(fabs(part_of(x, part)));
      count += below_norm >= 37 && below_norm <= 76 ? 1 : 0;
    }
    return count;
  }

  /// The largest e with `norm` 2^e <= `radius`. Positive doubles order as their bits do.
  [[nodiscard]] ANYGEMM_HOST_DEVICE int shift(double radius) const {
    if (is_zero() || is_native()) return 0;
    return static_cast<int>((bits_as<std::int64_t>(radius) - bits_as<std::int64_t>(norm)) >> 52);
  }

  [[nodiscard]] ANYGEMM_HOST_DEVICE double factor(double radius) const { return power_of_two(shift(radius)); }

  /// What one unit of the scaled line is worth.
  [[nodiscard]] ANYGEMM_HOST_DEVICE double quantum(double radius) const {
    return is_zero() ? 0 : power_of_two(-shift(radius));
  }
};

/// Sums over part of a line.
struct Tally {
  static constexpr double kRescale = 0x1p540;
  static constexpr int kSketches = 4;

  double magnitudes;
  /// Each batch of numbers adds its squares at the one of three scales that suits it, as in Blue's norm.
  double squares, shrunk_squares, grown_squares;
  /// Sums of signs hashed from the entries' exponents and 17 leading bits. Their squares estimate the count of nearly
  /// equal pairs, as in the sketch of Alon, Matias and Szegedy.
  int sketches[kSketches];

  template <class T, int Count>
  ANYGEMM_HOST_DEVICE void add(const T (&entries)[Count]) {
    double numbers[Count * kParts<T>];
    ANYGEMM_UNROLL
    for (int i = 0; i < Count * kParts<T>; ++i) {
      numbers[i] = part_of(entries[i / kParts<T>], i % kParts<T>);
      magnitudes += fabs(numbers[i]);
    }
    const double sum = sum_of_squares(numbers, 1);
    if (is_single(kTypeOf<T>) || (sum >= 0x1p-800 && sum <= 0x1p960)) {
      squares += sum;
    } else if (sum < 1) {
      grown_squares += sum_of_squares(numbers, kRescale);
    } else {
      shrunk_squares += sum_of_squares(numbers, 1 / kRescale);
    }
    if constexpr (!is_single(kTypeOf<T>)) sketch(numbers);
  }

  template <int Count>
  ANYGEMM_HOST_DEVICE static double sum_of_squares(const double (&numbers)[Count], double factor) {
    double sum = 0;
    ANYGEMM_UNROLL
    for (const double x : numbers) sum = fma(x * factor, x * factor, sum);
    return sum;
  }

  template <int Count>
  ANYGEMM_HOST_DEVICE void sketch(const double (&numbers)[Count]) {
    static_assert(kSketches == 4 && Count < 256);
    std::uint32_t counted = 0;  // Both have a byte for each sketch.
    std::uint32_t positive = 0;
    ANYGEMM_UNROLL
    for (const double x : numbers) {
      const auto bits = bits_as<std::uint64_t>(x);
      const std::uint32_t hash = (static_cast<std::uint32_t>(bits >> 32) << 1 >> 5) * 0x9e3779b1U;
      // Entries with no other bits, such as small integers, survive scaling exactly unless they are faint.
      const std::uint32_t ones = bits << 28 == 0 ? 0 : 0x01010101U;
      counted += ones;
      positive += (hash >> 28) * 0x204081U & ones;  // The product spreads four bits over the bytes.
    }
    ANYGEMM_UNROLL
    for (int s = 0; s < kSketches; ++s) {
      sketches[s] += static_cast<int>(dot_bytes(positive, 2U << 8 * s, 0U - (counted & 255)));
    }
  }

  ANYGEMM_HOST_DEVICE void merge(const Tally& other) {
    magnitudes += other.magnitudes;
    squares += other.squares;
    shrunk_squares += other.shrunk_squares;
    grown_squares += other.grown_squares;
    ANYGEMM_UNROLL
    for (int s = 0; s < kSketches; ++s) sketches[s] += other.sketches[s];
  }

  /// The scale of a whole line of `depth` entries with `parts` real numbers each.
  [[nodiscard]] ANYGEMM_HOST_DEVICE Scale finish(Index depth, int parts) const {
    constexpr double kRoundingMargin = 1 + 0x1p-18;
    constexpr double kStepsInMean = 16;
    constexpr float kChanceRepeats = 3;

    // Sums at the next smaller scale are shrunk to this one; those below that are too small to count.
    const bool is_huge = shrunk_squares != 0;
    const bool is_tiny = !is_huge && squares == 0;
    const double smaller = is_tiny ? 0 : (is_huge ? squares : grown_squares) * (1 / kRescale) * (1 / kRescale);
    double norm = sqrt((is_huge ? shrunk_squares : is_tiny ? grown_squares : squares) + smaller);
    norm *= is_huge ? kRescale : is_tiny ? 1 / kRescale : 1;
    if (magnitudes == 0) return {0, 0, 0, 1, 0};
    // NaN fails this test too. Below the lower limit the scaling factor would overflow.
    if (!(norm > 0x1p-940 && norm < 0x1p990)) return {HUGE_VAL, 0, 0, 1, 0};
    norm *= kRoundingMargin;

    const auto count = static_cast<double>(depth);
    const double steps = kStepsInMean * (parts == 1 ? 1 : 1.25) * count / magnitudes;
    float pairs = 0;
    ANYGEMM_UNROLL
    for (const int sum : sketches) pairs += static_cast<float>(sum) * static_cast<float>(sum);
    const float repeats = pairs / static_cast<float>(kSketches * parts * depth) - kChanceRepeats;
    return {norm, steps, static_cast<float>(1 / (steps * norm * kRoundingMargin)), fmaxf(repeats, 1), 0};
  }
};

/// A number between 0 and 1. A float has too few bits below the quantum for its rounding errors to be independent by
/// themselves, so this is added to its magnitude, which is then rounded down. Twelve bits keep that sum exact for an
/// integer, and leave no bias that a line could gather.
ANYGEMM_HOST_DEVICE inline double dither(Index position) {
  const std::uint32_t high = 0x3ff00080U | scramble(static_cast<std::uint32_t>(position)) >> 20 << 8;
  return bits_as<double>(std::uint64_t{high} << 32) - 1;
}

/// The parts of `x`, which is at `position` of its line, times the line's `factor`, rounded to integers. Those of a
/// native line are arbitrary, and reach only the entries of that line.
template <int Words, class T>
ANYGEMM_HOST_DEVICE void to_integers(T x, Index position, double factor, Biased<Words> (&parts)[kParts<T>]) {
  ANYGEMM_UNROLL
  for (int part = 0; part < kParts<T>; ++part) {
    double value = part_of(x, part) * factor;
    if constexpr (is_single(kTypeOf<T>)) value = trunc(value + copysign(dither(position), value));
    parts[part] = to_biased<Words>(value);
  }
}

}  // namespace anygemm::residue
