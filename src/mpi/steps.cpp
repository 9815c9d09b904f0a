// The steps of an operation: while a rank works on one tile, the next one's inputs come and the last one's result goes.
#include <algorithm>
#include <future>
#include <tuple>
#include <utility>

#include "core/storage.hpp"
#include "engine/engine.hpp"
#include "engine/registry.hpp"
#include "mpi/operation.hpp"

namespace anygemm::mpi {

Matrix Operation::tile_of(std::size_t index, Index step, Index slot) const {
  const plan::Triple<Index> position = plan_->at(step);
  const Matrix& local = task_.operands[index].local;
  Matrix tile;
  if (exchanges_[index]) {
    tile = exchanges_[index]->tile(position, slot);
  } else {
    const plan::Triple<Index> size = plan_->size_at(position, team_.rank());
    const auto [down, across] = teamwork_.operands[index].dimensions;
    tile = as_stored(local).block(position[down] * plan_->tile[down], position[across] * plan_->tile[across],
                                  size[down], size[across]);
  }
  tile.conjugated = local.conjugated;
  return local.row_major ? tile.t() : tile;
}

void Operation::scale_result() const {
  const Matrix& c = task_.operands.back().local;
  if (task_.beta != 1.0) add(context_, 0, c, task_.beta, c);
}

bool Operation::changes_at(std::size_t index, Index step) const {
  if (step == 0 || step == plan_->steps()) return true;
  const auto [down, across] = teamwork_.operands[index].dimensions;
  const plan::Triple<Index> before = plan_->at(step - 1);
  const plan::Triple<Index> now = plan_->at(step);
  return std::tie(before[down], before[across]) != std::tie(now[down], now[across]);
}

Operation::Travel Operation::begin_travel(Index step, std::span<Index> slots, Mishap& mishap) {
  const std::size_t result = exchanges_.size() - 1;
  Travel travel;
  const auto begin = [&](std::size_t index, Index of_step, Index slot) {
    travel.exchanges.emplace_back(exchanges_[index].get())->begin(plan_->at(of_step), slot, travel.messages, mishap);
  };
  for (std::size_t i = 0; i < result && step + 1 < plan_->steps(); ++i) {
    if (exchanges_[i] && changes_at(i, step + 1)) begin(i, step + 1, ++slots[i]);
  }
  if (exchanges_[result] && step > 0 && changes_at(result, step)) begin(result, step - 1, slots[result] - 1);
  return travel;
}

std::vector<Matrix> Operation::tiles_at(Index step, std::span<const Index> slots) const {
  std::vector<Matrix> tiles;
  if (step < 0 || step == plan_->steps() || std::ranges::min(plan_->size_at(plan_->at(step), team_.rank())) == 0)
    return tiles;
  for (std::size_t i = 0; i < slots.size(); ++i) tiles.push_back(tile_of(i, step, slots[i]));
  return tiles;
}

void Operation::run_steps(Mishap& mishap) {
  const std::size_t result = exchanges_.size() - 1;
  Carrier* const carrier = takes_nccl() ? team_.nccl->get() : own_carrier_.get();
  // MPI moves nothing unless it is called, so a GPU is fed by another thread. A CPU has better use for its cores.
  const bool beside = plan_->steps() > 1 && moves_anything() && !context_.device().is_cpu();
  const std::launch policy = beside ? std::launch::async : std::launch::deferred;
  const Scalar first_beta = exchanges_[result] ? 0 : task_.beta;

  Scalar beta;
  std::vector<Index> slots(exchanges_.size(), -1);
  // The first turn only fetches, and the last only delivers.
  for (Index step = -1; step <= plan_->steps(); ++step) {
    if (step >= 0 && changes_at(result, step)) {
      ++slots[result];
      beta = first_beta;
    }
    const std::vector<Matrix> tiles = tiles_at(step, slots);
    const Travel travel = begin_travel(step, slots, mishap);

    std::future<void> work;
    if (!tiles.empty()) {
      mishap.attempt(
          [&] { work = std::async(policy, task_.work, std::span(tiles), std::exchange(beta, 1), reserved_); });
    }
    const auto await_work = [&] {
      if (work.valid()) mishap.attempt([&] { work.get(); });
    };
    if (!travel.messages.empty()) carrier->start(travel.messages, mishap);
    if (!beside) await_work();
    if (!travel.messages.empty()) carrier->finish(mishap);
    for (Exchange* exchange : travel.exchanges) exchange->end(mishap);
    await_work();
  }
}

void Operation::run() {
  Mishap mishap;
  if (moves_anything()) {
    claim_buffers();
    mishap.attempt([&] {
      for (const AnyDistributed& x : task_.operands) {
        if (!is_empty(x.local))
          engine::follow_default_streams({engine::locate(x.local)}, engine::cpu_station(), context_.engine().home());
      }
    });
  }
  exchanges_.resize(task_.operands.size());
  if (!plan_ || exchanges_.back()) mishap.attempt([&] { scale_result(); });
  if (plan_) run_steps(mishap);
  exchanges_.clear();
  try {
    team_.agree(mishap.failure());
  } catch (const Error& error) {
    // Other ranks have written their parts by now, which only this status admits.
    throw Error(error.status() == Status::wrong_result ? error.status() : Status::device_failure, error.what());
  }
}

}  // namespace anygemm::mpi
