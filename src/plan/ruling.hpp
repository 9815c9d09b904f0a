// From the certificate's verdicts to a decision: how many moduli, and which entries go native.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/rates.hpp"
#include "plan/residue_layout.hpp"
#include "residue/certificate.hpp"

namespace anygemm::plan {

/// Entries of C.
struct Rectangle {
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;
};

struct Ruling {
  int level = 0;
  PanelLayout panels{};
  Index repairs = 0;              ///< Entries for native dot products.
  std::vector<Rectangle> native;  ///< Tiles for the vendor's GEMM, merged.
  Index refused_entries = 0;      ///< Both of these.
};

/// The fastest level that keeps the typical error, or nothing if the whole product goes native: because most entries
/// fail or, unless `insist`, because that is faster.
std::optional<Ruling> rule(std::span<const residue::Verdict> verdicts, const residue::Criteria& criteria,
                           const ResidueShape& shape, Index scratch, const Rates& rates, bool insist);

}  // namespace anygemm::plan
