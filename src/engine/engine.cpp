#include "engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "anygemm/error.hpp"
#include "core/storage.hpp"
#include "engine/blocks.hpp"
#include "engine/registry.hpp"
#include "plan/selector.hpp"

namespace anygemm::engine {
namespace {

bool is_aligned(const Matrix& x, Index bytes) { return reinterpret_cast<std::uintptr_t>(x.data) % bytes == 0; }

/// Decides how each operand reaches a device's GEMM, by where it lies and in what form.
class Classifier {
 public:
  explicit Classifier(const DeviceInfo& device) : on_cpu_(device.is_cpu()), index_(device.index) {}

  plan::Problem classify(const Product& product) {
    plan::Problem problem{.input = product.a.type, .size = product.size(), .reads_c = product.beta != 0.0};
    problem.c.staged = must_stage(product.c);
    if (problem.size.k > 0) {
      problem.a = input_feed(product.a, product.a.row_major);
      problem.b = input_feed(product.b, !product.b.row_major);
    }
    return problem;
  }

  /// For the CPU: a GPU that holds an operand, or -1.
  [[nodiscard]] int holder() const { return holder_; }
  /// Whether the device can reach every operand without the host.
  [[nodiscard]] bool all_resident() const { return all_resident_; }

 private:
  bool must_stage(const Matrix& x) {
    const Location at = locate(x.data);
    if (on_cpu_) {
      const bool on_gpu = at.memory == Memory::device || at.memory == Memory::managed;
      if (on_gpu) holder_ = at.device;
      return on_gpu;
    }
    const bool resident = at.memory == Memory::device && at.device == index_;
    all_resident_ = all_resident_ && resident;
    return !resident || !is_aligned(x, size_of(x.type));
  }

  plan::Feed input_feed(const Matrix& x, bool runs_along_k) {
    plan::Feed feed{.staged = must_stage(x), .shared = x.batch == 1};
    if (on_cpu_) return feed;
    feed.packed = x.conjugated && !x.row_major;
    if (x.type == Type::i8) {
      feed.packed = feed.staged || !runs_along_k || !is_aligned(x, kInt8Alignment) ||
                    (x.ld | x.batch_stride | run_length(x)) % kInt8Alignment != 0;
    }
    return feed;
  }

  bool on_cpu_;
  int index_;
  int holder_ = -1;
  bool all_resident_ = true;
};

/// After a failure, queued copies must not touch the caller's memory once the call has returned.
class DrainOnFailure {
 public:
  explicit DrainOnFailure(Queue& queue) : queue_(queue) {}
  DrainOnFailure(const DrainOnFailure&) = delete;
  DrainOnFailure& operator=(const DrainOnFailure&) = delete;
  ~DrainOnFailure() {
    if (std::uncaught_exceptions() == exceptions_ || queue_.capturing()) return;
    try {
      queue_.finish();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
  }

 private:
  Queue& queue_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

Engine::Engine(const Options& options) : settings_(resolve_settings(options)) {
  if (plan::wanted_by(settings_.devices) != plan::Wanted::cpu) {
    const Inventory all = list_devices();
    const DeviceInfo chosen = plan::select_devices(settings_.devices, all.devices, all.notes).front();
    if (!chosen.is_cpu()) {
      gpu_ = &gpu_station(chosen.index);
      ranks_on_device_ = ceil_div(settings_.ranks_on_node, std::ssize(all.devices) - 1);
    }
  }
}

Station& Engine::station() const {
  if (gpu_ == nullptr) return cpu_station();
  if (!gpus_lost_to_fork()) return *gpu_;
  if (plan::wanted_by(settings_.devices) == plan::Wanted::best) return cpu_station();
  throw Error(Status::no_device, std::string(kForkNote));
}

Device& Engine::device() const { return station().device(); }

Index Engine::budget() const {
  return settings_.memory ? *settings_.memory : device().available_bytes() / 4 / ranks_on_device_;
}

Report Engine::gemm(const Product& product, const CallOptions& call) const {
  if (is_empty(product.c) || (product.a.cols == 0 && product.beta == 1.0)) return {};
  Station& station = this->station();
  Classifier classifier(station.device().info());
  const plan::Problem problem = classifier.classify(product);

  const std::unique_ptr<Queue> queue = station.device().open_queue(call.stream);
  const bool wait = !call.stream || !classifier.all_resident();
  const std::function<void(double)> no_progress;
  const auto& progress = queue->capturing() ? no_progress : call.progress;
  // The residue route reads its verdicts on the host, which a graph cannot do.
  plan::Policy policy{settings_.memory.value_or(station.device().info().memory_bytes),
                      queue->capturing() ? Route::vendor : settings_.route, settings_.int8, bool{progress}};
  plan::Plan plan = plan::make_plan(problem, station.rates(), policy);

  if (plan.workspace.bytes == 0) {
    const DrainOnFailure drain(*queue);
    const Report report = run_blocks(product, plan, {*queue, *queue, station.rates(), nullptr}, progress);
    if (wait) queue->finish();
    return report;
  }
  if (queue->capturing()) {
    throw Error(Status::invalid_argument,
                "during graph capture all operands must be in device memory, in a form that the vendor's GEMM takes");
  }

  Turn turn(station, *queue);
  char* workspace = nullptr;
  // Only now is free memory worth asking for. Others may take it first, so a refusal halves the claim.
  for (policy.budget = budget();; policy.budget = plan.workspace.bytes / 2) {
    if (plan.workspace.bytes > policy.budget) plan = plan::make_plan(problem, station.rates(), policy);
    if (plan.workspace.bytes == 0 || (workspace = turn.acquire(plan.workspace.bytes)) != nullptr) break;
  }
  const auto mover = classifier.holder() >= 0 ? gpu_station(classifier.holder()).device().open_queue({}) : nullptr;
  const DrainOnFailure drain(mover ? *mover : *queue);
  const Report report =
      run_blocks(product, plan, {*queue, mover ? *mover : *queue, station.rates(), workspace}, progress);
  turn.end(wait);
  return report;
}

}  // namespace anygemm::engine
