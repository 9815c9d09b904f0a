#pragma once

#include "engine/station.hpp"

namespace anygemm::engine {

/// What a call has claimed on one device.
struct Resources {
  Station& station;
  Queue& queue;
  Turn* turn;  ///< Null without workspace.
  char* workspace;
  bool drained = false;  ///< Set by work that ends with a wait for the queue.

  /// Runs `work` and ends the turn. After a failure it waits, whatever `wait` says.
  auto run(bool wait, const auto& work) {
    try {
      const auto result = work(*this);
      if (turn != nullptr) {
        turn->end(wait, drained);
      } else if (wait) {
        queue.finish();
      }
      return result;
    } catch (...) {
      if (!queue.capturing()) drain(queue);
      throw;
    }
  }
};

}  // namespace anygemm::engine
