#include "plan/plan.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <optional>
#include <tuple>

#include "anygemm/error.hpp"
#include "core/device.hpp"
#include "core/settings.hpp"
#include "core/types.hpp"
#include "plan/arena.hpp"
#include "plan/cost.hpp"
#include "plan/residue_layout.hpp"

namespace anygemm::plan {
namespace {

/// Keeps every size and grid of a block inside 32 bits.
constexpr Index kMaxSide = Index{1} << 30;
/// The residue route has an entry of scratch for each of C; this keeps its arithmetic far from overflow.
constexpr Index kMaxResidueSide = Index{1} << 24;
constexpr double kPaceSeconds = 0.5;
/// The share of the vendor's time that a refused certificate may waste, and the gain that is worth that risk.
constexpr double kMostCertificateShare = 0.10;
constexpr double kLeastGain = 1.05;

constexpr std::array kSides = {&Extent::batch, &Extent::n, &Extent::m, &Extent::k};

Index even_block(Index size, Index most) { return size <= most ? size : ceil_div(size, ceil_div(size, most)); }

/// Weighs blocks for one route.
class BlockSearch {
 public:
  BlockSearch(const Problem& problem, const Rates& rates, const Policy& policy, Route route, residue::Bytes bytes)
      : problem_(problem), rates_(rates), policy_(policy), residues_(route == Route::residue), bytes_(bytes) {}

  /// The largest block that fits the budget, halved further while that gains. Nothing if none fits.
  [[nodiscard]] std::optional<Extent> best_block() const {
    const Extent& size = problem_.size;
    const Index side = residues_ ? kMaxResidueSide : kMaxSide;
    Extent block{even_block(size.m, side), even_block(size.n, side),
                 even_block(size.k, residues_ ? residue::kMaxDepth : side), even_block(size.batch, kMaxSide)};
    while (least_bytes(block) > policy_.budget) {
      const auto smaller = best_half(block, [&](const Extent& half) { return least_bytes(half); });
      if (!smaller) return std::nullopt;
      block = *smaller;
    }
    while (residues_ && workspace(block).bytes == policy_.budget) {
      const auto smaller = best_half(block, [&](const Extent& half) { return seconds(half); });
      if (!smaller || seconds(*smaller) >= seconds(block)) break;
      block = *smaller;
    }
    while (policy_.paced && seconds(block) > kPaceSeconds * block_count(block)) {
      const auto smaller = best_half(block, [](const Extent& half) { return std::max({half.m, half.n, half.k}); });
      if (!smaller) break;
      block = *smaller;
    }
    return block;
  }

  [[nodiscard]] Workspace workspace(const Extent& block) const {
    Workspace result = operand_buffers(block);
    if (residues_) result.bytes = std::min(policy_.budget, result.residue + most_scratch(shape_of(block)));
    return result;
  }

  [[nodiscard]] double seconds(const Extent& block) const {
    double each = vendor_seconds(rates_, problem_.input, block);
    if (residues_) {
      const ResidueShape shape = shape_of(block);
      const Workspace space = workspace(block);
      const PanelLayout panels = fit_panels(shape, 0, space.bytes - space.residue, rates_);
      each = static_cast<double>(block.batch) *
             (certificate_seconds(rates_, shape) + panel_seconds(rates_, shape, 0, panels.m, panels.n));
    }
    return block_count(block) * each + staging_seconds(block);
  }

  [[nodiscard]] double refusal_seconds(const Extent& block) const {
    return block_count(block) * static_cast<double>(block.batch) * certificate_seconds(rates_, shape_of(block));
  }

 private:
  [[nodiscard]] ResidueShape shape_of(const Extent& block) const {
    return {block.m, block.n, block.k, is_complex(problem_.input) ? 2 : 1, bytes_};
  }

  [[nodiscard]] double parts(const Extent& block, Index Extent::* side) const {
    return problem_.size.*side == 0 ? 1 : static_cast<double>(ceil_div(problem_.size.*side, block.*side));
  }

  [[nodiscard]] double block_count(const Extent& block) const {
    double count = 1;
    for (const auto side : kSides) count *= parts(block, side);
    return count;
  }

  [[nodiscard]] Index input_bytes(const Feed& feed, Index lines, Index depth, Index batch) const {
    return lines * depth * (feed.shared ? 1 : batch) * size_of(problem_.input);
  }

  [[nodiscard]] Index output_bytes(const Extent& size) const {
    return size.m * size.n * size.batch * size_of(output_of(problem_.input));
  }

  [[nodiscard]] Workspace operand_buffers(const Extent& block) const {
    const Index packed_depth = problem_.input == Type::i8 ? round_up(block.k, kInt8Alignment) : block.k;
    const auto& [input, size, a, b, c, reads_c] = problem_;
    Arena arena;
    return {.staged_a = arena.take(a.staged ? input_bytes(a, block.m, block.k, block.batch) : 0),
            .packed_a = arena.take(a.packed ? input_bytes(a, block.m, packed_depth, block.batch) : 0),
            .staged_b = arena.take(b.staged ? input_bytes(b, block.n, block.k, block.batch) : 0),
            .packed_b = arena.take(b.packed ? input_bytes(b, block.n, packed_depth, block.batch) : 0),
            .staged_c = arena.take(c.staged ? output_bytes(block) : 0),
            .residue = arena.end(),
            .bytes = arena.end()};
  }

  [[nodiscard]] Index least_bytes(const Extent& block) const {
    return operand_buffers(block).bytes + (residues_ ? least_scratch(shape_of(block)) : 0);
  }

  /// An input's block stays in its buffer for as long as consecutive blocks of the product share it.
  [[nodiscard]] double staging_seconds(const Extent& block) const {
    const auto& [input, size, a, b, c, reads_c] = problem_;
    const bool whole_k = block.k == size.k;
    const double a_passes = !a.staged ? 0 : whole_k && block.m == size.m ? 1 : parts(block, &Extent::n);
    const double b_passes = !b.staged ? 0 : whole_k ? 1 : parts(block, &Extent::m);
    const double c_passes = !c.staged ? 0 : reads_c ? 2 : 1;
    return (a_passes * static_cast<double>(input_bytes(a, size.m, size.k, size.batch)) +
            b_passes * static_cast<double>(input_bytes(b, size.n, size.k, size.batch)) +
            c_passes * static_cast<double>(output_bytes(size))) /
           rates_.staging;
  }

  /// The halving of one side of `block` with the least `score`; the longest side on a tie.
  template <class Score>
  [[nodiscard]] std::optional<Extent> best_half(const Extent& block, const Score& score) const {
    std::optional<Extent> best;
    std::tuple<decltype(score(block)), Index> best_score{};
    for (const auto side : kSides) {
      if (block.*side <= 1) continue;
      Extent half = block;
      half.*side = ceil_div(block.*side, 2);
      if (side == &Extent::batch) return half;  // Members share nothing that a split would repeat.
      const std::tuple candidate{score(half), -(block.*side)};
      if (!best || candidate < best_score) {
        best = half;
        best_score = candidate;
      }
    }
    return best;
  }

  const Problem& problem_;
  const Rates& rates_;
  const Policy& policy_;
  bool residues_;
  residue::Bytes bytes_;
};

/// Why the residue route need not be weighed, if so.
std::optional<Reason> residues_excluded(const Plan& plan, const Rates& rates, const Policy& policy) {
  // Not even the fixed cost of a certificate would pay back.
  constexpr double kLeastVendorSeconds = 100e-6;
  if (plan.problem.size.k == 0) return Reason::no_product;
  if (plan.problem.input != Type::f64 && plan.problem.input != Type::c128) return Reason::other_type;
  if (rates.vendor_int8 == 0) return Reason::no_int8_units;
  if (policy.route == Route::vendor) return Reason::vendor_requested;
  if (policy.route == Route::automatic && plan.vendor_seconds < kLeastVendorSeconds) return Reason::vendor_faster;
  return std::nullopt;
}

void weigh_residues(Plan& plan, const Rates& rates, const Policy& policy) {
  const BlockSearch search(plan.problem, rates, policy, Route::residue, plan.bytes);
  const std::optional<Extent> block = search.best_block();
  if (!block) {
    plan.reason = Reason::budget_too_small;
    return;
  }
  plan.residue_seconds = search.seconds(*block);
  if (policy.route == Route::residue) {
    plan.reason = Reason::residue_requested;
  } else if (plan.residue_seconds * kLeastGain > plan.vendor_seconds) {
    plan.reason = Reason::vendor_faster;
    return;
  } else if (search.refusal_seconds(*block) > kMostCertificateShare * plan.vendor_seconds) {
    plan.reason = Reason::certificate_too_costly;
    return;
  } else {
    plan.reason = Reason::residue_faster;
  }
  plan.route = Route::residue;
  plan.block = *block;
  plan.workspace = search.workspace(*block);
}

}  // namespace

Plan make_plan(const Problem& problem, const Rates& rates, const Policy& policy) {
  const bool own_kernel = rates.own_int8 > 0 && policy.int8 == Int8Kernel::automatic;
  Plan plan{.problem = problem, .bytes = own_kernel ? residue::Bytes::unsigned_bytes : residue::Bytes::signed_bytes};

  const BlockSearch search(problem, rates, policy, Route::vendor, plan.bytes);
  const std::optional<Extent> block = search.best_block();
  if (!block) {
    throw Error(Status::out_of_memory,
                fmt::format("a workspace of {} is too small to stage the operands", format_bytes(policy.budget)));
  }
  plan.block = *block;
  plan.workspace = search.workspace(*block);
  plan.vendor_seconds = search.seconds(*block);

  if (const auto reason = residues_excluded(plan, rates, policy)) {
    plan.reason = *reason;
  } else {
    weigh_residues(plan, rates, policy);
  }
  return plan;
}

}  // namespace anygemm::plan
