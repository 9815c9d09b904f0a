#include "engine/dispatch.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "anygemm/error.hpp"
#include "plan/describe.hpp"

namespace anygemm::engine {

void Dispatch::add(Station& station, std::unique_ptr<Queue> queue, const plan::Share& share,
                   const std::function<plan::Policy()>& policy) {
  Part& part = parts_.emplace_back(Part{station, std::move(queue), share});
  plan::Plan& plan = part.share.plan;
  if (plan.workspace.bytes == 0) return;
  if (part.queue->capturing()) {
    throw Error(Status::invalid_argument,
                "during graph capture all operands must be in device memory, in a form that the vendor's GEMM takes");
  }
  // A few MiB of partial sums are no reason to hold a short call behind other threads and streams.
  const bool exclusive = plan.route != Route::skinny || plan.problem.stages();
  part.turn = std::make_unique<Turn>(station, *part.queue, plan.workspace.bytes, exclusive);
  if (part.turn->has_pocket()) {
    part.workspace = part.turn->acquire(plan.workspace.bytes);
    return;
  }
  // Others may take the free memory first, so a refusal halves the claim.
  for (plan::Policy now = policy(); plan.workspace.bytes > 0; now.budget = plan.workspace.bytes / 2) {
    if (plan.workspace.bytes > now.budget) plan = plan::make_plan(plan.problem, share.rates, now);
    if (plan.workspace.bytes > 0) part.workspace = part.turn->acquire(plan.workspace.bytes);
    if (part.workspace != nullptr) break;
  }
}

Report Dispatch::run_part(Part& part, Job& job, bool wait, const std::function<void(double)>& progress) {
  const plan::Plan& plan = part.share.plan;
  try {
    Report report = Resources{part.station, *part.queue, part.turn.get(), part.workspace}.run(
        wait || plan.problem.stages(),
        [&](Resources& resources) { return run_share(job, part.share, resources, progress); });
    report.gpus = part.station.worker().is_cpu ? 0 : 1;
    report.reason = report.route == plan.route ? describe(plan.reason) : "the certificate refused the input";
    return report;
  } catch (...) {
    job.abandoned = true;
    throw;
  }
}

Report Dispatch::run(Job& job, bool wait, const std::function<void(double)>& progress) {
  std::vector<std::future<Report>> others;  // Destroying them waits.
  others.reserve(parts_.size() - 1);
  for (std::size_t i = 1; i < parts_.size(); ++i) {
    others.push_back(std::async(std::launch::async, [&, i] { return run_part(parts_[i], job, true, {}); }));
  }
  Report report = run_part(parts_.front(), job, wait || !others.empty(), progress);
  for (std::future<Report>& other : others) {
    const Report part = other.get();
    const int gpus = report.gpus + part.gpus;
    merge(report, part);
    report.gpus = gpus;
  }
  return report;
}

std::optional<Report> launch_at_once(Station& station, Queue* queue, const Product& product, const plan::Places& places,
                                     const plan::Policy& policy) {
  const plan::Problem problem = plan::classify(product, places, station.worker());
  if (problem.stages() || problem.size.k == 0) return std::nullopt;
  const plan::Plan plan = plan::make_plan(problem, station.rates(), policy);
  if (plan.workspace.bytes > 0 || plan.schedule.block != problem.size) return std::nullopt;

  const std::unique_ptr<Queue> own = queue == nullptr ? station.device().open_queue({}) : nullptr;
  if (own) queue = own.get();
  return Resources{station, *queue, nullptr, nullptr}.run(own != nullptr, [&](Resources&) {
    plan.route == Route::skinny ? queue->skinny_gemm(product, plan.tiling, nullptr) : queue->quick_gemm(product);
    return Report{.gpus = 1, .route = plan.route, .reason = describe(plan.reason)};
  });
}

void merge(Report& total, const Report& part) {
  const auto rank = [](Route route) { return route == Route::residue ? 2 : route == Route::skinny ? 1 : 0; };
  const bool outranks = rank(part.route) > rank(total.route);
  if (*total.reason == '\0' || outranks || part.gpus > total.gpus) total.reason = part.reason;
  total.gpus = std::max(total.gpus, part.gpus);
  if (outranks) total.route = part.route;
  total.moduli = std::max(total.moduli, part.moduli);
  total.refused_entries += part.refused_entries;
  total.workspace_bytes = std::max(total.workspace_bytes, part.workspace_bytes);
  total.staged_bytes += part.staged_bytes;
}

}  // namespace anygemm::engine
