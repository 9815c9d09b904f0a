#include "plan/blocking.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "core/types.hpp"
#include "plan/arrangement.hpp"
#include "plan/cost.hpp"
#include "plan/residue_layout.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

using Side = Index Extent::*;
constexpr std::array<Side, 4> kSides = {&Extent::batch, &Extent::n, &Extent::m, &Extent::k};

/// Keeps every size and grid of a block inside 32 bits.
constexpr Index kMaxSide = Index{1} << 30;
/// The residue route has an entry of scratch for each of C; this keeps its arithmetic far from overflow.
constexpr Index kMaxResidueSide = Index{1} << 24;
/// The CPU gets fresh pages for each call, so large buffers cost it more than they gain.
constexpr Index kMostCpuWorkspace = Index{64} << 20;
constexpr double kPaceSeconds = 0.5;
/// Below this, searching would cost more than overlapping gains.
constexpr double kLeastSecondsToSearch = 600e-6;
constexpr double kLeastGainAMove = 1.005;

class Search {
 public:
  Search(const Problem& problem, const Rates& rates, const Policy& policy, std::optional<ByteKernel> kernel)
      : problem_(problem),
        rates_(rates),
        budget_(rates.is_cpu ? std::min(policy.budget, kMostCpuWorkspace) : policy.budget),
        paced_(policy.paced),
        kernel_(kernel) {}

  [[nodiscard]] std::optional<Blocking> run() const {
    std::optional<Blocking> best = largest_that_fits();
    if (!best) return std::nullopt;
    const bool has_choices = problem_.stages() || (best->workspace.bytes > 0 && best->workspace.bytes * 2 > budget_);
    while (has_choices && !problem_.unaided && best->seconds > kLeastSecondsToSearch && improve(*best)) {
    }
    while (paced_ && best->seconds > kPaceSeconds * static_cast<double>(best->schedule.steps())) {
      Extent block = best->schedule.block;
      const auto shorter = cut_longest(block, {&Extent::n, &Extent::m, &Extent::k}) ? weigh(block) : std::nullopt;
      if (!shorter) break;
      best = shorter;
    }
    return best;
  }

 private:
  [[nodiscard]] Index most(Side side) const {
    if (!kernel_ || side == &Extent::batch) return kMaxSide;
    return side == &Extent::k ? residue::kMaxDepth : kMaxResidueSide;
  }

  /// The side of `parts` even blocks, rounded up to what kernels like.
  [[nodiscard]] Index even_side(Side side, Index parts) const {
    const Index length = ceil_div(problem_.size.*side, parts);
    const bool aligned = length >= 64 || (side == &Extent::k && problem_.input == Type::i8);
    return std::min(problem_.size.*side, round_up(length, length >= 1024 ? kProductRows
                                                          : aligned      ? kInt8Alignment
                                                                         : 1));
  }

  /// These move one side to the next count of parts, and say whether there is one.
  bool shrink(Extent& block, Side side) const {
    const Index size = problem_.size.*side;
    for (Index parts = size == 0 ? 0 : ceil_div(size, block.*side); parts < size;) {
      parts += ceil_div(parts, 3);
      const Index length = even_side(side, parts);
      if (length >= block.*side) continue;
      block.*side = length;
      return true;
    }
    return false;
  }
  bool grow(Extent& block, Side side) const {
    const Index size = problem_.size.*side;
    for (Index parts = size == 0 ? 0 : ceil_div(size, block.*side); parts > 1;) {
      parts -= ceil_div(parts, 4);
      const Index length = even_side(side, parts);
      if (length <= block.*side) continue;
      block.*side = length;
      return length <= most(side);
    }
    return false;
  }

  /// Cuts the batch, whose members share no work, or else the longest of `sides`. Null sides are skipped.
  bool cut_longest(Extent& block, std::array<Side, 3> sides, bool batch_first = true) const {
    if (batch_first && shrink(block, &Extent::batch)) return true;
    std::ranges::stable_sort(sides, std::greater{}, [&](Side side) { return side == nullptr ? 0 : block.*side; });
    return std::ranges::any_of(sides, [&](Side side) { return side != nullptr && shrink(block, side); });
  }

  [[nodiscard]] std::optional<Blocking> largest_that_fits() const {
    Extent block;
    for (const Side side : kSides) {
      block.*side = problem_.size.*side <= most(side) ? problem_.size.*side
                                                      : even_side(side, ceil_div(problem_.size.*side, most(side)));
    }
    const bool a = kernel_ || problem_.a.staged() || problem_.a.packed;
    const bool b = kernel_ || problem_.b.staged() || problem_.b.packed;
    const bool c = problem_.c.staged();
    while (true) {
      if (auto blocking = weigh(block)) return blocking;
      const Schedule leanest = make_schedule(problem_, block, {});
      bool cut = false;
      for (const Side lines : {&Extent::m, &Extent::n}) {
        if (!cut && !holds_little_generated(problem_, leanest, lines))
          cut = cut_longest(block, {lines, &Extent::k}, false);
      }
      if (!cut && !cut_longest(block, {b || c ? &Extent::n : nullptr, a || c ? &Extent::m : nullptr,
                                       a || b ? &Extent::k : nullptr})) {
        return std::nullopt;
      }
    }
  }

  /// Moves to the best neighbour, if that gains: one side shrunk, one grown, or both.
  bool improve(Blocking& best) const {
    const Extent from = best.schedule.block;
    const double to_beat = best.seconds / kLeastGainAMove;
    bool moved = false;
    for (const Side shrunk : {Side{}, kSides[0], kSides[1], kSides[2], kSides[3]}) {
      for (const Side grown : {Side{}, kSides[0], kSides[1], kSides[2], kSides[3]}) {
        Extent block = from;
        if (shrunk == grown || (shrunk != nullptr && !shrink(block, shrunk)) ||
            (grown != nullptr && !grow(block, grown))) {
          continue;
        }
        if (const auto other = weigh(block); other && other->seconds < std::min(to_beat, best.seconds)) {
          best = *other;
          moved = true;
        }
      }
    }
    return moved;
  }

  /// The best caching for a block, if any fits.
  [[nodiscard]] std::optional<Blocking> weigh(const Extent& block) const {
    constexpr std::array<Caching, 5> kRichestFirst = {
        {{false, true, true, 2}, {false, true, true, 1}, {false, true, false, 1}, {false, false, true, 1}, {}}};
    std::optional<Blocking> best;
    for (const bool n_before_m : {false, true}) {
      for (Caching caching : kRichestFirst) {
        caching.n_before_m = n_before_m;
        const std::optional<Blocking> blocking = weigh(make_schedule(problem_, block, caching));
        if (!problem_.stages()) return blocking;
        if (!blocking) continue;
        if (!best || blocking->seconds < best->seconds) best = blocking;
        // Keeping less could gain only by leaving the residue route more room.
        if (caching.keep_a && caching.keep_b && (!kernel_ || blocking->workspace.bytes < budget_)) break;
      }
      if (best && best->schedule.steps() == 1) break;
    }
    return best;
  }

  [[nodiscard]] std::optional<Blocking> weigh(const Schedule& schedule) const {
    Blocking result{schedule, lay_out_buffers(problem_, schedule)};
    const Index room = budget_ - result.workspace.bytes;
    if (room < 0 || !holds_little_generated(problem_, schedule, &Extent::m) ||
        !holds_little_generated(problem_, schedule, &Extent::n)) {
      return std::nullopt;
    }
    const Extent& block = schedule.block;
    double each = vendor_seconds(rates_, problem_.input, block);
    if (kernel_) {
      const ResidueShape shape{block.m, block.n, block.k, problem_.input, *kernel_};
      const Index scratch = std::min(room, most_scratch(shape, rates_));
      if (scratch == room && room < least_scratch(shape)) return std::nullopt;
      const Panels panels = fit_panels(shape, 0, scratch, rates_);
      const double certificate = certificate_seconds(rates_, shape) * static_cast<double>(block.batch);
      each = certificate + panel_seconds(rates_, shape, 0, panels) * static_cast<double>(block.batch);
      result.panels = panels;
      result.workspace.bytes += scratch;
      result.certificate_seconds = certificate * whole_blocks(schedule);
    }
    result.seconds = pipeline_seconds(problem_, schedule, rates_, each * whole_blocks(schedule));
    return result;
  }

  /// Blocks at the edges are smaller, but not cheaper in proportion.
  [[nodiscard]] static double whole_blocks(const Schedule& schedule) {
    double by_volume = 1;
    for (const Side side : kSides) {
      if (schedule.block.*side > 0) {
        by_volume *= static_cast<double>(schedule.whole.*side) / static_cast<double>(schedule.block.*side);
      }
    }
    return (3 * by_volume + static_cast<double>(schedule.steps())) / 4;
  }

  const Problem& problem_;
  const Rates& rates_;
  Index budget_;
  bool paced_;
  std::optional<ByteKernel> kernel_;
};

}  // namespace

std::optional<Blocking> best_blocking(const Problem& problem, const Rates& rates, const Policy& policy,
                                      std::optional<ByteKernel> kernel) {
  return Search(problem, rates, policy, kernel).run();
}

}  // namespace anygemm::plan
