#include "dropin/gate.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/amd.hpp"
#include "dropin/gateway.hpp"
#include "dropin/model.hpp"
#include "dropin/terms.hpp"
#include "plan/cost.hpp"

namespace anygemm::dropin {
namespace {

/// Loading and starting CUDA and cuBLAS.
constexpr double kStartSeconds = 0.4;
constexpr const char* kNoGpu = "there is no GPU to use";

plan::Rates cpu_rates() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const auto threads = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  return plan::rates_of({.backend = "cpu", .processors = static_cast<int>(threads)});
}

/// One rank's part of a card and its link, if all the node's ranks were to use that one.
plan::Rates share_of(const DeviceInfo& card, int ranks) {
  plan::Rates rates = plan::rates_of(card);
  for (double* rate : {&rates.fp64, &rates.fp32, &rates.memory, &rates.link}) *rate /= ranks;
  return rates;
}

}  // namespace

double Gate::Slowness::get() const {
  const double confirmed = confirmed_.load(std::memory_order_relaxed);
  return confirmed > 0 ? confirmed : 1;
}

void Gate::Slowness::note(double ratio) {
  const auto agrees = [&](double known) { return std::abs(known - ratio) < ratio / 4; };
  // Steady calls write nothing, and leave the cache line shared.
  if (!agrees(latest_) || !agrees(confirmed_)) confirmed_ = std::min(latest_.exchange(ratio), ratio);
}

void Gate::Slowness::wear() {
  if (const std::uint32_t uses = ++uses_; uses >= 32 && std::has_single_bit(uses)) confirmed_ = latest_ = 0;
}

Gate::Gate() : cpu_(cpu_rates()) {
  const auto& [settings, wish, only_cpu] = process_terms();
  always_ = settings.offload == Offload::always;
  verifies_ = settings.verify && wish != Wish::dry_run;
  ranks_on_node_ = settings.ranks_on_node;
  likely_gpu_ = share_of(*plan::known_card(is_amd_machine() ? "MI250X" : "H100"), ranks_on_node_);
  closed_because_ = objection_of(wish);
  if (closed_because_ == nullptr && only_cpu && !always_) closed_because_ = kOnlyCpu;
}

Ruling Gate::rule(const Call& call, Memory kind) {
  if (always_) return {};
  if (!call.reads_inputs()) return {kTooSmall};
  const plan::Work work = work_of(call);
  const double model = plan::vendor_seconds(cpu_, work.type, work.product);
  Slowness& slowness = slowness_of(call, kind, model);
  const double expected = model * slowness.get();
  if (!gpu_.is_made()) {
    const double gain = expected - plan::offload_cost(work, kind == Memory::pageable, cpu_, likely_gpu_);
    if (gain <= 0) return {kTooSmall};
    if (missed_gain_ + gain < kStartSeconds && !has_used_gpu())
      return {"the gain so far does not pay for looking for a GPU"};
  }
  const std::optional<plan::Rates>& gpu = started_gpu();
  if (!gpu) return {closed_because_ = kNoGpu};
  const double cost = plan::offload_cost(work, kind == Memory::pageable, cpu_, *gpu);
  if (cost >= expected) return {kTooSmall};
  if (cost < model) return {};
  if (kind == Memory::managed) slowness.wear();  // Its pages may have come to the CPU since.
  // The engine knows only the model, by which it would hand the call back to a slow BLAS.
  return {.offload = ANYGEMM_OFFLOAD_ALWAYS};
}

void Gate::learn(const Call& call, double seconds, Memory kind) {
  if (always_ || !call.reads_inputs()) return;
  seconds = std::min(seconds, slowest_seconds(call, kind));
  const plan::Work work = work_of(call);
  const double model = plan::vendor_seconds(cpu_, work.type, work.product);
  slowness_of(call, kind, model).note(seconds / model);
  if (gpu_.is_made()) return;
  if (const double gain = seconds - plan::offload_cost(work, kind == Memory::pageable, cpu_, likely_gpu_); gain > 0)
    missed_gain_ += gain;
}

Gate::Slowness& Gate::slowness_of(const Call& call, Memory kind, double model_seconds) {
  auto& sizes =
      slowness_[kind == Memory::managed ? 1 : 0][static_cast<std::size_t>(call.routine)][call.c.type - ANYGEMM_FLOAT32];
  return sizes[std::clamp<int>(std::ilogb(model_seconds * 1e6), 0, std::ssize(sizes) - 1)];
}

const std::optional<plan::Rates>& Gate::started_gpu() {
  return gpu_.get([&]() -> std::optional<plan::Rates> {
    const std::optional<anygemm_device_info> found = start_gpu();
    if (!found) return {};
    return share_of(card_of(*found), ranks_on_node_);
  });
}

}  // namespace anygemm::dropin
