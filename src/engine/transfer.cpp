#include "engine/transfer.hpp"

#include <algorithm>
#include <atomic>

#include "core/storage.hpp"
#include "cpu/host_math.hpp"
#include "cpu/streaming_copy.hpp"
#include "engine/pinned_ring.hpp"
#include "engine/registry.hpp"

namespace anygemm::engine {
namespace {

constexpr Index kLeastChunkBytes = Index{512} << 10;
/// Small transfers are cut finer, so that they too get several threads.
constexpr Index kLeastChunks = 8;
/// Results above this size would push everything else out of a core's cache.
constexpr Index kStreamingBytes = Index{1536} << 10;

std::atomic<Index> moved = 0;

/// Calls `copy` for two column-major matrices of one shape, as few times as their strides allow.
template <class Copier>
void copy_matrix(const Matrix& to, const Matrix& from, const Copier& copy) {
  const Index size = size_of(to.type);
  const Index entries = to.rows * to.cols;
  const bool dense = to.cols == 1 || (to.ld == to.rows && from.ld == to.rows);
  const bool continuing = to.batch_stride == to.ld * to.cols && from.batch_stride == from.ld * to.cols;
  if (dense && (to.batch == 1 || (to.batch_stride == entries && from.batch_stride == entries))) {
    copy(Copy{to.data, from.data, bytes_of(to)});
  } else if (dense && std::min(to.batch_stride, from.batch_stride) >= entries) {
    copy(Copy{to.data, from.data, entries * size, to.batch, to.batch_stride * size, from.batch_stride * size});
  } else if (continuing) {
    copy(Copy{to.data, from.data, to.rows * size, to.cols * to.batch, to.ld * size, from.ld * size});
  } else {
    for (Index p = 0; p < to.batch; ++p) {
      copy(Copy{to.members(p, 1).data, from.members(p, 1).data, to.rows * size, to.cols, to.ld * size, from.ld * size});
    }
  }
}

auto host_copier(Index result_bytes) { return result_bytes >= kStreamingBytes ? cpu::streaming_copy : cpu::copy; }

Run common_part(Run x, Run y) {
  const Index first = std::max(x.first, y.first);
  return {first, std::max<Index>(std::min(x.first + x.count, y.first + y.count) - first, 0)};
}

/// Managed memory that the GPU must not touch counts as pageable.
Placed as_carried(const Placed& x, const Station& worker) {
  const auto gpu = [&]() -> const Station& { return worker.worker().is_cpu ? gpu_station(x.location.device) : worker; };
  const bool through_cpu = x.location.memory == Memory::managed && gpu().worker().needs_host(x.location);
  return {as_stored(x.matrix), through_cpu ? Location{} : x.location};
}

Station* carrier_between(Location to, Location from, Station& worker) {
  if (to.on_host() && from.on_host()) return nullptr;
  return worker.worker().is_cpu ? &gpu_station(to.on_host() ? from.device : to.device) : &worker;
}

}  // namespace

Transfer::Transfer(const Placed& to, const Placed& from, Station& worker, const Generation& generation)
    : to_(as_carried(to, worker)),
      from_(as_carried(from, worker)),
      carrier_(carrier_between(to_.location, from_.location, worker)),
      for_cpu_(worker.worker().is_cpu),
      generation_(generation),
      chunks_(plan::tiles_of(to_.matrix, std::clamp(bytes() / kLeastChunks, kLeastChunkBytes, kPinnedBufferBytes))) {}

Transfer::Transfer(const Placed& to, const Placed& from, Station& worker, const AnyTriangle& shape)
    : Transfer(to, from, worker) {
  triangle_ = shape.matrix.row_major ? shape.t() : shape;
  // Threads copy columns of different lengths far faster than the driver does.
  for (Placed* side : {&to_, &from_}) {
    if (side->location.on_host()) side->location = {};
  }
}

Index Transfer::bytes() const {
  const Matrix& x = to_.matrix;
  return triangle_ ? x.rows * (x.rows + 1) / 2 * size_of(x.type) : bytes_of(x);
}

bool Transfer::is_direct() const { return carrier_ != nullptr && !for_cpu_ && !triangle_ && !is_buffered(); }

bool Transfer::is_pinned() const {
  return is_direct() && (to_.location.memory == Memory::pinned || from_.location.memory == Memory::pinned);
}

bool Transfer::is_buffered() const {
  return carrier_ != nullptr && (to_.location.memory == Memory::pageable || from_.location.memory == Memory::pageable);
}

void Transfer::prepare_for(Index threads) const {
  if (is_buffered()) pin_buffers(carrier_->device(), serial() ? 1 : threads);
}

void Transfer::move_chunk(Index index, bool past_caches) const {
  plan::Block block = chunks_.at(index);
  const Index col = block.origin.n;
  const Index cols = block.size.n;
  Run rows{block.origin.m, block.size.m};
  if (triangle_) rows = common_part(rows, run_in(*triangle_, triangle_->lower ? col : col + cols - 1));
  if (rows.count == 0) return;
  block.origin.m = rows.first;
  block.size.m = rows.count;
  const Chunk sides = whole().part(block);
  const Matrix& to = sides.to;
  const Matrix& from = sides.from;

  const auto copy_exactly = [&](const Matrix& into, const Matrix& source, const auto& copy) {
    if (!triangle_) return copy_matrix(into, source, copy);
    for (Index j = 0; j < cols; ++j) {
      const auto [first, count] = common_part(rows, run_in(*triangle_, col + j));
      if (count == 0) continue;
      copy_matrix(into.block(first - rows.first, j, count, 1), source.block(first - rows.first, j, count, 1), copy);
    }
  };
  const auto read_on_host = [&](const Matrix& into, const auto& copy) {
    if (generation_.generator == nullptr) return copy_exactly(into, from, copy);
    generation_.callbacks->fill(*generation_.generator, {into, generation_.row + rows.first, generation_.col + col},
                                false);
  };
  const auto carry = [&](const Matrix& into, const Matrix& source, bool exactly) {
    SideQueue queue(*carrier_);
    const auto copy = [&](const Copy& part) { queue->copy(part); };
    exactly ? copy_exactly(into, source, copy) : copy_matrix(into, source, copy);
    queue.hand_back();
    moved += bytes_of(into);
  };

  if (carrier_ == nullptr) return read_on_host(to, cpu::copy);
  if (!is_buffered()) return carry(to, from, true);
  const PinnedBuffer buffer(carrier_->device());
  const Matrix pinned = dense_like(to, buffer.data());
  if (from_.location.memory == Memory::pageable) {
    read_on_host(pinned, past_caches ? cpu::streaming_copy : cpu::copy);
    carry(to, pinned, for_cpu_);
  } else {
    carry(pinned, from, for_cpu_);
    copy_exactly(to, pinned, host_copier(bytes()));
  }
}

void copy_on_queue(Queue& queue, const Transfer::Chunk& chunk) {
  copy_matrix(chunk.to, chunk.from, [&](const Copy& part) { queue.copy(part); });
  moved += bytes_of(chunk.to);
}

void copy_to_pinned(const Transfer::Chunk& chunk) { copy_matrix(chunk.to, chunk.from, cpu::streaming_copy); }

void copy_from_pinned(const Transfer::Chunk& chunk, Index result_bytes) {
  copy_matrix(chunk.to, chunk.from, host_copier(result_bytes));
}

Index bytes_moved() { return moved; }

}  // namespace anygemm::engine
