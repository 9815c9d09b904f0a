// One collective operation, from the ranks' agreement to the last tile.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "anygemm/mpi.hpp"
#include "core/product.hpp"
#include "mpi/exchange.hpp"
#include "mpi/team.hpp"

namespace anygemm::mpi {

struct Task {
  std::vector<AnyDistributed> operands;  ///< A, for a product B, and C.
  Scalar alpha = 1;
  Scalar beta = 0;
  /// Throws `Error` for types that do not fit.
  std::function<void()> check_types;
  /// `result = alpha (...) + beta result` for tiles of the operands, beside buffers of `reserved` bytes on the device.
  std::function<void(std::span<const Matrix> tiles, Scalar beta, Index reserved)> work;
  bool only_plans = false;
};

class Operation {
 public:
  /// Collective: the ranks check their arguments and settle on one plan.
  Operation(const Context& context, Task task);

  [[nodiscard]] Sharing sharing() const;
  /// Collective.
  void run();

 private:
  /// What the ranks must know of each other. Each is the least of all.
  struct Facts {
    Index budget = 0;
    Index without_gpu = 0;  ///< 1 for a rank that has none.
    Index all_at_home = 0;  ///< 1 if all of its operands lie on its context's first GPU.
    Index digest = 0;       ///< Of the arguments that must be the same.
    Index inverse_digest = 0;
  };

  struct Travel {
    std::vector<Exchange*> exchanges;
    std::vector<Message> messages;
  };

  void check_arguments() const;
  Facts survey();
  [[nodiscard]] bool reads_inputs() const;
  [[nodiscard]] bool moves_anything() const;
  [[nodiscard]] bool takes_nccl() const;
  void start_nccl();
  /// Collective. Plans again with less while any rank lacks the memory.
  void claim_buffers();
  void claim_own_buffers();
  void run_steps(Mishap& mishap);
  /// Whether operand `index` has another tile than at the step before. Past the last step it has.
  [[nodiscard]] bool changes_at(std::size_t index, Index step) const;
  /// Of the inputs of the next step, whose `slots` it advances, and of a result that the step before has completed.
  Travel begin_travel(Index step, std::span<Index> slots, Mishap& mishap);
  /// None if this rank has no work at `step`.
  [[nodiscard]] std::vector<Matrix> tiles_at(Index step, std::span<const Index> slots) const;
  /// Operand `index` at a step, as it enters the operation.
  [[nodiscard]] Matrix tile_of(std::size_t index, Index step, Index slot) const;
  void scale_result() const;

  const Context& context_;
  Task task_;
  Team& team_;
  std::vector<engine::Station*> sites_;  ///< Where each operand's buffers lie.
  Facts facts_;
  plan::Teamwork teamwork_;
  std::optional<plan::Distribution> plan_;            ///< Empty if C is at most scaled.
  std::vector<std::unique_ptr<Exchange>> exchanges_;  ///< Null for an operand that stays put.
  std::unique_ptr<Carrier> own_carrier_;
  Index reserved_ = 0;
};

}  // namespace anygemm::mpi
