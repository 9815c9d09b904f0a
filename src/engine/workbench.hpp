#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "anygemm/error.hpp"
#include "engine/convoy.hpp"
#include "engine/engine.hpp"
#include "plan/offload.hpp"
#include "plan/triangles.hpp"

namespace anygemm::engine {

/// The device, queue and workspace of one level-3 call. It keeps the call's products, copies and kernels in order.
class Workbench {
 public:
  Workbench(const Engine& engine, const plan::Places& places, const plan::Work& work, const CallOptions& call);
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  [[nodiscard]] plan::Cutter cutter(Index order) const;
  /// Whether the device's BLAS can take `x` where it lies.
  [[nodiscard]] bool reaches(const Placed& x) const;
  [[nodiscard]] Placed in_workspace(const Matrix& like, Index offset) const;

  /// Gets the workspace, which leaves half of the budget to the products. `bytes_within(room)` may be asked again with
  /// less room; its last answer holds.
  void claim(const std::function<Index(Index)>& bytes_within);

  /// For work on the results.
  Queue& queue();
  void gemm(const Product& product);

  /// A transfer starts after all work so far, and after the transfer `behind`.
  Ticket send(const Placed& to, const Placed& from, Ticket behind = nullptr);
  Ticket send(const Placed& to, const Placed& from, const AnyTriangle& shape);
  void wait(const Ticket& ticket) { convoy_->wait(ticket); }

  /// Runs the call's `steps` to their end.
  Report run(const std::function<void()>& steps);

 private:
  Ticket send(const Transfer& transfer, Ticket behind);
  void finish_queue();

  const Engine& engine_;
  Station& station_;
  CallOptions call_;
  std::unique_ptr<Queue> queue_;
  std::optional<Turn> turn_;
  std::optional<Nested> nested_;
  std::optional<Convoy> convoy_;
  char* workspace_ = nullptr;
  Index workspace_bytes_ = 0;
  bool queue_busy_ = true;  ///< At first it stands behind the caller's work.
  bool touched_ = false;
  Report report_;
};

}  // namespace anygemm::engine
