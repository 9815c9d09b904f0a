// Runs a plan block by block, staging what is not on the device.
#pragma once

#include <functional>

#include "anygemm/call.hpp"
#include "core/device.hpp"
#include "plan/plan.hpp"

namespace anygemm::engine {

struct Resources {
  Queue& queue;
  /// Makes the staging copies. It is `queue` itself, unless that is the CPU's, which cannot reach a GPU's memory.
  Queue& mover;
  const plan::Rates& rates;
  char* workspace;
};

/// Queues all the work. It waits for each block only to report `progress`.
Report run_blocks(const Product& product, const plan::Plan& plan, const Resources& resources,
                  const std::function<void(double)>& progress);

}  // namespace anygemm::engine
