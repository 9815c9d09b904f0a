#include "plan/cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/types.hpp"
#include "plan/cpu_cost.hpp"
#include "residue/kernels.hpp"

namespace anygemm::plan {
namespace {

constexpr double kWaitSeconds = 25e-6;
/// The byte kernel's epilogue takes as long as this much more of k.
constexpr Index kEpilogueDepth = 100;
constexpr Index kVendorEpilogueDepth = 350;
/// The tiles in flight share their operands in L2, as one product of about this side would.
constexpr Index kSharedSide = 2900;
/// The byte kernel hides the time that memory takes, but not the power: that slows it by this share of the time.
constexpr double kPowerOfTraffic = 0.57;
/// For the same reason, idle tensor cores cost only this share of their time.
constexpr double kCostOfIdling = 0.6;
/// A dot product walks k in one warp, and so does a lone tile of the vendor's GEMM.
constexpr double kSecondsAStepOfK = 4e-9;

double product(Index x, Index y, Index z = 1) {
  return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
}

/// A pass over memory, unless the card is so weak in FP64 that the arithmetic takes longer.
double pass_seconds(const Rates& rates, double numbers, double bytes_each, double fp64_instructions_each) {
  return numbers * std::max(bytes_each / rates.memory_at_limit, 2 * fp64_instructions_each / rates.fp64) +
         kLaunchSeconds;
}

double own_byte_product_seconds(const Rates& rates, const residue::Planes& c, Index k) {
  const Index m = c.length;
  const Index n = c.lines;
  const Index tiles = c.count * ceil_div(m, kProductRows) * ceil_div(n, kProductCols);
  const Index pairs = std::max(rates.processors / 2, 1);
  const double entries = product(c.count, m, n);
  const double occupied = entries * static_cast<double>(round_up(tiles, pairs)) / static_cast<double>(tiles);
  const double work = 2 * std::lerp(entries, occupied, kCostOfIdling) * static_cast<double>(k + kEpilogueDepth);
  const double passes = 1 / product(std::min(m, kSharedSide), 1) + 1 / product(std::min(n, kSharedSide), 1);
  const double traffic = entries * (passes * static_cast<double>(k) + 1) / rates.memory_at_limit;
  return std::max(work / rates.own_int8 + kPowerOfTraffic * traffic, traffic) + kLaunchSeconds;
}

/// The vendor's GEMM takes a plane at a time, and a second kernel folds its sums.
double vendor_byte_product_seconds(const Rates& rates, const residue::Planes& c, Index k) {
  const Index tiles = ceil_div(c.length, kProductRows) * ceil_div(c.lines, kProductRows);
  const Index busy = round_up(tiles, std::max(rates.processors / 2, 1));
  const double operations = 2 * product(busy, kProductRows * kProductRows, k + kVendorEpilogueDepth);
  const double traffic = (product(c.length + c.lines, k) + product(c.length, c.lines)) / rates.memory;
  return c.count * (std::max(operations / rates.vendor_int8, traffic) +
                    pass_seconds(rates, product(c.length, c.lines), 5, 0) + kLaunchSeconds);
}

double byte_product_seconds(const Rates& rates, residue::Bytes bytes, int planes, const Panels& panels, Index k) {
  const auto c = residue::Planes::padded(nullptr, planes, panels.n, panels.m, panels.halvings);
  const Index depth = residue::Planes::padded(nullptr, 1, 1, k, panels.halvings).length;
  return bytes == residue::Bytes::unsigned_bytes ? own_byte_product_seconds(rates, c, depth)
                                                 : vendor_byte_product_seconds(rates, c, depth);
}

double bytes_of_a_part(Type type) { return is_single(type) ? 4 : 8; }

}  // namespace

double vendor_seconds(const Rates& rates, Type input, const Extent& size) {
  if (rates.is_cpu) return cpu_cost(rates, input, size).seconds;
  const double rate = !is_blas_type(input) ? rates.narrow : is_single(input) ? rates.fp32 : rates.fp64;
  const double operations = (is_complex(input) ? 8 : 2) * product(size.m, size.n, size.k);
  const double bytes = product(size.m + size.n, size.k, size_of(input)) + product(size.m, size.n, 2 * size_of(input));
  const auto [shorter, longer] = std::minmax({operations / rate, bytes / rates.memory});
  // Arithmetic and memory overlap, but not wholly; this also makes a plan prefer compact blocks.
  return static_cast<double>(size.batch) * (longer + shorter / 8) + kLaunchSeconds;
}

double certificate_seconds(const Rates& rates, const ResidueShape& shape) {
  const int parts = parts_of(shape.type);
  const double bytes = bytes_of_a_part(shape.type);
  const Index sampled = residue::Sample::of_depth(shape.k).length(shape.k);
  const double measure = pass_seconds(rates, product(shape.m + shape.n, shape.k, parts), bytes, 6);
  const double sample = pass_seconds(rates, product(shape.m + shape.n, sampled, parts), 8 + bytes, 2);
  const double bound = byte_product_seconds(rates, shape.kernel.bytes, 1, {shape.m, shape.n, 0}, sampled);
  const double judge = pass_seconds(rates, product(shape.m, shape.n), 4, 0);
  return measure + sample + bound + judge + kWaitSeconds;
}

double panel_seconds(const Rates& rates, const ResidueShape& shape, int level, const Panels& panels) {
  const int parts = parts_of(shape.type);
  const int moduli = residue::moduli_at(level, shape.type);
  const double bytes =
      bytes_of_a_part(shape.type) + std::ldexp(moduli * residue::products_of(panels.halvings), -2 * panels.halvings);
  const Index rows = ceil_div(shape.m, panels.m);
  const Index cols = ceil_div(shape.n, panels.n);
  const auto padded = [&](Index side) { return round_up(side, residue::kTile << panels.halvings); };
  const Index lines_split = padded(shape.m) + padded(shape.n) * (cols == 1 ? 1 : rows);
  const double split = pass_seconds(rates, product(lines_split, padded(shape.k), parts), bytes, 5);
  const double join = pass_seconds(rates, product(padded(shape.m), padded(shape.n), parts), bytes, 3 * moduli + 12);

  // The last row and column of panels take what is left.
  double multiply = 0;
  for (const auto& [m, down] : {std::pair{panels.m, rows - 1}, {shape.m - (rows - 1) * panels.m, 1}}) {
    for (const auto& [n, across] : {std::pair{panels.n, cols - 1}, {shape.n - (cols - 1) * panels.n, 1}}) {
      if (down * across == 0) continue;
      multiply += product(down, across) *
                  byte_product_seconds(rates, shape.kernel.bytes, moduli * parts, {m, n, panels.halvings}, shape.k);
    }
  }
  return split + join + multiply + product(rows, cols, 2) * kLaunchSeconds;
}

double repair_seconds(const Rates& rates, const ResidueShape& shape, Index entries) {
  if (entries == 0) return 0;
  const int parts = parts_of(shape.type);
  // One operand is usually read across its runs, a whole memory sector for each entry.
  return pass_seconds(rates, product(entries, shape.k, parts), 40, parts) +
         static_cast<double>(shape.k) * kSecondsAStepOfK;
}

}  // namespace anygemm::plan
