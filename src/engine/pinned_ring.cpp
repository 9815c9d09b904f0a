#include "engine/pinned_ring.hpp"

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
  bool growing = false;
};

Ring& ring() {
  static auto* const instance = new Ring;
  return *instance;
}

}  // namespace

PinnedBuffer::PinnedBuffer(Device& allocator) {
  Ring& all = ring();
  std::unique_lock lock(all.mutex);
  for (bool may_grow = true; all.idle.empty();) {
    // The driver pins one buffer at a time anyway, and meanwhile another may come back.
    if (!may_grow || all.growing || all.made == kMostBuffers) {
      all.changed.wait(lock);
      continue;
    }
    all.growing = true;
    lock.unlock();
    std::exception_ptr failure;
    try {
      memory_ = allocator.allocate(Memory::pinned, kPinnedBufferBytes);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    all.growing = false;
    all.changed.notify_all();
    if (!failure) {
      ++all.made;
      return;
    }
    if (all.made == 0) std::rethrow_exception(failure);
    may_grow = false;
  }
  memory_ = std::move(all.idle.back());
  all.idle.pop_back();
}

PinnedBuffer::~PinnedBuffer() {
  Ring& all = ring();
  const std::scoped_lock lock(all.mutex);
  all.idle.push_back(std::move(memory_));
  all.changed.notify_one();
}

}  // namespace anygemm::engine
