#include "plan/plan.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/types.hpp"
#include "plan/arrangement.hpp"
#include "plan/blocking.hpp"
#include "plan/cost.hpp"
#include "plan/skinny.hpp"

namespace anygemm::plan {
namespace {

/// The share of the vendor's time that a refused certificate may waste, and the gain that is worth that risk.
constexpr double kMostCertificateShare = 0.085;
constexpr double kLeastGain = 1.05;
/// Below this, not even the fixed cost of a certificate would pay back.
constexpr double kLeastVendorSeconds = 300e-6;

/// Why the residue route need not be weighed, if so.
std::optional<Reason> residues_excluded(const Problem& problem, const Rates& rates, const Policy& policy) {
  if (problem.size.k == 0) return Reason::no_product;
  if (!is_blas_type(problem.input)) return Reason::other_type;
  if (rates.vendor_int8 == 0) return Reason::no_int8_units;
  if (policy.route == Route::vendor) return Reason::vendor_requested;
  if (policy.route == Route::automatic && vendor_seconds(rates, problem.input, problem.size) < kLeastVendorSeconds) {
    return Reason::vendor_faster;
  }
  return std::nullopt;
}

ByteKernel byte_kernel(const Rates& rates, Int8Kernel asked) {
  if (rates.own_int8 == 0 || asked == Int8Kernel::vendor) return {residue::Bytes::signed_bytes, 0, 0};
  if (asked == Int8Kernel::automatic) return {};
  const int halvings = static_cast<int>(asked) - static_cast<int>(Int8Kernel::strassen0);
  return {residue::Bytes::unsigned_bytes, halvings, halvings};
}

Reason judge(const std::optional<Blocking>& residues, const Blocking& vendor, const Policy& policy) {
  if (!residues) return Reason::budget_too_small;
  if (policy.route == Route::residue) return Reason::residue_requested;
  if (residues->seconds * kLeastGain > vendor.seconds) return Reason::vendor_faster;
  if (residues->certificate_seconds > kMostCertificateShare * vendor.seconds) return Reason::certificate_too_costly;
  return Reason::residue_faster;
}

Plan search_plan(const Problem& problem, const Rates& rates, const Policy& policy) {
  if (std::optional<Plan> skinny = skinny_plan(problem, rates, policy)) return *skinny;
  const std::optional<Blocking> vendor = best_blocking(problem, rates, policy, std::nullopt);
  if (!vendor) {
    throw Error(Status::out_of_memory,
                fmt::format("a workspace of {} is too small to stage the operands", format_bytes(policy.budget)));
  }
  Plan plan{.problem = problem,
            .kernel = byte_kernel(rates, policy.int8),
            .schedule = vendor->schedule,
            .workspace = vendor->workspace,
            .vendor_seconds = vendor->seconds};
  if (const auto reason = residues_excluded(problem, rates, policy)) {
    plan.reason = *reason;
    return plan;
  }

  const std::optional<Blocking> residues = best_blocking(problem, rates, policy, plan.kernel);
  plan.reason = judge(residues, *vendor, policy);
  if (residues) plan.residue_seconds = residues->seconds;
  if (plan.reason == Reason::residue_requested || plan.reason == Reason::residue_faster) {
    plan.route = Route::residue;
    plan.schedule = residues->schedule;
    plan.workspace = residues->workspace;
    plan.panels = residues->panels;
  }
  return plan;
}

/// No thread ever waits for one, so a fork that leaves it locked costs only time.
struct Remembered {
  std::mutex mutex;
  Rates rates;
  Policy policy;
  Plan plan;  ///< An empty one has no rows, and so matches no problem.
};

}  // namespace

Plan make_plan(const Problem& problem, const Rates& rates, const Policy& policy) {
  constexpr int kSlotBits = 6;
  // Thread-local data of this size would not fit the smallest stacks of the program's threads.
  static constinit std::array<Remembered, 1 << kSlotBits> memory;
  std::uint64_t hash = rates.is_cpu ? 1 : 0;
  for (const Index number : {problem.size.m, problem.size.n, problem.size.k, policy.budget}) {
    hash = (hash + static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15U;
  }
  Remembered& slot = memory[hash >> (64 - kSlotBits)];
  if (const std::unique_lock lock(slot.mutex, std::try_to_lock);
      lock && slot.plan.problem == problem && slot.rates == rates && slot.policy == policy) {
    return slot.plan;
  }
  const Plan plan = search_plan(problem, rates, policy);
  if (const std::unique_lock lock(slot.mutex, std::try_to_lock); lock) {
    slot.rates = rates;
    slot.policy = policy;
    slot.plan = plan;
  }
  return plan;
}

Index staged_bytes(const Plan& plan) {
  const Problem& problem = plan.problem;
  const Volumes bytes = volumes_of(problem, plan.schedule);
  return (problem.a.source == Source::device_callback ? 0 : bytes.a) +
         (problem.b.source == Source::device_callback ? 0 : bytes.b) + bytes.c * (problem.reads_c ? 2 : 1);
}

}  // namespace anygemm::plan
