#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "anygemm/export.h"
#include "core/device.hpp"
#include "plan/problem.hpp"
#include "plan/rates.hpp"

namespace anygemm::engine {

/// The per-thread stream has one handle for a different stream in each thread.
using StreamName = std::pair<void*, std::thread::id>;

/// A device as all contexts of the process share it. Its queues, workspace and handles are reached only through it.
class Station {
 public:
  /// Of several stations on one card, only the first `uses_own_memory` in place; the others act as further GPUs.
  Station(std::unique_ptr<Device> device, bool uses_own_memory);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const plan::Rates& rates() const { return rates_; }
  [[nodiscard]] const plan::Worker& worker() const { return worker_; }
  /// Where its workspace lies.
  [[nodiscard]] Location location() const;

 private:
  friend class SideQueue;
  friend class Turn;

  std::unique_ptr<Device> device_;
  plan::Rates rates_;
  plan::Worker worker_;
  std::mutex workspace_mutex_;
  std::unique_ptr<Event> workspace_released_;
  std::atomic_flag pocket_taken_;
  std::unique_ptr<Event> pocket_released_;  ///< Null after a call that waited.
  StreamName pocket_stream_;                ///< Of that event.
  std::mutex side_queues_mutex_;
  std::vector<std::unique_ptr<Queue>> side_queues_;
};

/// The loan of an idle side queue. One that is not handed back is drained, as on the way out of a failure.
class SideQueue {
 public:
  explicit SideQueue(Station& station);
  SideQueue(const SideQueue&) = delete;
  SideQueue& operator=(const SideQueue&) = delete;
  ~SideQueue();

  Queue& operator*() const { return *queue_; }
  Queue* operator->() const { return queue_.get(); }

  /// Waits for its work.
  void hand_back();

 private:
  Station& station_;
  std::unique_ptr<Queue> queue_;
};

/// A queue behind the work on the device's default stream. Devices that share a call may be one card, so each of them
/// needs a stream of its own.
std::unique_ptr<Queue> own_queue(Device& device, bool alone);

/// Waits for a queue on the way out of a failure, which stays the one to report.
ANYGEMM_API void drain(Queue& queue) noexcept;

/// Marks this thread as being inside a call that may hold a `Turn`, so that calls it makes do not wait for that.
class Nested {
 public:
  Nested();
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested();
};

/// One call's exclusive use of a GPU's workspace, on the host and in the device's order. Taking turns keeps all threads
/// and streams together inside one budget, and keeps a call's plan independent of the others.
/// A call takes the turns of several stations in the order of their addresses.
class Turn {
 public:
  /// If the `expected` bytes fit the device's pocket and no other call is using it, the turn is for the pocket alone.
  /// One that is not `exclusive` waits for no other, and its workspace comes on top of theirs.
  Turn(Station& station, Queue& queue, std::optional<Index> expected = {}, bool exclusive = true);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  /// Then `acquire` cannot fail, and takes none of the free memory.
  [[nodiscard]] bool has_pocket() const { return pocket_ != nullptr; }

  /// Null if there is no room.
  char* acquire(Index bytes);

  /// Ends the turn when the work queued so far is done. A turn that is not ended waits for that work.
  /// If the queue is known to be `drained`, the pocket needs no second wait, which would cost over a microsecond.
  void end(bool wait, bool drained = false);

 private:
  struct Clear {
    void operator()(std::atomic_flag* flag) const { flag->clear(std::memory_order_release); }
  };

  bool take_pocket(Index bytes);
  void release() noexcept;

  Station& station_;
  Queue& queue_;
  std::unique_lock<std::mutex> lock_;
  std::unique_ptr<std::atomic_flag, Clear> pocket_;
  void* workspace_ = nullptr;
  bool ended_ = false;
};

}  // namespace anygemm::engine
