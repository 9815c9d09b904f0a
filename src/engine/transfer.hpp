#pragma once

#include <optional>

#include "core/device.hpp"
#include "engine/callbacks.hpp"
#include "engine/station.hpp"
#include "plan/schedule.hpp"

namespace anygemm::engine {

struct Placed {
  Matrix matrix;
  Location location;
};

/// A block of a generated operand, as the source of a transfer.
struct Generation {
  const Generator* generator = nullptr;
  Callbacks* callbacks = nullptr;
  Index row = 0;  ///< Its origin in the generated matrix.
  Index col = 0;
};

/// A copy between two matrices of one shape and orientation, cut into chunks that threads can move in any order.
class Transfer {
 public:
  /// Column-major matrices of one shape.
  struct Chunk {
    Matrix to;
    Matrix from;

    [[nodiscard]] Chunk part(const plan::Block& tile) const {
      return {plan::part_of(to, tile), plan::part_of(from, tile)};
    }
  };

  /// `worker` makes the copy if it is a GPU; otherwise the GPU that holds one side does.
  Transfer(const Placed& to, const Placed& from, Station& worker, const Generation& generation = {});
  /// Only the triangle `shape` of the side that is not the worker's own workspace is touched.
  Transfer(const Placed& to, const Placed& from, Station& worker, const AnyTriangle& shape);

  [[nodiscard]] Index chunks() const { return chunks_.steps(); }
  [[nodiscard]] Index bytes() const;
  [[nodiscard]] bool ends_on_host() const { return to_.location.on_host(); }
  /// Whether only one thread at a time can make progress.
  [[nodiscard]] bool serial() const { return generation_.generator != nullptr && !generation_.generator->concurrent; }

  /// Whether a GPU can make the whole copy by itself.
  [[nodiscard]] bool is_direct() const;
  /// Whether it is direct and has pinned memory at one end, so that queueing it takes the host no time.
  [[nodiscard]] bool is_pinned() const;
  /// For a direct transfer.
  [[nodiscard]] Station& carrier() const { return *carrier_; }

  [[nodiscard]] Chunk whole() const { return {to_.matrix, from_.matrix}; }

  /// Pins the buffers that this many threads need to move chunks at once.
  void prepare_for(Index threads) const;
  /// Returns when the chunk has arrived. `past_caches` says how a pageable source is written to its pinned buffer.
  void move_chunk(Index index, bool past_caches) const;

 private:
  [[nodiscard]] bool is_buffered() const;

  Placed to_;
  Placed from_;
  Station* carrier_;  ///< Null within host memory.
  bool for_cpu_;      ///< The workspace is the host's side, so the device's is the caller's.
  Generation generation_;
  std::optional<AnyTriangle> triangle_;  ///< As it is stored.
  plan::Schedule chunks_;
};

void copy_on_queue(Queue& queue, const Transfer::Chunk& chunk);
/// Passes the caches by, since only the device will read it.
void copy_to_pinned(const Transfer::Chunk& chunk);
/// A chunk of a result of `result_bytes`, if those are many, passes the caches by.
void copy_from_pinned(const Transfer::Chunk& chunk, Index result_bytes);

/// By all transfers of the process that involved a GPU.
Index bytes_moved();

}  // namespace anygemm::engine
