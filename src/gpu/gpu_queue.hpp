#pragma once

#include <memory>
#include <optional>

#include "core/device.hpp"
#include "gpu/gpu_device.hpp"

namespace anygemm::gpu {

std::unique_ptr<Queue> make_queue(GpuDevice& device, std::optional<void*> stream);
std::unique_ptr<Queue> make_side_queue(GpuDevice& device);

}  // namespace anygemm::gpu
