#include "gpu/gpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "gpu/fft.hpp"
#include "gpu/gpu_queue.hpp"

namespace anygemm::gpu {
namespace {

constexpr Index kPocketsOfACard = 4096;
constexpr Index kMostPocketBytes = Index{32} << 20;  ///< As much as a handle of cuBLAS has on Hopper.

Result allocate_kind(Memory memory, Index bytes, void*& data) {
  switch (memory) {
    case Memory::pinned: return allocate_pinned(&data, bytes);
    case Memory::managed: return allocate_managed(&data, bytes);
    case Memory::device: return allocate_device(&data, bytes);
    case Memory::pageable: data = std::aligned_alloc(256, round_up(bytes, 256));
  }
  return data == nullptr ? kOutOfMemory : kSuccess;
}

void free_kind(Memory memory, void* data) {
  if (memory == Memory::pageable) return std::free(data);
  ignore(memory == Memory::pinned ? free_pinned(data) : free_device(data));
}

}  // namespace

GpuDevice::GpuDevice(DeviceInfo info) : info_(std::move(info)), context_(open_context(info_.index)) {
  const CurrentContext current(context_);
  was_reset_ = watch_for_reset(context_);
  pool_ = make_workspace_pool(info_.index);
  // Start the BLAS now, before the application can fill the card.
  blas_.give_back(blas_.take(stream_after_default(), false), BlasPool::Work::done);
  const Index bytes = std::min(info_.memory_bytes / kPocketsOfACard, kMostPocketBytes);
  if (4 * bytes > available_bytes()) return;
  try {
    pocket_ = allocate(Memory::device, bytes);
    pocket_bytes_ = bytes;
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) throw;  // Another process was faster, and calls can do without.
  }
}

void GpuDevice::check_not_reset() const {
  if (was_reset_())
    throw Error(Status::no_device, "the program has reset the GPU, which anygemm cannot use after that");
}

Index GpuDevice::available_bytes() {
  check_not_reset();
  const CurrentContext current(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(query_memory(&free, &total), "asking for the free memory");
  return static_cast<Index>(free) + pool_->held_bytes();
}

Allocation GpuDevice::allocate(Memory memory, Index bytes) {
  check_not_reset();
  const CurrentContext current(context_);
  void* data = nullptr;
  const Result status = allocate_kind(memory, std::max<Index>(bytes, 1), data);
  if (status == kOutOfMemory) {
    ignore(status);
    throw Error(Status::out_of_memory, fmt::format("no room for {}", format_bytes(bytes)));
  }
  check(status, "allocation");
  return {data, [this, memory](void* address) {
            if (memory != Memory::pageable && was_reset()) return;
            const CurrentContext owner(context_);
            free_kind(memory, address);
          }};
}

std::unique_ptr<Queue> GpuDevice::open_queue(std::optional<void*> stream) {
  check_not_reset();
  return make_queue(*this, stream);
}

std::unique_ptr<Queue> GpuDevice::open_side_queue() {
  check_not_reset();
  return make_side_queue(*this);
}

std::unique_ptr<VendorFft> GpuDevice::plan_fft(const Fft& fft) {
  check_not_reset();
  return make_fft(*this, fft);
}

EventHandle GpuDevice::take_event() {
  const std::scoped_lock lock(events_mutex_);
  EventHandle event = nullptr;
  if (spare_events_.empty()) {
    check(create_event(&event), "creating an event");
  } else {
    event = spare_events_.back();
    spare_events_.pop_back();
  }
  return event;
}

// A stream that still waits for the event is not affected when it is recorded anew.
void GpuDevice::give_back(EventHandle event) noexcept {
  const std::scoped_lock lock(events_mutex_);
  spare_events_.push_back(event);
}

void GpuDevice::finish_all() {
  check_not_reset();
  const CurrentContext current(context_);
  check(finish_device(), "waiting for the device");
}

}  // namespace anygemm::gpu
