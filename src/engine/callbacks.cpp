#include "engine/callbacks.hpp"

#include <fmt/core.h>

#include "anygemm/error.hpp"
#include "engine/station.hpp"

namespace anygemm::engine {

void Callbacks::fill(const Generator& generator, const AnyPanel& panel, bool on_device) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!generator.concurrent) lock.lock();
  const Nested nested;
  try {
    (on_device ? generator.on_device : generator.on_host)(panel);
  } catch (const Error& error) {
    throw Error(Status::callback_failed,
                fmt::format("filling the {} x {} panel at ({}, {}) failed: {}", panel.matrix.rows, panel.matrix.cols,
                            panel.row, panel.col, error.what()));
  }
}

}  // namespace anygemm::engine
