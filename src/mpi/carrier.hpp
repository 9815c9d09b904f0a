// Moving messages between ranks.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "core/device.hpp"

namespace anygemm::mpi {

class Team;

/// Between two ranks, messages arrive in the order in which both list them.
struct Message {
  int peer;
  bool outgoing;
  void* data;
  Index bytes;
  Queue* gpu;  ///< An idle queue of the GPU that has `data`; null for host memory.
};

/// A rank's first failure while others count on its messages. It then skips its own work, but still sends and receives.
class Mishap {
 public:
  template <class Work>
  void attempt(const Work& work) noexcept {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }

 private:
  std::exception_ptr failure_;
};

/// It has one batch of messages under way at a time.
class Carrier {
 public:
  virtual ~Carrier() = default;

  [[nodiscard]] virtual const char* name() const = 0;
  virtual void start(const std::vector<Message>& messages, Mishap& mishap) = 0;
  /// Returns when all have left or arrived.
  virtual void finish(Mishap& mishap) = 0;
};

/// Whether the MPI says that it takes the memory of `gpu`.
bool mpi_reaches(const Device& gpu);

/// Messages in a GPU's memory pass through `staging`, which is pinned and holds a whole batch, unless it is null.
std::unique_ptr<Carrier> mpi_carrier(const Team& team, char* staging);

/// Collective. For messages in the memory of `gpu`. If NCCL cannot start, all ranks throw `Error`; so they do if two
/// share a GPU, unless NCCL was `asked_for`.
std::unique_ptr<Carrier> nccl_carrier(const Team& team, Device& gpu, bool asked_for);

}  // namespace anygemm::mpi
