#pragma once

#include <mutex>

#include "anygemm/operand.hpp"

namespace anygemm::engine {

/// Calls the generators of one product: one at a time, but for those that are `concurrent`.
class Callbacks {
 public:
  /// An `Error` from the callback becomes `callback_failed`.
  void fill(const Generator& generator, const AnyPanel& panel, bool on_device);

 private:
  std::mutex mutex_;
};

}  // namespace anygemm::engine
