#include "engine/engine.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "anygemm/error.hpp"
#include "core/storage.hpp"
#include "cpu/gemm.hpp"
#include "engine/dispatch.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"
#include "engine/verify.hpp"
#include "plan/offload.hpp"
#include "plan/selector.hpp"

namespace anygemm::engine {
namespace {

/// Points the operands that regions hold at their device copies.
void redirect(Product& p) {
  const bool a = redirect_to_copy(p.a, 'A');
  const bool b = redirect_to_copy(p.b, 'B');
  if (!redirect_to_copy(p.c, 'C') && !a && !b) return;
  const auto operand = [](const Matrix& x, const Generator* generator) {
    return generator == nullptr ? Operand(x) : Operand(x, *generator);
  };
  // The caller may have named a copy by both of its addresses.
  p = make_product(p.alpha, operand(p.a, p.a_generator), operand(p.b, p.b_generator), p.beta, p.c);
}

/// The residue route reads its verdicts on the host, which a graph cannot do.
plan::Policy policy_of(const Settings& settings, const CallOptions& call, bool capturing) {
  return {0, capturing ? Route::vendor : settings.route, settings.int8, call.progress && !capturing};
}

plan::Policy within(plan::Policy policy, Index budget, Index reserved) {
  policy.budget = std::max<Index>(budget - reserved, 0);
  return policy;
}

}  // namespace

Engine::Engine(const Options& options) : settings_(resolve_settings(options)) {
  if (plan::wanted_by(settings_.devices) == plan::Wanted::cpu || settings_.offload == Offload::never) return;
  const Inventory all = list_devices();
  const auto [chosen, turns] = plan::select_devices(settings_.devices, all.devices, all.notes, settings_.local_rank);
  if (chosen.front().is_cpu()) return;
  for (auto device = chosen.begin(); device != chosen.end(); ++device) {
    const auto twins_before = std::ranges::count(chosen.begin(), device, device->index, &DeviceInfo::index);
    gpus_.push_back(&gpu_station(device->index, static_cast<int>(twins_before)));
  }
  ranks_on_device_ = ceil_div(Index{settings_.ranks_on_node}, Index{turns});
}

std::span<Station* const> Engine::gpus() const {
  if (gpus_.empty() || !gpus_lost_to_fork()) return gpus_;
  if (plan::wanted_by(settings_.devices) == plan::Wanted::best) return {};
  throw Error(Status::no_device, std::string(kForkNote));
}

Station& Engine::home() const { return gpus().empty() ? cpu_station() : *gpus_.front(); }

Station* Engine::owner_of(Location place) const {
  for (Station* gpu : gpus()) {
    if (place.memory == Memory::device && place.device == gpu->worker().owns) return gpu;
  }
  return nullptr;
}

const char* Engine::why_on_cpu() const {
  return gpus().empty() ? "no GPU is in use" : "the CPU is expected to be faster than copying to a GPU";
}

Device& Engine::device() const { return home().device(); }

Index Engine::share_of(const Station& station, Index free_bytes) const {
  const auto twins = std::ranges::count_if(
      gpus_, [&](const Station* other) { return other->device().info().index == station.device().info().index; });
  return free_bytes / 4 / ranks_on_device_ / std::max<Index>(twins, 1);
}

Index Engine::budget(const Station& station) const {
  return settings_.memory ? *settings_.memory : share_of(station, station.device().available_bytes());
}

Index Engine::nominal_budget(const Station& station) const {
  return settings_.memory ? *settings_.memory : share_of(station, station.device().info().memory_bytes);
}

plan::Decision Engine::decide(const Product& product, const plan::Places& places, std::span<Station* const> stations,
                              Offload offload, const plan::Policy& policy, Index reserved, bool ask_device) const {
  const auto candidate = [&](const Station& station) -> plan::Candidate {
    const Index most = ask_device ? budget(station) : nominal_budget(station);
    return {station.worker(), station.rates(), std::max<Index>(most - reserved, 0)};
  };
  std::vector<plan::Candidate> candidates;
  candidates.reserve(stations.size());
  for (const Station* station : stations) candidates.push_back(candidate(*station));
  return plan::decide(product, places, candidate(cpu_station()), candidates, offload, policy);
}

plan::Decision Engine::decide(const Product& product, const plan::Places& places) const {
  return decide(product, places, gpus(), settings_.offload, {0, settings_.route, settings_.int8}, 0, true);
}

bool Engine::goes_straight_to_blas(const Product& product, const plan::Places& places, const CallOptions& call) const {
  if (!places.on_host() || call.stream || call.progress || product.a.cols == 0) return false;
  if (product.a_generator != nullptr || product.b_generator != nullptr) return false;
  if (gpus().empty()) return true;
  return cpu_competes() && plan::too_small_to_offload(product, places, cpu_station().rates());
}

Report Engine::gemm(Product product, const CallOptions& call, Index reserved) const {
  if (is_empty(product.c) || (product.a.cols == 0 && product.beta == 1.0)) return {.reason = kNothingToDo};
  redirect(product);
  const plan::Places places{locate(product.a), locate(product.b), locate(product.c)};
  if (!settings_.verify) return run(product, places, call, reserved);
  return verified(*this, product, places, call, [&] { return run(product, places, call, reserved); });
}

Report Engine::run(const Product& product, const plan::Places& places, const CallOptions& call, Index reserved) const {
  if (goes_straight_to_blas(product, places, call)) {
    follow_default_streams({places.a, places.b, places.c}, cpu_station(), home());
    cpu::gemm(product);
    return {.reason = why_on_cpu()};
  }

  // A stream ties the call to its device.
  std::unique_ptr<Queue> theirs = call.stream ? device().open_queue(call.stream) : nullptr;
  const bool capturing = theirs && theirs->capturing();
  const std::span<Station* const> stations = call.stream ? gpus().first(1) : gpus();
  const plan::Policy policy = policy_of(settings_, call, capturing);

  if (stations.size() == 1 && !places.c.on_host()) {
    const plan::Policy own = within(policy, nominal_budget(*stations[0]), reserved);
    if (const auto report = launch_at_once(*stations[0], theirs.get(), product, places, own)) return *report;
  }

  const auto claim = [&](plan::Decision& decision) {
    const auto station_of = [&](const plan::Share& share) {
      return share.gpu < 0 ? &cpu_station() : stations[share.gpu];
    };
    std::ranges::sort(decision.shares, std::less{}, station_of);
    const bool alone = decision.shares.size() == 1;
    Dispatch dispatch;
    for (const plan::Share& share : decision.shares) {
      Station& station = *station_of(share);
      if (!capturing) follow_default_streams({places.a, places.b, places.c}, alone ? station : cpu_station(), home());
      dispatch.add(station, theirs ? std::move(theirs) : own_queue(station.device(), alone), share,
                   [&] { return within(policy, budget(station), reserved); });
    }
    return dispatch;
  };

  // Free memory is worth asking for only once a plan wants some; until then the card counts as empty.
  plan::Decision decision =
      decide(product, places, stations, call.stream ? Offload::always : settings_.offload, policy, reserved, false);
  Dispatch dispatch;
  try {
    dispatch = claim(decision);
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory || decision.cpu_seconds == 0) throw;
    decision = decide(product, places, {}, Offload::never, policy, reserved, false);
    dispatch = claim(decision);
  }
  Job job{product, places};
  Report report = dispatch.run(job, !call.stream, policy.paced ? call.progress : nullptr);
  if (report.gpus == 0) report.reason = why_on_cpu();
  return report;
}

}  // namespace anygemm::engine
