// The ranks' agreement. steps.cpp has the work that follows.
#include "mpi/operation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <set>
#include <utility>

#include "core/checks.hpp"
#include "core/digest.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"
#include "engine/engine.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"

namespace anygemm::mpi {
namespace {

constexpr Index kLeastBytesToRetry = Index{1} << 20;

char name_of(const Task& task, std::size_t index) { return index + 1 == task.operands.size() ? 'C' : "AB"[index]; }

Index digest_of(const Task& task) {
  Digest digest;
  for (const Scalar x : {task.alpha, task.beta}) {
    digest.add(std::bit_cast<Index>(x.real() + 0.0), std::bit_cast<Index>(x.imag() + 0.0));
  }
  for (const AnyDistributed& x : task.operands) {
    digest.add(x.local.type, x.local.row_major, x.local.conjugated);
    for (const Axis& axis : {x.rows, x.cols}) {
      digest.add(axis.length, axis.block, axis.first_block, axis.source, axis.parts, axis.rank_stride, axis.replicated);
    }
  }
  return static_cast<Index>(digest.value());
}

void check_shapes(const std::vector<AnyDistributed>& operands) {
  const AnyDistributed& a = operands.front();
  const AnyDistributed& c = operands.back();
  const AnyDistributed& last_input = operands[operands.size() - 2];
  if (operands.size() == 3 && a.cols.length != last_input.rows.length) {
    reject("A has {} columns but B has {} rows", a.cols.length, last_input.rows.length);
  }
  if (c.rows.length != a.rows.length || c.cols.length != last_input.cols.length) {
    reject("C is {} x {}, but must be {} x {}", c.rows.length, c.cols.length, a.rows.length, last_input.cols.length);
  }
}

}  // namespace

Operation::Operation(const Context& context, Task task)
    : context_(context), task_(std::move(task)), team_(task_.operands.back().grid.team()) {
  const std::exception_ptr failure = failure_of([&] {
    check_arguments();
    facts_ = survey();
  });
  auto shared = std::bit_cast<std::array<Index, sizeof(Facts) / sizeof(Index)>>(facts_);
  team_.agree(failure, shared);
  facts_ = std::bit_cast<Facts>(shared);
  if (facts_.digest != ~facts_.inverse_digest) reject("the ranks differ in alpha, beta, a type, an op or a layout");
  if (!reads_inputs()) return;

  teamwork_ = {{}, team_.ranks(), facts_.without_gpu == 0, facts_.budget};
  const bool multiplies = task_.operands.size() == 3;
  for (std::size_t i = 0; i < task_.operands.size(); ++i) {
    const AnyDistributed& x = task_.operands[i];
    teamwork_.operands.push_back(plan::spread_of(x.local.type, x.rows, x.cols,
                                                 multiplies && i == 1 ? plan::kK : plan::kM,
                                                 multiplies && i == 0 ? plan::kK : plan::kN, x.local.row_major));
  }
  plan_ = plan::distribute(teamwork_);
  if (moves_anything()) start_nccl();
}

bool Operation::reads_inputs() const {
  const auto is_empty = [](const AnyDistributed& x) { return x.rows.length == 0 || x.cols.length == 0; };
  return task_.alpha != 0.0 && std::ranges::none_of(task_.operands, is_empty);
}

bool Operation::moves_anything() const { return plan_ && plan_->buffer_bytes() > 0; }

void Operation::check_arguments() const {
  for (std::size_t i = 0; i < task_.operands.size(); ++i) {
    const AnyDistributed& x = task_.operands[i];
    const char name = name_of(task_, i);
    if (!x.flaw.empty()) reject("{}: {}", name, x.flaw);
    if (!team_.has_the_ranks_of(x.grid.team())) reject("the grids of {} and C have different ranks", name);
    check_matrix(x.local, name);
    const Index rows = x.rows.count(x.rows.part_of(team_.rank()));
    const Index cols = x.cols.count(x.cols.part_of(team_.rank()));
    if (x.local.rows != rows || x.local.cols != cols || x.local.batch != 1) {
      reject("the local part of {} is {}, but must be {} x {}", name, describe(x.local), rows, cols);
    }
  }
  check_shapes(task_.operands);
  task_.check_types();
  if (task_.only_plans) return;
  const Matrix& c = task_.operands.back().local;
  if (!is_empty(c)) check_output_memory(c);
  for (std::size_t i = 0; reads_inputs() && i + 1 < task_.operands.size(); ++i) {
    const Matrix& x = task_.operands[i].local;
    if (is_empty(x)) continue;
    if (x.data == nullptr) reject("{} is a null pointer", name_of(task_, i));
    if (!is_empty(c)) check_input_memory(x, name_of(task_, i), c);
  }
}

Operation::Facts Operation::survey() {
  const engine::Engine& engine = context_.engine();
  engine::Station& home = engine.home();
  engine::Station& host = engine::cpu_station();
  for (std::size_t i = 0; i < task_.operands.size(); ++i) {
    Matrix& x = task_.operands[i].local;
    const bool is_used = reads_inputs() || i + 1 == task_.operands.size();
    if (!is_used || is_empty(x) || x.data == nullptr) {
      sites_.push_back(task_.only_plans && !is_empty(x) ? &home : nullptr);
      continue;
    }
    engine::redirect_to_copy(x, name_of(task_, i));
    const Location place = engine::locate(x);
    const bool on_gpu = place.memory == Memory::device;
    if (on_gpu && !has_aligned_numbers(x)) {
      reject("{} lies on a GPU, and is not aligned to its numbers", name_of(task_, i));
    }
    sites_.push_back(on_gpu ? &engine::gpu_station(place.device) : &host);
  }
  // The tiles of an operand of which this rank has nothing lie with its other operands.
  const auto known = std::ranges::find_if(sites_, std::identity{});
  std::ranges::replace(sites_, nullptr, known == sites_.end() ? &home : +*known);

  // The ranks of a node share its host memory.
  const bool has_gpu = &home != &host;
  Index budget = engine.budget(host) / (engine.settings().memory ? 1 : engine.settings().ranks_on_node);
  for (engine::Station* site : std::set(sites_.begin(), sites_.end())) {
    if (site != &host && team_.ranks() > 1) budget = std::min(budget, engine.budget(*site));
  }
  const bool all_at_home = has_gpu && std::ranges::count(sites_, &home) == std::ssize(sites_) &&
                           (team_.nccl_device == nullptr || team_.nccl_device == &home.device());
  const Index digest = digest_of(task_);
  return {plan::budget_for_buffers(budget), has_gpu ? 0 : 1, all_at_home ? 1 : 0, digest, ~digest};
}

void Operation::start_nccl() {
  if (team_.nccl || facts_.all_at_home == 0 || team_.transport == Transport::mpi) return;
  const bool asked_for = team_.transport == Transport::nccl;
  try {
    team_.nccl = nccl_carrier(team_, context_.engine().device(), asked_for);
    team_.nccl_device = &context_.engine().device();
  } catch (const Error&) {
    if (asked_for) throw;
    team_.nccl = nullptr;
  }
}

bool Operation::takes_nccl() const { return facts_.all_at_home == 1 && team_.nccl && *team_.nccl != nullptr; }

Sharing Operation::sharing() const {
  if (!plan_) return {.scheme = "C is at most scaled"};
  const char* transport = takes_nccl() ? "NCCL" : "MPI";
  return {plan_->scheme, moves_anything() ? transport : "none", plan_->steps(), plan_->buffer_bytes(),
          plan_->exchanged[team_.rank()]};
}

void Operation::claim_own_buffers() {
  const int threads =
      std::max(engine::cpu_station().device().info().processors / context_.engine().settings().ranks_on_node, 1);
  Index on_host = 0;
  Index staged = 0;
  engine::Station* gpu = nullptr;
  reserved_ = 0;
  for (std::size_t i = 0; i < sites_.size(); ++i) {
    const plan::Passage& passage = plan_->passages[i];
    exchanges_.push_back(passage.moves
                             ? std::make_unique<Exchange>(teamwork_, *plan_, i, as_stored(task_.operands[i].local),
                                                          *sites_[i], team_.rank(), threads)
                             : nullptr);
    (sites_[i]->worker().is_cpu ? on_host : reserved_) += passage.bytes();
    if (!passage.moves || sites_[i]->worker().is_cpu || takes_nccl() || mpi_reaches(sites_[i]->device())) continue;
    staged += passage.user_bytes + passage.holder_bytes;
    gpu = sites_[i];
  }
  char* free = team_.buffers.at_least(on_host, engine::cpu_station().device(), Memory::pageable);
  for (std::size_t i = 0; i < sites_.size(); ++i) {
    if (exchanges_[i]) exchanges_[i]->claim(free, !takes_nccl() && mpi_reaches(sites_[i]->device()));
  }
  if (takes_nccl()) return;
  own_carrier_ =
      mpi_carrier(team_, gpu == nullptr ? nullptr : team_.staging.at_least(staged, gpu->device(), Memory::pinned));
}

void Operation::claim_buffers() {
  while (true) {
    try {
      return team_.agree(failure_of([&] { claim_own_buffers(); }));
    } catch (const Error& error) {
      exchanges_.clear();
      teamwork_.budget = plan_->buffer_bytes() / 2;
      if (error.status() != Status::out_of_memory || teamwork_.budget < kLeastBytesToRetry) throw;
      plan_ = plan::distribute(teamwork_);
    }
  }
}

}  // namespace anygemm::mpi
