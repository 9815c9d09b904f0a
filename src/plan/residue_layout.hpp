// Where the residue route keeps its data, as byte offsets into its scratch memory.
#pragma once

#include <optional>

#include "core/arithmetic.hpp"
#include "plan/rates.hpp"
#include "residue/basis.hpp"

namespace anygemm::plan {

/// One product that is certified as a whole, so that all its panels share their moduli.
struct ResidueShape {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  int parts = 1;
  residue::Bytes bytes = residue::Bytes::unsigned_bytes;
};

struct CertificateLayout {
  Index scales_a, scales_b, verdicts, repairs, repair_count, levels;
  /// What follows is dead once the entries are judged, and the panels take its place.
  Index tallies_a, tallies_b, sample_a, sample_b, sums;
  Index end;
};

/// C is computed in panels of m x n, a row of panels at a time. Each row splits its part of A once, and all of B again
/// unless one panel spans it.
struct PanelLayout {
  Index m, n;
  Index a, b, product, sums;
  Index end;
};

CertificateLayout lay_out_certificate(const ResidueShape& shape);

/// The scratch for any input with the smallest panels, and with a single one.
Index least_scratch(const ResidueShape& shape);
Index most_scratch(const ResidueShape& shape);

/// The fastest panels for `scratch` bytes, which is at least `least_scratch`.
PanelLayout fit_panels(const ResidueShape& shape, int level, Index scratch, const Rates& rates);

}  // namespace anygemm::plan
