#include "engine/pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/storage.hpp"
#include "cpu/idle_cores.hpp"
#include "engine/convoy.hpp"
#include "engine/courier.hpp"
#include "engine/registry.hpp"
#include "engine/residue_route.hpp"
#include "plan/timeline.hpp"

namespace anygemm::engine {
namespace {

/// Enough loads under way to keep the copying threads busy; more would only lengthen their queue.
constexpr Index kMostLoadsAhead = 8;

/// Who copies changes no bit of the result, so it may depend on the moment.
bool wants_threads(const plan::Share& share) {
  const plan::Plan& plan = share.plan;
  return !plan::stages_on_own_queue(plan.problem, plan.schedule, share.rates) ||
         (plan::gains_from_idle_cores(plan.problem, plan.schedule) &&
          cpu::half_are_idle(cpu_station().device().info().processors));
}

struct Slot {
  Ticket transfer;                        ///< The latest into or out of it.
  std::unique_ptr<Event> generated;       ///< Or the device callback that filled it.
  std::shared_ptr<const Event> last_use;  ///< Of the block that it held before.
};

/// One operand on its way through its buffers.
struct Lane {
  Matrix Product::* operand;
  const plan::Feed& feed;
  const plan::Flow& flow;
  const plan::Buffers& buffers;
  Location home;
  const Generator* generator = nullptr;
  std::vector<Slot> slots = std::vector<Slot>(flow.slots);
  Index next_load = 0;
  Index packed_load = -1;

  Slot& slot_of(Index load) { return slots[load % flow.slots]; }

  /// Whether, before `step`, every use of the next load's slot has been queued.
  [[nodiscard]] bool can_load(Index step) const {
    if (flow.slots == 0 || next_load == flow.loads) return false;
    if (next_load >= flow.slots && flow.last_use(next_load - flow.slots) >= step) return false;
    return next_load < kMostLoadsAhead || flow.first_use(next_load - kMostLoadsAhead) < step;
  }
};

class Pipeline {
 public:
  Pipeline(Job& job, const plan::Share& share, Resources& resources)
      : job_(job),
        share_(share),
        plan_(share.plan),
        resources_(resources),
        queue_(resources.queue),
        a_{&Product::a, plan_.problem.a, plan_.schedule.a, plan_.workspace.a, job.places.a, job.product.a_generator},
        b_{&Product::b, plan_.problem.b, plan_.schedule.b, plan_.workspace.b, job.places.b, job.product.b_generator},
        c_{&Product::c, plan_.problem.c, plan_.schedule.c, plan_.workspace.c, job.places.c},
        report_{.workspace_bytes = plan_.workspace.bytes} {
    const plan::Problem& problem = plan_.problem;
    if (!problem.stages()) return;
    courier_.emplace(resources.station.device(), queue_);
    if (wants_threads(share)) convoy_.emplace();
    // The host and other queues know nothing of the workspace's allocation or of the work on the caller's stream.
    if (convoy_ || problem.host_reads()) queue_.finish();
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    if (filler_) drain(*filler_);
  }

  void run_step(Index step) {
    start_loads(step);
    const Product at_home = product_at(step);
    Product block = at_home;
    if (plan_.problem.size.k > 0) {
      // Both inputs are packed with k down their columns.
      std::vector<Addition> packings;
      block.a = packed(a_, step, arrived(a_, step, block.a).t(), packings).t();
      block.b = packed(b_, step, arrived(b_, step, block.b), packings);
      if (!packings.empty()) queue_.repack(packings);
    }
    block.c = arrived(c_, step, block.c);
    compute(block);

    std::shared_ptr<const Event> done;
    for (Lane* lane : {&a_, &b_, &c_}) {
      const Index load = lane->flow.load_at(step);
      if (!lane->feed.staged() || lane->flow.last_use(load) != step) continue;
      if (!done && convoy_) done = queue_.record();
      if (lane == &c_) {
        c_.slot_of(load).transfer =
            send({{at_home.c, c_.home}, in_workspace(block.c), resources_.station}, done, nullptr);
      } else {
        lane->slot_of(load).last_use = done;
      }
    }
  }

  Report finish() {
    if (convoy_) convoy_->wait_for_all();
    if (courier_) resources_.drained = courier_->deliver();
    return report_;
  }

 private:
  [[nodiscard]] plan::Block block_at(Index step) const {
    plan::Block block = plan_.schedule.at(step);
    for (const auto side : {&Extent::m, &Extent::n, &Extent::batch}) block.origin.*side += share_.origin.*side;
    return block;
  }

  [[nodiscard]] Product product_at(Index step) const {
    const auto [origin, size] = block_at(step);
    return job_.product.block(origin, size);
  }

  [[nodiscard]] Placed in_workspace(const Matrix& x) const { return {x, resources_.station.location()}; }

  [[nodiscard]] Matrix in_slot(const Lane& lane, Index load, const Matrix& block) const {
    return dense_like(
        block, resources_.workspace + lane.buffers.first_slot + load % lane.flow.slots * lane.buffers.slot_bytes);
  }

  Ticket send(const Transfer& transfer, std::shared_ptr<const Event> after, Ticket behind) {
    report_.staged_bytes += transfer.bytes();
    // A single block has nothing to overlap with, so the copies that need no threads get no waits between them.
    if (!convoy_ || (plan_.schedule.steps() == 1 && transfer.is_direct())) {
      courier_->send(transfer);
      return nullptr;
    }
    return convoy_->send(transfer, std::move(after), std::move(behind));
  }

  /// In the order in which they are needed.
  void start_loads(Index step) {
    while (true) {
      Lane* first = nullptr;
      for (Lane* lane : {&a_, &b_, &c_}) {
        if (!lane->can_load(step) || (lane == &c_ && !plan_.problem.reads_c)) continue;
        if (first == nullptr || lane->flow.first_use(lane->next_load) < first->flow.first_use(first->next_load))
          first = lane;
      }
      if (first == nullptr) return;
      start_load(*first, first->next_load++);
    }
  }

  void start_load(Lane& lane, Index load) {
    const Index step = lane.flow.first_use(load);
    const Matrix source = product_at(step).*lane.operand;
    const Matrix target = in_slot(lane, load, source);
    Slot& slot = lane.slot_of(load);

    const Extent origin = block_at(step).origin;
    Generation generation{lane.generator, &job_.callbacks, &lane == &a_ ? origin.m : origin.k,
                          &lane == &a_ ? origin.k : origin.n};
    if (source.row_major) std::swap(generation.row, generation.col);
    if (lane.feed.source != plan::Source::device_callback) {
      const Transfer transfer(in_workspace(target), {source, lane.home}, resources_.station, generation);
      slot.transfer = send(transfer, std::move(slot.last_use), &lane == &c_ ? slot.transfer : nullptr);
      return;
    }
    Device& device = resources_.station.device();
    if (!filler_) filler_ = device.open_side_queue();
    if (slot.last_use) filler_->wait(*slot.last_use);
    filler_->lend_stream([&](void* stream) {
      job_.callbacks.fill(*lane.generator,
                          {as_stored(target), generation.row, generation.col, stream, device.info().index}, true);
    });
    slot.generated = filler_->record();
  }

  /// The block on the device, ready for work that is queued from now on.
  Matrix arrived(Lane& lane, Index step, const Matrix& block) {
    if (!lane.feed.staged()) return block;
    const Index load = lane.flow.load_at(step);
    Slot& slot = lane.slot_of(load);
    if (slot.transfer) convoy_->wait(std::exchange(slot.transfer, nullptr), queue_);
    if (slot.generated) queue_.wait(*std::exchange(slot.generated, nullptr));
    return in_slot(lane, load, block);
  }

  /// Where `x` will be once `packings` are made.
  Matrix packed(Lane& lane, Index step, const Matrix& x, std::vector<Addition>& packings) {
    if (!plan_.packs(lane.feed)) return x;
    const Index depth = x.type == Type::i8 ? round_up(x.rows, kInt8Alignment) : x.rows;
    const Matrix result = dense_like({nullptr, x.type, depth, x.cols, 0, false, false, x.batch},
                                     resources_.workspace + lane.buffers.packed);
    if (const Index load = lane.flow.load_at(step); std::exchange(lane.packed_load, load) != load) {
      packings.push_back({x, result});
    }
    return result;
  }

  void compute(const Product& block) {
    Extent member = block.size();
    if (member.k == 0) return queue_.add(0, {}, block.beta, block.c);
    if (plan_.route == Route::vendor) return queue_.quick_gemm(block);
    if (plan_.route == Route::skinny) {
      report_.route = Route::skinny;
      return queue_.skinny_gemm(block, plan_.tiling, resources_.workspace + plan_.workspace.residue);
    }
    member.batch = 1;
    for (Index p = 0; p < block.c.batch; ++p) {
      run_residue_route(resources_, block.block({0, 0, 0, p}, member), share_, report_);
    }
  }

  Job& job_;
  const plan::Share& share_;
  const plan::Plan& plan_;
  Resources& resources_;
  Queue& queue_;
  Lane a_;
  Lane b_;
  Lane c_;
  Report report_;
  std::unique_ptr<Queue> filler_;
  std::optional<Courier> courier_;  ///< If the plan stages.
  std::optional<Convoy> convoy_;
};

}  // namespace

Report run_share(Job& job, const plan::Share& share, Resources& resources,
                 const std::function<void(double)>& progress) {
  Pipeline pipeline(job, share, resources);
  const Index steps = share.plan.schedule.steps();
  for (Index step = 0; step < steps && !job.abandoned; ++step) {
    if (progress && step > 0) {
      resources.queue.finish();
      const Nested nested;
      progress(static_cast<double>(step) / static_cast<double>(steps));
    }
    pipeline.run_step(step);
  }
  return pipeline.finish();
}

}  // namespace anygemm::engine
