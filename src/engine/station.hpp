#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "core/device.hpp"
#include "plan/rates.hpp"

namespace anygemm::engine {

/// A device as all contexts of the process share it.
class Station {
 public:
  explicit Station(std::unique_ptr<Device> device)
      : device_(std::move(device)), rates_(plan::rates_of(device_->info())) {}

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const plan::Rates& rates() const { return rates_; }

 private:
  friend class Turn;

  std::unique_ptr<Device> device_;
  plan::Rates rates_;
  std::mutex workspace_mutex_;
  std::unique_ptr<Event> workspace_released_;
};

/// One call's exclusive use of a station's workspace, on the host and in the device's order. Taking turns keeps all
/// threads and streams together inside one budget, and keeps a call's plan independent of the others.
class Turn {
 public:
  Turn(Station& station, Queue& queue) : station_(station), queue_(queue), lock_(station.workspace_mutex_) {
    if (station.workspace_released_) queue.wait(*station.workspace_released_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { release(); }

  /// Null if there is no room.
  char* acquire(Index bytes) {
    workspace_ = queue_.acquire(bytes);
    return static_cast<char*>(workspace_);
  }

  /// Ends the turn when the work queued so far is done. A call that waits for its work needs no event for that.
  void end(bool wait) {
    release();
    if (wait) queue_.finish();
    station_.workspace_released_ = wait ? nullptr : queue_.record();
  }

 private:
  void release() noexcept {
    if (workspace_ != nullptr) queue_.release(std::exchange(workspace_, nullptr));
  }

  Station& station_;
  Queue& queue_;
  std::scoped_lock<std::mutex> lock_;
  void* workspace_ = nullptr;
};

}  // namespace anygemm::engine
