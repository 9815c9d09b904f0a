#pragma once

#include <memory>

#include "core/device.hpp"
#include "sim/machine.hpp"

namespace anygemm::sim {

/// Checks each call against the contract of `Queue`, then hands it to the machine.
std::unique_ptr<Queue> make_queue(StreamPtr stream);

}  // namespace anygemm::sim
