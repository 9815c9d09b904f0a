#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "core/device.hpp"
#include "sim/machine.hpp"

namespace anygemm::sim {

/// Checks each call against the contract of `Queue`, then hands it to the machine. Only its `owner` may use
/// a queue that has one.
std::unique_ptr<Queue> make_queue(StreamPtr stream, std::optional<std::thread::id> owner);

}  // namespace anygemm::sim
