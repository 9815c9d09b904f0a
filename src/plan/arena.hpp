#pragma once

#include "core/arithmetic.hpp"

namespace anygemm::plan {

/// Hands out consecutive byte offsets, aligned as device allocations are.
class Arena {
 public:
  explicit Arena(Index start = 0) : end_(start) {}

  Index take(Index bytes) {
    const Index offset = end_;
    end_ += round_up(bytes, 256);
    return offset;
  }
  [[nodiscard]] Index end() const { return end_; }

 private:
  Index end_;
};

}  // namespace anygemm::plan
