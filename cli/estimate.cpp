#include "estimate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "dropin/model.hpp"
#include "plan/cost.hpp"

namespace anygemm::cli {
namespace {

using dropin::Call;
using dropin::Routine;

/// The line's shape; for a size class or a rank's share, shrunk to the mean volume of its calls.
/// Empty if they have no work.
std::optional<Call> typical_call(const dropin::Heading& heading, const dropin::Totals& totals) {
  const dropin::Kind& kind = heading.kind;
  const dropin::Shape shape = kind.grain == dropin::Grain::any ? dropin::Shape{1, 1, 1, 1} : heading.shape;
  if (std::min({shape.m, shape.n, shape.k}) <= 0 || !(totals.volume > 0)) return std::nullopt;
  const double scale = std::cbrt(totals.volume / static_cast<double>(totals.calls) / shape.volume());
  const auto scaled = [&](Index size) { return std::max<Index>(std::llround(static_cast<double>(size) * scale), 1); };
  return Call{.routine = kind.routine,
              .beta = {kind.reads_c ? 1.0 : 0.0, 0},
              .a = {.op = ANYGEMM_NO_TRANS, .cols = scaled(shape.k)},
              .c = {.type = kind.type, .rows = scaled(shape.m), .cols = scaled(shape.n), .batch = shape.batch},
              .side = shape.k == shape.m ? ANYGEMM_LEFT : ANYGEMM_RIGHT};
}

/// Empty if the call would stay on the CPU.
std::optional<double> seconds_from_host(const Call& call, const Cards& cards) {
  const plan::Work work = dropin::work_of(call);
  if (call.routine == Routine::gemm) {
    const plan::Decision decision =
        cards.decide(product_of({.shape = work.product, .type = work.type, .beta = call.beta.re}), {});
    const plan::Share& share = decision.shares.front();
    return share.gpu < 0 ? std::nullopt : std::optional(share.plan.seconds());
  }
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
  const auto calls = static_cast<double>(totals.calls);
  const std::optional<Call> call = typical_call(heading, totals);
  if (!call) return {};
  if (heading.kind.interface != dropin::Interface::cublas) {
    const std::optional<double> seconds = seconds_from_host(*call, cards);
    return {totals.seconds, seconds ? std::optional(*seconds * calls) : std::nullopt};
  }
  plan::Policy policy = cards.policy;
  policy.budget = cards.gpus.front().budget;
  const plan::Rates& gpu = cards.gpus.front().rates;
  const plan::Work work = dropin::work_of(*call);
  const plan::Plan plan = plan::make_plan({.input = work.type, .size = work.product}, gpu, policy);
  const bool taken = cards.offload != Offload::never && dropin::may_beat_vendor(*call) &&
                     dropin::beats_vendor(*call, true, gpu, policy);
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
