// The pinned buffers that pageable data passes through. The process shares them and keeps them; they grow on need.
#pragma once

#include "core/device.hpp"

namespace anygemm::engine {

/// Each copy costs some microseconds in the driver, under a lock that all threads share; at this size that fades.
inline constexpr Index kPinnedBufferBytes = Index{4} << 20;

/// Grows the ring to `count` buffers, as far as it can, and throws only if it gets none at all. Pinning one takes
/// milliseconds and holds up all copies, so a ring that grew only when it ran dry would slow one call after another.
void pin_buffers(Device& allocator, Index count);

class PinnedBuffer {
 public:
  /// Waits for a buffer if the ring cannot grow, and throws only if it has none at all. Any GPU can use any buffer.
  explicit PinnedBuffer(Device& allocator);
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;
  ~PinnedBuffer();

  [[nodiscard]] void* data() const { return memory_.get(); }

 private:
  Allocation memory_;
};

}  // namespace anygemm::engine
