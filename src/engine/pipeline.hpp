// Runs one device's share of a product: loads, products and stores of different blocks overlap.
#pragma once

#include <atomic>
#include <functional>

#include "anygemm/call.hpp"
#include "engine/callbacks.hpp"
#include "engine/resources.hpp"
#include "plan/decision.hpp"

namespace anygemm::engine {

/// What the shares of one product have in common.
struct Job {
  const Product& product;
  const plan::Places& places;
  Callbacks callbacks = {};
  std::atomic<bool> abandoned = false;  ///< Set when a share fails, so that the others stop early.
};

/// Returns when all work is queued, and staged results are home or on their way in the queue. It waits for each block
/// only to report `progress`.
Report run_share(Job& job, const plan::Share& share, Resources& resources, const std::function<void(double)>& progress);

}  // namespace anygemm::engine
