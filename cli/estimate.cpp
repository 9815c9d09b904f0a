#include "estimate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "plan/cost.hpp"
#include "plan/offload.hpp"
#include "plan/skinny.hpp"

namespace anygemm::cli {
namespace {

using dropin::Routine;

/// The line's shape; for a size class or a rank's share, shrunk to the mean volume of its calls.
/// Empty if they have no work.
std::optional<Product> typical_product(const dropin::Heading& heading, const dropin::Totals& totals) {
  const dropin::Shape shape = heading.kind.grain == dropin::Grain::any ? dropin::Shape{1, 1, 1, 1} : heading.shape;
  if (std::min({shape.m, shape.n, shape.k}) <= 0 || !(totals.volume > 0)) return std::nullopt;
  const double scale = std::cbrt(totals.volume / static_cast<double>(totals.calls) / shape.volume());
  const auto scaled = [&](Index size) { return std::max<Index>(std::llround(static_cast<double>(size) * scale), 1); };
  return product_of({.shape = {scaled(shape.m), scaled(shape.n), scaled(shape.k), 1},
                     .batch = shape.batch,
                     .type = parse_type(dropin::name_of_type(heading.kind.type)),
                     .beta = heading.kind.reads_c ? 1 : 0});
}

plan::Work level3_work(Routine routine, const Product& product) {
  if (routine != Routine::trsm) {
    return plan::work_of(Update{product, true, routine == Routine::gemmt ? Symmetry::none : Symmetry::symmetric});
  }
  const Index order = product.size().k;
  const Matrix triangle{.type = product.a.type, .rows = order, .cols = order};
  return plan::work_of(Solve{order == product.c.rows ? Side::left : Side::right, 1, {triangle}, product.c});
}

/// Empty if the call would stay on the CPU.
std::optional<double> seconds_from_host(Routine routine, const Product& product, const Cards& cards) {
  if (routine == Routine::gemm) {
    const plan::Decision decision = cards.decide(product, {});
    const plan::Share& share = decision.shares.front();
    return share.gpu < 0 ? std::nullopt : std::optional(share.plan.seconds());
  }
  const plan::Work work = level3_work(routine, product);
  const plan::Rates& gpu = cards.gpus.front().rates;
  const bool leaves = cards.offload == Offload::automatic ? plan::gains_on_gpu(work, true, cards.cpu.rates, gpu)
                                                          : cards.offload == Offload::always;
  return leaves ? std::optional(plan::offloaded_seconds(work, cards.cpu.rates, gpu)) : std::nullopt;
}

/// The time of a line's calls as they are, and on the card if they would be taken over.
struct Outlook {
  double before = 0;
  std::optional<double> after;
};

Outlook outlook_of(const dropin::Heading& heading, const dropin::Totals& totals, const Cards& cards) {
  // Even a dry run must serve the BLAS calls whose operands are on a device.
  if (dropin::route_of(heading.kind) != nullptr) return {totals.seconds};
  const Routine routine = heading.kind.routine;
  const auto calls = static_cast<double>(totals.calls);
  const std::optional<Product> product = typical_product(heading, totals);
  if (!product) return {};
  if (heading.kind.interface != dropin::Interface::cublas) {
    const std::optional<double> seconds = seconds_from_host(routine, *product, cards);
    return {totals.seconds, seconds ? std::optional(*seconds * calls) : std::nullopt};
  }
  plan::Policy policy = cards.policy;
  policy.budget = cards.gpus.front().budget;
  const Extent size = routine == Routine::gemm ? product->size() : level3_work(routine, *product).product;
  const plan::Plan plan = plan::make_plan({.input = product->a.type, .size = size}, cards.gpus.front().rates, policy);
  const bool gains = plan.route == Route::residue || (routine == Routine::gemm && plan::gains_much_from_skinny(plan));
  const bool taken = gains && cards.offload != Offload::never;
  return {plan.vendor_seconds * calls, taken ? std::optional(plan.seconds() * calls) : std::nullopt};
}

}  // namespace

void add_estimate(dropin::Account& account, const Cards& cards) {
  dropin::Account::Estimate estimate{.card = cards.devices.front().name};
  for (auto& [heading, totals] : account.lines) {
    Outlook outlook;
    try {
      outlook = outlook_of(heading, totals, cards);
    } catch (const std::runtime_error&) {
      // What cannot be planned, as within a tiny budget, would be passed on.
      outlook.before = dropin::is_asynchronous(heading.kind) ? 0 : totals.seconds;
    }
    totals.estimated_seconds = outlook.after;
    estimate.seconds_before += outlook.before;
    estimate.seconds_after += outlook.after.value_or(outlook.before);
  }
  account.estimate = estimate;
}

}  // namespace anygemm::cli
