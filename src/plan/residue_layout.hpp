// Where the residue route keeps its data, as byte offsets into its scratch memory.
#pragma once

#include <optional>

#include "core/arithmetic.hpp"
#include "plan/rates.hpp"
#include "residue/basis.hpp"
#include "residue/strassen.hpp"

namespace anygemm::plan {

/// Who multiplies the bytes, and the levels of Strassen's scheme to choose from.
struct ByteKernel {
  residue::Bytes bytes = residue::Bytes::unsigned_bytes;
  int least_halvings = 0;
  int most_halvings = residue::kMaxHalvings;
};

/// One product that is certified as a whole, so that all its panels share their moduli.
struct ResidueShape {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Type type = Type::f64;
  ByteKernel kernel = {};
};

struct CertificateLayout {
  /// The counters take the place of one verdict before the others, so that one copy fetches all.
  Index scales_a, scales_b, counters, verdicts, repairs, levels;
  /// What follows is dead once the entries are judged, and the panels take its place.
  Index tallies_a, tallies_b, sample_a, sample_b, sums;
  Index end;
};

/// C is computed in panels of m x n, a row of panels at a time. Each row splits its part of A once, and all of B again
/// unless one panel spans it.
struct Panels {
  Index m, n;
  int halvings;

  bool operator==(const Panels&) const = default;
};

struct PanelLayout : Panels {
  Index a, b, product, sums;
  Index end;
};

CertificateLayout lay_out_certificate(const ResidueShape& shape);

/// The scratch for any input with the smallest panels, and with the fastest.
Index least_scratch(const ResidueShape& shape);
Index most_scratch(const ResidueShape& shape, const Rates& rates);

/// The fastest panels for `scratch` bytes, which is at least `least_scratch`.
PanelLayout fit_panels(const ResidueShape& shape, int level, Index scratch, const Rates& rates);

}  // namespace anygemm::plan
