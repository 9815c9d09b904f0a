#pragma once

#include <mutex>
#include <vector>

#include "core/device.hpp"
#include "gpu/blas.hpp"
#include "gpu/platform.hpp"

namespace anygemm::gpu {

/// One GPU, in its primary context. It lives as long as the process.
class GpuDevice final : public Device {
 public:
  explicit GpuDevice(DeviceInfo info);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Index available_bytes() override;
  std::span<char> pocket() override { return {static_cast<char*>(pocket_.get()), pocket_bytes_}; }
  Allocation allocate(Memory memory, Index bytes) override;
  std::unique_ptr<Queue> open_queue(std::optional<void*> stream) override;
  std::unique_ptr<Queue> open_side_queue() override;
  std::unique_ptr<VendorFft> plan_fft(const Fft& fft) override;
  void finish_all() override;

  /// A reset has freed all that was made here, and what it named may be the program's by now.
  [[nodiscard]] bool was_reset() const { return was_reset_(); }
  [[nodiscard]] ContextHandle context() const { return context_; }
  [[nodiscard]] WorkspacePool& pool() const { return *pool_; }
  BlasPool& blas() { return blas_; }

  /// Events are used again, since each call on a stream that has workspace needs one. Taking needs the context current.
  EventHandle take_event();
  void give_back(EventHandle event) noexcept;

 private:
  /// Throws `Error` after a reset of the device, which destroys the pool, the handles and the pinned buffers.
  void check_not_reset() const;

  DeviceInfo info_;
  ContextHandle context_;
  std::function<bool()> was_reset_;
  std::unique_ptr<WorkspacePool> pool_;
  BlasPool blas_;
  std::size_t pocket_bytes_ = 0;
  Allocation pocket_;
  std::mutex events_mutex_;
  std::vector<EventHandle> spare_events_;
};

}  // namespace anygemm::gpu
