#include "support/buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

std::mutex spares_mutex;
std::multimap<std::pair<Memory, Index>, Allocation> spares;

Index size_class(Index bytes) { return static_cast<Index>(std::bit_ceil(std::max<std::size_t>(bytes, 65536))); }

}  // namespace

const char* name_of(Memory memory) {
  constexpr std::array kNames = {"pageable", "pinned", "managed", "device"};
  return kNames.at(static_cast<int>(memory));
}

Buffer::Buffer(Memory memory, Index bytes, Device* owner) : memory_(memory), bytes_(bytes), owner_(owner) {
  if (is_reused()) {
    bytes = size_class(bytes);
    const std::scoped_lock lock(spares_mutex);
    if (auto spare = spares.extract({memory, bytes})) allocation_ = std::move(spare.mapped());
  }
  if (allocation_) return;
  // Pageable memory needs no device, so it also serves the child of a fork.
  allocation_ = memory == Memory::pageable
                    ? Allocation(::operator new(bytes), [](void* block) { ::operator delete(block); })
                    : device().allocate(memory, bytes);
}

Buffer::~Buffer() {
  if (!is_reused()) return;
  const std::scoped_lock lock(spares_mutex);
  spares.emplace(std::pair{memory_, size_class(bytes_)}, std::move(allocation_));
}

void Buffer::write(const void* from) const { copy(data(), from, bytes_); }

void Buffer::read(void* to, Index offset, Index bytes) const { copy(to, data() + offset, bytes); }

void Buffer::free_spares() {
  const std::scoped_lock lock(spares_mutex);
  spares.clear();
}

void Buffer::copy(void* to, const void* from, Index bytes) const {
  if (memory_ != Memory::device) {
    std::memcpy(to, from, bytes);
    return;
  }
  const auto queue = device().open_queue({});
  queue->copy({to, from, bytes});
  queue->finish();
}

bool Buffer::is_reused() const { return on_gpu() && owner_ == nullptr; }

Device& Buffer::device() const { return owner_ != nullptr ? *owner_ : home_device(); }

}  // namespace anygemm::test
