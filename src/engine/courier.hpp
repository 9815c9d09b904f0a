#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "engine/pinned_ring.hpp"
#include "engine/transfer.hpp"

namespace anygemm::engine {

/// Makes transfers between a GPU and anywhere else as part of one of its queues, with no other thread or queue. The
/// calling thread takes pageable data through one pinned buffer, and waits only if that is more than the buffer holds.
class Courier {
 public:
  Courier(Device& device, Queue& queue) : device_(device), queue_(queue) {}
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  /// For a whole, stored matrix. A pageable source is read at once, whatever the queue has yet to do.
  void send(const Transfer& transfer);
  /// Returns when nothing is left for the host to do, and says whether that took a wait for the whole queue.
  bool deliver();

 private:
  /// Part of a result, on its way from the pinned buffer to pageable memory.
  struct Parcel {
    Transfer::Chunk chunk;
    Index whole_bytes;
  };

  /// The thread works in one half of the buffer while the device works in the other.
  struct Half {
    Index used = 0;
    std::unique_ptr<Event> left;  ///< Follows the device's last copy into or out of it.
    std::vector<Parcel> parcels;
  };

  Matrix room_for(const Matrix& x);
  static void clear(Half& half);

  Device& device_;
  Queue& queue_;
  std::optional<PinnedBuffer> buffer_;
  std::array<Half, 2> halves_;
  int current_ = 0;
};

}  // namespace anygemm::engine
