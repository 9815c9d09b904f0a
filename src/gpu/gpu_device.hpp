#pragma once

#include "core/device.hpp"
#include "gpu/blas.hpp"
#include "gpu/vendor.hpp"

namespace anygemm::gpu {

/// One GPU, in its primary context. It lives as long as the process.
class GpuDevice final : public Device {
 public:
  explicit GpuDevice(DeviceInfo info);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Index available_bytes() override;
  Allocation allocate(Memory memory, Index bytes) override;
  std::unique_ptr<Queue> open_queue(std::optional<void*> stream) override;
  std::unique_ptr<Queue> open_side_queue() override;
  void finish_all() override;

  [[nodiscard]] CUcontext context() const { return context_; }
  [[nodiscard]] cudaMemPool_t pool() const { return pool_; }
  BlasPool& blas() { return blas_; }

 private:
  /// Throws `Error` after `cudaDeviceReset`, which destroys the pool, the handles and the pinned buffers.
  void check_not_reset() const;

  DeviceInfo info_;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  cudaMemPool_t pool_ = nullptr;
  BlasPool blas_;
};

}  // namespace anygemm::gpu
