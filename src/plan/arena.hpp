#pragma once

#include "core/arithmetic.hpp"

namespace anygemm::plan {

/// That of device allocations.
inline constexpr Index kBufferAlignment = 256;

/// Hands out consecutive, aligned byte offsets.
class Arena {
 public:
  explicit Arena(Index start = 0) : end_(start) {}

  Index take(Index bytes) {
    const Index offset = end_;
    end_ += round_up(bytes, kBufferAlignment);
    return offset;
  }
  [[nodiscard]] Index end() const { return end_; }

 private:
  Index end_;
};

}  // namespace anygemm::plan
