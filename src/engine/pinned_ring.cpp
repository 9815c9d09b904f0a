#include "engine/pinned_ring.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

namespace anygemm::engine {
namespace {

constexpr Index kMostBuffers = (Index{512} << 20) / kPinnedBufferBytes;

struct Ring {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Allocation> idle;
  Index made = 0;
  Index most_ahead = kMostBuffers;  ///< To pin before they are needed. A refusal lowers it.
  bool growing = false;
};

Ring& ring() {
  static auto* const instance = new Ring;
  return *instance;
}

/// Adds an idle buffer, and returns whether it could. The lock is let go meanwhile.
bool grow(Ring& all, std::unique_lock<std::mutex>& lock, Device& allocator) {
  all.growing = true;
  lock.unlock();
  Allocation memory;
  std::exception_ptr failure;
  try {
    memory = allocator.allocate(Memory::pinned, kPinnedBufferBytes);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  all.growing = false;
  all.changed.notify_all();
  if (failure && all.made == 0) std::rethrow_exception(failure);
  if (failure) return false;
  all.idle.push_back(std::move(memory));
  ++all.made;
  return true;
}

}  // namespace

void pin_buffers(Device& allocator, Index count) {
  Ring& all = ring();
  std::unique_lock lock(all.mutex);
  while (all.made < std::min(count, all.most_ahead)) {
    if (all.growing) {
      all.changed.wait(lock);
    } else if (!grow(all, lock, allocator)) {
      all.most_ahead = all.made;
    }
  }
}

PinnedBuffer::PinnedBuffer(Device& allocator) {
  Ring& all = ring();
  std::unique_lock lock(all.mutex);
  for (bool may_grow = true; all.idle.empty();) {
    // The driver pins one buffer at a time anyway, and meanwhile another may come back.
    if (!may_grow || all.growing || all.made == kMostBuffers) {
      all.changed.wait(lock);
    } else {
      may_grow = grow(all, lock, allocator);
    }
  }
  memory_ = std::move(all.idle.back());
  all.idle.pop_back();
}

PinnedBuffer::~PinnedBuffer() {
  Ring& all = ring();
  const std::scoped_lock lock(all.mutex);
  all.idle.push_back(std::move(memory_));
  all.changed.notify_all();
}

}  // namespace anygemm::engine
