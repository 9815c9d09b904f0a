#include "plan/decision.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "anygemm/error.hpp"
#include "core/storage.hpp"
#include "plan/cost.hpp"
#include "plan/offload.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

/// Starting a thread and a stream for each further GPU.
constexpr double kSecondsAShare = 150e-6;

bool wakes_threads(const std::vector<Share>& shares) {
  const Plan& plan = shares.front().plan;
  return shares.size() > 1 || !stages_on_own_queue(plan.problem, plan.schedule, shares.front().rates);
}

bool host_can_make(const Generator* generator) { return generator == nullptr || generator->on_host; }

double seconds_of(const std::vector<Share>& shares) {
  double longest = 0;
  for (const Share& share : shares) longest = std::max(longest, share.plan.seconds());
  return longest + kSecondsAShare * static_cast<double>(shares.size() - 1);
}

class Sharer {
 public:
  Sharer(const Product& product, const Places& places, const Candidate& cpu, std::span<const Candidate> gpus,
         const Policy& policy)
      : product_(product), places_(places), cpu_(cpu), gpus_(gpus), policy_(policy) {}

  [[nodiscard]] Share on_cpu() const { return share(-1, {}, product_.size(), 1); }

  /// On the GPU that holds most of the operands; the first, if none holds any.
  [[nodiscard]] std::vector<Share> on_one_gpu(bool unaided = false) const {
    const auto holds = [&](const Candidate& gpu) {
      double bytes = 0;
      for (const auto& [x, place] :
           {std::pair{&product_.a, places_.a}, {&product_.b, places_.b}, {&product_.c, places_.c}}) {
        if (place.memory == Memory::device && place.device == gpu.worker.owns)
          bytes += static_cast<double>(span_bytes(*x));
      }
      return bytes;
    };
    const auto best = static_cast<int>(std::ranges::max_element(gpus_, {}, holds) - gpus_.begin());
    return {share(best, {}, product_.size(), 1, unaided)};
  }

  /// Slabs for the first `count` GPUs, by their speed. They cut the batch if it divides well, or else C's longer side,
  /// so that only the smaller input goes to all.
  [[nodiscard]] std::vector<Share> on_gpus(int count) const {
    const Extent whole = product_.size();
    const bool by_members = whole.batch >= count && (whole.batch % count == 0 || whole.batch >= Index{4} * count);
    const auto side = by_members || whole.batch > std::max(whole.m, whole.n) ? &Extent::batch
                      : whole.m > whole.n                                    ? &Extent::m
                                                                             : &Extent::n;
    const Index granule = whole.*side >= 4 * kProductRows * count ? kProductRows : 1;
    const Index granules = ceil_div(whole.*side, granule);
    count = static_cast<int>(std::min<Index>(count, granules));

    double speed_left = 0;
    for (const Candidate& gpu : gpus_.first(count)) speed_left += gpu.rates.fp64;
    std::vector<Share> shares;
    Extent origin;
    for (int gpu = 0; gpu < count; ++gpu) {
      const Index left = granules - origin.*side / granule;
      const Index fair = std::llround(static_cast<double>(left) * gpus_[gpu].rates.fp64 / speed_left);
      const Index mine = gpu + 1 == count ? left : std::clamp<Index>(fair, 1, left - (count - 1 - gpu));
      Extent size = whole;
      size.*side = std::min(mine * granule, whole.*side - origin.*side);
      shares.push_back(share(gpu, origin, size, count));
      origin.*side += size.*side;
      speed_left -= gpus_[gpu].rates.fp64;
    }
    return shares;
  }

  [[nodiscard]] std::vector<Share> on_best_gpus() const {
    std::vector<Share> best = on_one_gpu();
    for (int count = 2; count <= std::ssize(gpus_) && seconds_of(best) > 4 * kSecondsAShare * count; ++count) {
      try {
        if (std::vector<Share> more = on_gpus(count); seconds_of(more) < seconds_of(best)) best = std::move(more);
      } catch (const Error&) {
        break;  // The budget is too small to stage for the others.
      }
    }
    return best;
  }

 private:
  [[nodiscard]] Share share(int gpu, const Extent& origin, const Extent& size, int sharers,
                            bool unaided = false) const {
    const Candidate& device = gpu < 0 ? cpu_ : gpus_[gpu];
    Rates rates = device.rates;
    Policy policy = policy_;
    policy.budget = device.budget;
    Problem problem = classify(product_.block(origin, size), places_, device.worker);
    problem.unaided = unaided;
    if (problem.stages()) rates.host_copy = cpu_.rates.host_copy / sharers;
    return {gpu, origin, rates, make_plan(problem, rates, policy)};
  }

  const Product& product_;
  const Places& places_;
  const Candidate& cpu_;
  std::span<const Candidate> gpus_;
  const Policy& policy_;
};

}  // namespace

Decision decide(const Product& product, const Places& places, const Candidate& cpu, std::span<const Candidate> gpus,
                Offload offload, const Policy& policy) {
  const Sharer sharer(product, places, cpu, gpus, policy);
  Decision decision;
  const bool cpu_only = gpus.empty() || offload == Offload::never;
  const bool cpu_competes = offload == Offload::automatic && policy.route != Route::residue && places.on_host() &&
                            host_can_make(product.a_generator) && host_can_make(product.b_generator);
  if (cpu_only || cpu_competes) {
    decision.shares = {sharer.on_cpu()};
    decision.cpu_seconds = seconds_of(decision.shares);
    if (cpu_only || too_small_to_offload(product, places, cpu.rates)) return decision;
  }

  std::vector<Share> offloaded;
  try {
    offloaded = offload == Offload::always ? sharer.on_gpus(static_cast<int>(gpus.size())) : sharer.on_best_gpus();
  } catch (const Error&) {
    if (cpu_competes) return decision;  // The budget is too small to stage.
    throw;
  }
  decision.gpu_seconds = seconds_of(offloaded);
  const double cpu_seconds = seconds_to_beat(decision.cpu_seconds, places);
  if (cpu_competes && places.any_pageable() && wakes_threads(offloaded)) {
    const CpuCost rival = cpu_cost(cpu.rates, product.a.type, product.size());
    decision.gpu_seconds = handicapped(decision.gpu_seconds, rival, cpu.rates);
    // The calling thread copies slowly, but it has a core.
    if (decision.gpu_seconds >= cpu_seconds) {
      std::vector<Share> unaided = sharer.on_one_gpu(true);
      if (!wakes_threads(unaided) && seconds_of(unaided) < decision.gpu_seconds) {
        offloaded = std::move(unaided);
        decision.gpu_seconds = seconds_of(offloaded);
      }
    }
  }
  if (!cpu_competes || decision.gpu_seconds < cpu_seconds) decision.shares = std::move(offloaded);
  return decision;
}

}  // namespace anygemm::plan
