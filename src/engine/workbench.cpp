#include "engine/workbench.hpp"

#include <utility>

#include "core/storage.hpp"
#include "cpu/blas.hpp"
#include "engine/dispatch.hpp"
#include "engine/registry.hpp"

namespace anygemm::engine {
namespace {

Station& station_for(const Engine& engine, const plan::Places& places, const plan::Work& work,
                     const CallOptions& call) {
  Station& home = engine.home();
  if (call.stream || engine.gpus().empty()) return home;
  for (const Location place : {places.c, places.a, places.b}) {
    if (Station* owner = engine.owner_of(place)) return *owner;
  }
  const bool stays = places.on_host() && engine.cpu_competes() &&
                     !plan::gains_on_gpu(work, places.any_pageable(), cpu_station().rates(), home.rates());
  return stays ? cpu_station() : home;
}

}  // namespace

Workbench::Workbench(const Engine& engine, const plan::Places& places, const plan::Work& work, const CallOptions& call)
    : engine_(engine),
      station_(station_for(engine, places, work, call)),
      call_{call.stream},
      queue_(station_.device().open_queue(call.stream)) {
  if (!queue_->capturing()) follow_default_streams({places.a, places.b, places.c}, station_, engine.home());
}

Workbench::~Workbench() {
  if (queue_busy_ && !queue_->capturing()) drain(*queue_);
}

plan::Cutter Workbench::cutter(Index order) const {
  const Settings& settings = engine_.settings();
  const bool capturing = queue_->capturing();
  const plan::Policy policy{engine_.nominal_budget(station_) / 2, capturing ? Route::vendor : settings.route,
                            settings.int8};
  return {station_.rates(), policy, order, settings.verify && !capturing};
}

bool Workbench::reaches(const Placed& x) const {
  if (x.matrix.data == nullptr) return true;
  return plan::source_of(x.matrix, x.location, station_.worker()) == plan::Source::in_place &&
         (!station_.worker().is_cpu || cpu::blas_accepts(as_stored(x.matrix)));
}

Placed Workbench::in_workspace(const Matrix& like, Index offset) const {
  return {dense_like(like, workspace_ + offset), station_.location()};
}

void Workbench::claim(const std::function<Index(Index)>& bytes_within) {
  if (bytes_within(engine_.nominal_budget(station_) / 2) == 0) return;
  if (queue_->capturing())
    throw Error(Status::invalid_argument, "this call needs workspace, which graph capture forbids");
  Turn& turn = turn_.emplace(station_, *queue_);
  if (!station_.worker().is_cpu) nested_.emplace();  // The turn covers the products as well.
  for (Index room = engine_.budget(station_) / 2; workspace_ == nullptr; room = workspace_bytes_ / 2) {
    workspace_bytes_ = bytes_within(room);
    if (workspace_bytes_ == 0) break;
    workspace_ = turn.acquire(workspace_bytes_);
  }
}

Queue& Workbench::queue() {
  queue_busy_ = touched_ = true;
  return *queue_;
}

void Workbench::finish_queue() {
  if (queue_busy_) queue_->finish();
  queue_busy_ = false;
}

void Workbench::gemm(const Product& product) {
  if (!call_.stream) finish_queue();  // The product then has a queue of its own.
  merge(report_, engine_.gemm(product, call_, workspace_bytes_));
  queue_busy_ = call_.stream.has_value();
  touched_ = true;
}

Ticket Workbench::send(const Transfer& transfer, Ticket behind) {
  finish_queue();
  if (!convoy_) convoy_.emplace();
  report_.staged_bytes += transfer.bytes();
  return convoy_->send(transfer, nullptr, std::move(behind));
}

Ticket Workbench::send(const Placed& to, const Placed& from, Ticket behind) {
  return send(Transfer(to, from, station_), std::move(behind));
}

Ticket Workbench::send(const Placed& to, const Placed& from, const AnyTriangle& shape) {
  return send(Transfer(to, from, station_, shape), nullptr);
}

Report Workbench::run(const std::function<void()>& steps) {
  try {
    steps();
    if (convoy_) convoy_->wait_for_all();
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory || !touched_) throw;
    throw Error(Status::device_failure, error.what());  // Running out of memory promises an untouched result.
  }
  if (turn_) {
    turn_->end(!call_.stream);
  } else if (!call_.stream) {
    finish_queue();
  }
  queue_busy_ = false;

  const bool on_cpu = station_.worker().is_cpu;
  const char* reason = on_cpu ? engine_.why_on_cpu() : "no part is expected to gain from the residue route";
  merge(report_, {.gpus = on_cpu ? 0 : 1, .reason = reason});
  report_.workspace_bytes += workspace_bytes_;
  return report_;
}

}  // namespace anygemm::engine
