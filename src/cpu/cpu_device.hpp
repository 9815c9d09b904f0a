#pragma once

#include <memory>

#include "core/device.hpp"

namespace anygemm::cpu {

/// The host as a `Device`. Its queues work at once, and take operands of any form and alignment.
std::unique_ptr<Device> open_device();

}  // namespace anygemm::cpu
