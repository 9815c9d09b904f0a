#include "plan/residue_layout.hpp"

#include <algorithm>

#include "plan/arena.hpp"
#include "plan/cost.hpp"
#include "residue/kernels.hpp"

namespace anygemm::plan {
namespace {

using residue::kTile;

template <class T>
constexpr Index kSize = sizeof(T);

Index plane_bytes(Index lines, Index length) { return residue::Planes::padded(nullptr, 1, lines, length).bytes(); }

Index sums_bytes(const ResidueShape& shape, Index m, Index n) {
  return kSize<std::int32_t> * (shape.bytes == residue::Bytes::signed_bytes ? plane_bytes(m, n) : 1);
}

PanelLayout lay_out_panels(const ResidueShape& shape, int level, Index m, Index n) {
  const int planes = residue::planes_at(level, shape.parts);
  Arena arena(lay_out_certificate(shape).tallies_a);
  return {.m = m,
          .n = n,
          .a = arena.take(planes * plane_bytes(m, shape.k)),
          .b = arena.take(planes * plane_bytes(n, shape.k)),
          .product = arena.take(planes * plane_bytes(m, n)),
          .sums = arena.take(sums_bytes(shape, m, n)),
          .end = arena.end()};
}

Index scratch_for(const ResidueShape& shape, Index m, Index n) {
  return std::max(lay_out_certificate(shape).end, lay_out_panels(shape, residue::kLevels - 1, m, n).end);
}

/// The side of `count` even panels over `size`: whole tiles of the byte kernel, where there is room for one.
Index even_side(Index size, Index count) {
  const Index side = ceil_div(size, count);
  return round_up(side, count == 1 || side <= kTile ? kTile : kProductTile);
}

}  // namespace

CertificateLayout lay_out_certificate(const ResidueShape& shape) {
  const Index tiles = ceil_div(shape.m, kTile) * ceil_div(shape.n, kTile);
  const Index sampled = residue::Sample::of_depth(shape.k).length(shape.k);
  Arena arena;
  return {.scales_a = arena.take(shape.m * kSize<residue::Scale>),
          .scales_b = arena.take(shape.n * kSize<residue::Scale>),
          .verdicts = arena.take(tiles * kSize<residue::Verdict>),
          .repairs = arena.take(tiles * residue::kMaxRepairs * kSize<residue::Entry>),
          .repair_count = arena.take(kSize<unsigned>),
          .levels = arena.take(plane_bytes(shape.m, shape.n)),
          .tallies_a = arena.take(shape.m * residue::kTalliesPerLine * kSize<residue::Tally>),
          .tallies_b = arena.take(shape.n * residue::kTalliesPerLine * kSize<residue::Tally>),
          .sample_a = arena.take(plane_bytes(shape.m, sampled)),
          .sample_b = arena.take(plane_bytes(shape.n, sampled)),
          .sums = arena.take(sums_bytes(shape, shape.m, shape.n)),
          .end = arena.end()};
}

Index least_scratch(const ResidueShape& shape) { return scratch_for(shape, kTile, kTile); }
Index most_scratch(const ResidueShape& shape) { return scratch_for(shape, shape.m, shape.n); }

PanelLayout fit_panels(const ResidueShape& shape, int level, Index scratch, const Rates& rates) {
  PanelLayout best = lay_out_panels(shape, level, kTile, kTile);
  double best_seconds = panel_seconds(rates, shape, level, kTile, kTile);
  for (Index rows = 1, m = 0; m != kTile; rows += ceil_div(rows, 4)) {
    m = even_side(shape.m, rows);
    // The layout grows by the same amount with each tile of width.
    const Index narrowest = lay_out_panels(shape, level, m, kTile).end;
    if (narrowest > scratch) continue;
    Index widest = kTile + (scratch - narrowest) / (lay_out_panels(shape, level, m, 2 * kTile).end - narrowest) * kTile;
    const bool spans = widest >= shape.n;
    if (!spans && widest > kTile) widest -= widest % kProductTile;
    const Index n = even_side(shape.n, ceil_div(shape.n, widest));
    const double seconds = panel_seconds(rates, shape, level, m, n);
    if (seconds < best_seconds) {
      best = lay_out_panels(shape, level, m, n);
      best_seconds = seconds;
    }
    if (spans) break;  // Nothing is split twice, so smaller panels cannot gain.
  }
  return best;
}

}  // namespace anygemm::plan
