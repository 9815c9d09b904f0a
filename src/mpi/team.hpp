// The state behind a `Grid`: its communicator, and what its calls keep for each other.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>

#include "anygemm/mpi.hpp"
#include "core/device.hpp"
#include "mpi/carrier.hpp"

namespace anygemm::mpi {

/// Between MPI_Init and MPI_Finalize.
bool is_running();

/// Throws `Error` unless `status` is MPI_SUCCESS.
void check(int status, const char* operation);

/// The exception that `work` throws, or null.
ANYGEMM_API std::exception_ptr failure_of(const std::function<void()>& work) noexcept;

/// Host memory that grows on need. Fresh pages, pinned ones above all, cost more than the copies that fill them.
class KeptMemory {
 public:
  /// Its contents are lost. Throws `Error` if there is no room.
  char* at_least(Index bytes, Device& owner, Memory memory);

 private:
  Allocation allocation_;
  Index bytes_ = 0;
};

class Team {
 public:
  explicit Team(MPI_Comm given);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] bool has_the_ranks_of(const Team& other) const;

  /// Collective. Makes each of `values` the least of all ranks'. If any rank has a `failure`, all throw the first's.
  ANYGEMM_API void agree(const std::exception_ptr& failure, std::span<Index> values = {}) const;

  Transport transport = Transport::automatic;
  KeptMemory buffers;
  KeptMemory staging;
  /// Made by the first call that can use it. Null if it was tried in vain.
  std::optional<std::unique_ptr<Carrier>> nccl;
  const Device* nccl_device = nullptr;

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;
};

}  // namespace anygemm::mpi
