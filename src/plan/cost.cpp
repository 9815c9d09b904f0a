#include "plan/cost.hpp"

#include <algorithm>

#include "core/types.hpp"
#include "residue/certificate.hpp"

namespace anygemm::plan {
namespace {

constexpr double kWaitSeconds = 25e-6;
/// The byte kernel's epilogue takes as long as this much more of k.
constexpr Index kEpilogueDepth = 350;
/// A dot product walks k in one warp, and so does a lone tile of the vendor's GEMM.
constexpr double kSecondsAStepOfK = 4e-9;

double product(Index x, Index y, Index z = 1) {
  return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
}

/// A pass over memory, unless the card is so weak in FP64 that the arithmetic takes longer.
double pass_seconds(const Rates& rates, double numbers, double bytes_each, double fp64_instructions_each) {
  return numbers * std::max(bytes_each / rates.memory, 2 * fp64_instructions_each / rates.fp64) + kLaunchSeconds;
}

double byte_product_seconds(const Rates& rates, residue::Bytes bytes, int planes, Index m, Index n, Index k) {
  const bool own = bytes == residue::Bytes::unsigned_bytes;
  const Index pairs = std::max(rates.processors / 2, 1);
  const Index tiles = ceil_div(m, kProductTile) * ceil_div(n, kProductTile);
  // The vendor's GEMM takes a plane at a time, and a second kernel folds its sums.
  const Index busy = own ? round_up(tiles * planes, pairs) : round_up(tiles, pairs) * planes;
  const double operations =
      2 * product(busy, kProductTile * kProductTile, round_up(k, residue::kTile) + kEpilogueDepth);
  const double traffic = planes * (product(m + n, k) + product(m, n)) / rates.memory;
  if (own) return std::max(operations / rates.own_int8, traffic) + kLaunchSeconds;
  return std::max(operations / rates.vendor_int8, traffic) +
         planes * (pass_seconds(rates, product(m, n), 5, 0) + kLaunchSeconds);
}

}  // namespace

double vendor_seconds(const Rates& rates, Type input, const Extent& size) {
  const double rate = input == Type::f64 || input == Type::c128 ? rates.fp64 : rates.fp32;
  const double operations = (is_complex(input) ? 8 : 2) * product(size.m, size.n, size.k);
  const double bytes = product(size.m + size.n, size.k, size_of(input)) + product(size.m, size.n, 2 * size_of(input));
  const auto [shorter, longer] = std::minmax({operations / rate, bytes / rates.memory});
  // Arithmetic and memory overlap, but not wholly; this also makes a plan prefer compact blocks.
  return static_cast<double>(size.batch) * (longer + shorter / 8) + kLaunchSeconds;
}

double certificate_seconds(const Rates& rates, const ResidueShape& shape) {
  const Index sampled = residue::Sample::of_depth(shape.k).length(shape.k);
  const double measure = pass_seconds(rates, product(shape.m + shape.n, shape.k, shape.parts), 8, 6);
  const double sample = pass_seconds(rates, product(shape.m + shape.n, sampled, shape.parts), 16, 2);
  const double judge = pass_seconds(rates, product(shape.m, shape.n), 4, 0);
  return measure + sample + byte_product_seconds(rates, shape.bytes, 1, shape.m, shape.n, sampled) + judge +
         kWaitSeconds;
}

double panel_seconds(const Rates& rates, const ResidueShape& shape, int level, Index m, Index n) {
  const int moduli = residue::moduli_at(level, shape.parts);
  const Index rows = ceil_div(shape.m, m);
  const Index cols = ceil_div(shape.n, n);
  const Index lines_split = shape.m + shape.n * (cols == 1 ? 1 : rows);
  const double split = pass_seconds(rates, product(lines_split, shape.k, shape.parts), 8 + moduli, 5);
  const double join = pass_seconds(rates, product(shape.m, shape.n, shape.parts), 8 + moduli, 3 * moduli + 12);
  const double multiply = byte_product_seconds(rates, shape.bytes, residue::planes_at(level, shape.parts),
                                               ceil_div(shape.m, rows), ceil_div(shape.n, cols), shape.k);
  return split + join + product(rows, cols) * (multiply + 2 * kLaunchSeconds);
}

double repair_seconds(const Rates& rates, const ResidueShape& shape, Index entries) {
  if (entries == 0) return 0;
  // One operand is usually read across its runs, a whole memory sector for each entry.
  return pass_seconds(rates, product(entries, shape.k, shape.parts), 40, shape.parts) +
         static_cast<double>(shape.k) * kSecondsAStepOfK;
}

}  // namespace anygemm::plan
