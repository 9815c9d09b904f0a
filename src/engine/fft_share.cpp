#include "engine/fft_share.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/storage.hpp"
#include "engine/convoy.hpp"
#include "engine/courier.hpp"
#include "engine/registry.hpp"

namespace anygemm::engine {
namespace {

using plan::FftStaging;

std::atomic<bool> exiting = false;

[[noreturn]] void refuse(Index bytes, Index budget) {
  throw Error(
      Status::out_of_memory,
      fmt::format("one transform needs at least {} of workspace, but there is only {}; ANYGEMM_MEMORY sets the budget",
                  format_bytes(bytes), format_bytes(budget)));
}

/// `to = scale from`, where the two may be one.
void queue_scaled(Queue& queue, double scale, Matrix to, Matrix from) {
  const bool one_run = to.cols == 1 && to.batch == 1;
  if (one_run && scale == 1) return queue.copy({to.data, from.data, bytes_of(to)});
  // As real numbers, which need less alignment and turn no infinity into NaN.
  for (Matrix* x : {&to, &from}) {
    if (!is_complex(x->type)) continue;
    x->type = x->type == Type::c64 ? Type::f32 : Type::f64;
    for (Index* distance : {&x->rows, &x->ld, &x->batch_stride}) *distance *= 2;
  }
  // The kernel works in square tiles, which one long column would leave nearly empty.
  constexpr Index kFold = 1024;
  const Index folds = one_run ? to.rows / kFold : 0;
  const auto folded = [&](const Matrix& x) { return Matrix{x.data, x.type, kFold, folds, kFold}; };
  const auto rest = [&](const Matrix& x) { return x.block(folds * kFold, 0, x.rows - folds * kFold, x.cols); };
  if (folds > 0) queue.add(scale, folded(from), 0, folded(to));
  if (rest(to).rows > 0) queue.add(scale, rest(from), 0, rest(to));
}

void queue_scaled(Queue& queue, double scale, const Lattice& to, void* to_data, const Lattice& from,
                  const void* from_data) {
  for_each_piece(to, to_data, from, from_data,
                 [&](const Matrix& target, const Matrix& source) { queue_scaled(queue, scale, target, source); });
}

class FftPipeline {
 public:
  FftPipeline(const FftRecipe& recipe, const FftArrays& arrays, Resources& resources)
      : recipe_(recipe), chunks_(recipe.chunks()), arrays_(arrays), resources_(resources), slots_(chunks_.slots) {
    if (!chunks_.problem.carries()) return;
    if (chunks_.is_small() && !resources.station.worker().is_cpu) {
      courier_.emplace(resources.station.device(), resources.queue);
    } else {
      convoy_.emplace();
    }
    // The host and other queues know nothing of the workspace's allocation or of the work on the caller's stream.
    if (convoy_ || arrays.input_place.memory != Memory::device) resources.queue.finish();
  }

  void run_step(Index step) {
    // Half of the ring fills while the other half drains.
    while (next_load_ < chunks_.steps() && next_load_ <= step + chunks_.slots / 2) start_load(next_load_++);

    const plan::FftProblem& problem = chunks_.problem;
    Queue& queue = resources_.queue;
    Slot& slot = slot_of(step);
    const Side in = input_at(step);
    const Side out = output_at(step);
    for (const Ticket& ticket : std::exchange(slot.transfers, {})) convoy_->wait(ticket, queue);
    if (problem.input == FftStaging::copied) copy(in, true);
    queue.transform(recipe_.vendor_plan(step), in.near, out.near, resources_.workspace + chunks_.ring_bytes());
    if (arrays_.scale != 1) queue_scaled(queue, arrays_.scale, out.seen, out.near, out.seen, out.near);
    if (problem.output == FftStaging::copied) copy(out, false);
    if (convoy_) slot.last_use = queue.record();
    if (problem.output == FftStaging::carried) carry(out, false, slot);
  }

  Index finish() {
    if (convoy_) convoy_->wait_for_all();
    if (courier_) resources_.drained = courier_->deliver();
    return staged_bytes_;
  }

 private:
  struct Slot {
    std::vector<Ticket> transfers;  ///< The latest into or out of it.
    std::shared_ptr<const Event> last_use;
  };

  /// One chunk's input or output, as the caller has it and as the vendor sees it.
  struct Side {
    Lattice lattice;
    void* home;
    Location place;
    Lattice seen;
    void* near;
  };

  Slot& slot_of(Index step) { return slots_[step % chunks_.slots]; }

  [[nodiscard]] Side side_at(Index step, const Lattice& whole, const void* data, Location place, const Lattice& seen,
                             FftStaging staging, Index offset) const {
    char* home =
        static_cast<char*>(const_cast<void*>(data)) + step * chunks_.members * whole.strides[0] * size_of(whole.type);
    char* near = staging == FftStaging::none
                     ? home
                     : resources_.workspace + step % chunks_.slots * chunks_.slot_bytes() + offset;
    return {whole.with_batch(seen.batch()), home, place, seen, near};
  }
  [[nodiscard]] Side input_at(Index step) const {
    return side_at(step, chunks_.problem.fft.input(), arrays_.input, arrays_.input_place,
                   chunks_.vendor_fft(step).input(), chunks_.problem.input, 0);
  }
  [[nodiscard]] Side output_at(Index step) const {
    return side_at(step, chunks_.problem.fft.output(), arrays_.output, arrays_.output_place,
                   chunks_.vendor_fft(step).output(), chunks_.problem.output, chunks_.output_offset());
  }

  void start_load(Index step) {
    Slot& slot = slot_of(step);
    for (const Ticket& ticket : std::exchange(slot.transfers, {})) convoy_->wait(ticket);
    if (chunks_.problem.input == FftStaging::carried) carry(input_at(step), true, slot);
  }

  /// Calls `move(to, from)` in the order of the workspace, whose pieces are then without gaps.
  template <class Move>
  void for_each_move(const Side& side, bool inward, const Move& move) {
    // A device copies short runs over the bus far slower than the host's threads gather them.
    constexpr Index kLeastDirectRunBytes = 512;
    for_each_piece(side.seen, side.near, side.lattice, side.home, [&](const Matrix& near, const Matrix& home) {
      const bool gathered = side.place.on_host() && home.rows * size_of(home.type) < kLeastDirectRunBytes;
      const Placed ours{near, resources_.station.location()};
      const Placed theirs{home, gathered ? Location{} : side.place};
      inward ? move(ours, theirs) : move(theirs, ours);
    });
    staged_bytes_ += side.seen.bytes();
  }

  void copy(const Side& side, bool inward) {
    for_each_move(side, inward, [&](const Placed& to, const Placed& from) {
      queue_scaled(resources_.queue, 1, to.matrix, from.matrix);
    });
  }

  void carry(const Side& side, bool inward, Slot& slot) {
    for_each_move(side, inward, [&](const Placed& to, const Placed& from) {
      const Transfer transfer(to, from, resources_.station);
      if (courier_) courier_->send(transfer);
      if (convoy_) slot.transfers.push_back(convoy_->send(transfer, slot.last_use));
    });
  }

  const FftRecipe& recipe_;
  const plan::FftChunks& chunks_;
  const FftArrays& arrays_;
  Resources& resources_;
  std::vector<Slot> slots_;
  Index next_load_ = 0;
  Index staged_bytes_ = 0;
  std::optional<Courier> courier_;
  std::optional<Convoy> convoy_;
};

}  // namespace

FftRecipe::FftRecipe(Station& station, plan::FftProblem problem, bool keeps_input, Index budget)
    : on_gpu_(!station.worker().is_cpu) {
  // Only a plan can tell how much workspace it needs, and whether it spares its input.
  Index vendor_bytes = 0;
  for (Index most_members = problem.fft.signal.batch();;) {
    chunks_ = plan::cut_fft(problem, station.worker(), budget - (most_members == 1 ? vendor_bytes : 0), most_members);
    if (chunks_.ring_bytes() > budget) refuse(chunks_.ring_bytes(), budget);
    const Index last = chunks_.steps() - 1;
    full_ = station.device().plan_fft(chunks_.vendor_fft(0));
    last_ = chunks_.members_at(last) == chunks_.members ? nullptr : station.device().plan_fft(chunks_.vendor_fft(last));
    if (keeps_input && !problem.fft.in_place && chunks_.problem.input == FftStaging::none &&
        (full_->spoils_input() || vendor_plan(last).spoils_input())) {
      problem.input = FftStaging::copied;
      continue;
    }
    vendor_bytes = std::max(full_->workspace_bytes(), vendor_plan(last).workspace_bytes());
    workspace_bytes_ = chunks_.ring_bytes() + vendor_bytes;
    if (workspace_bytes_ <= budget) break;
    if (chunks_.members == 1 && chunks_.slots == 1) refuse(workspace_bytes_, budget);
    const double fitting = static_cast<double>(budget) / static_cast<double>(workspace_bytes_);
    most_members = std::max<Index>(std::llround(0.9 * fitting * static_cast<double>(chunks_.members) - 0.5), 1);
  }
  direct_ = chunks_.steps() == 1 && chunks_.ring_bytes() == 0;
  // Registered after the vendor's library has started, so it runs before that shuts down.
  if (on_gpu_) [[maybe_unused]]
    static const int registered = std::atexit([] { exiting = true; });
}

FftRecipe::~FftRecipe() {
  if (!on_gpu_ || !(exiting || gpus_lost_to_fork())) return;
  // NOLINTNEXTLINE(bugprone-unused-return-value): no GPU call may be made now.
  for (std::unique_ptr<VendorFft>* plan : {&full_, &last_}) static_cast<void>(plan->release());
}

Index run_fft_share(const FftRecipe& recipe, const FftArrays& arrays, Resources& resources,
                    const std::function<void(double)>& progress) {
  if (recipe.is_direct() && arrays.scale == 1) {
    resources.queue.transform(recipe.vendor_plan(0), arrays.input, arrays.output, resources.workspace);
    return 0;
  }
  FftPipeline pipeline(recipe, arrays, resources);
  const Index steps = recipe.chunks().steps();
  for (Index step = 0; step < steps; ++step) {
    if (progress && step > 0) {
      const Nested nested;
      progress(static_cast<double>(step) / static_cast<double>(steps));
    }
    pipeline.run_step(step);
  }
  return pipeline.finish();
}

}  // namespace anygemm::engine
