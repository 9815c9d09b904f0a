#include "engine/station.hpp"

#include <utility>

#include "anygemm/error.hpp"

namespace anygemm::engine {
namespace {

thread_local int nesting = 0;

StreamName stream_of(Queue& queue) {
  void* handle = nullptr;
  queue.lend_stream([&](void* stream) { handle = stream; });
  return {handle, std::this_thread::get_id()};
}

}  // namespace

Station::Station(std::unique_ptr<Device> device, bool uses_own_memory)
    : device_(std::move(device)),
      rates_(plan::rates_of(device_->info())),
      worker_(plan::worker_of(device_->info(), uses_own_memory)) {}

Location Station::location() const {
  return worker_.is_cpu ? Location{} : Location{Memory::device, device_->info().index};
}

SideQueue::SideQueue(Station& station) : station_(station) {
  if (const std::scoped_lock lock(station.side_queues_mutex_); !station.side_queues_.empty()) {
    queue_ = std::move(station.side_queues_.back());
    station.side_queues_.pop_back();
  }
  if (!queue_) queue_ = station.device().open_side_queue();
}

SideQueue::~SideQueue() {
  if (queue_) drain(*queue_);
}

void SideQueue::hand_back() {
  queue_->finish();
  const std::scoped_lock lock(station_.side_queues_mutex_);
  station_.side_queues_.push_back(std::move(queue_));
}

std::unique_ptr<Queue> own_queue(Device& device, bool alone) {
  std::unique_ptr<Queue> usual = device.open_queue({});
  if (alone) return usual;
  usual->finish();
  return device.open_side_queue();
}

void drain(Queue& queue) noexcept {
  try {
    queue.finish();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

Nested::Nested() { ++nesting; }
Nested::~Nested() { --nesting; }

Turn::Turn(Station& station, Queue& queue, std::optional<Index> expected, bool exclusive)
    : station_(station), queue_(queue) {
  if ((expected && take_pocket(*expected)) || !exclusive || station.worker_.is_cpu || nesting > 0) return;
  lock_ = std::unique_lock(station.workspace_mutex_);
  if (station.workspace_released_) queue.wait(*station.workspace_released_);
}

bool Turn::take_pocket(Index bytes) {
  if (bytes > std::ssize(station_.device_->pocket())) return false;
  if (station_.pocket_taken_.test_and_set(std::memory_order_acquire)) return false;
  pocket_.reset(&station_.pocket_taken_);
  const Event* released = station_.pocket_released_.get();
  if (released == nullptr) return true;
  if (station_.pocket_stream_ == stream_of(queue_)) {
    queue_.wait(*released);  // An equal name may be that of a new stream by now.
  } else if (!released->reached()) {
    pocket_.reset();  // That stream may be held up for long.
  }
  return has_pocket();
}

Turn::~Turn() {
  if (ended_) return;
  release();
  drain(queue_);
}

char* Turn::acquire(Index bytes) {
  if (has_pocket()) return station_.device_->pocket().data();
  workspace_ = queue_.acquire(bytes);
  return static_cast<char*>(workspace_);
}

void Turn::end(bool wait, bool drained) {
  // Until a wait has seen the release, the driver need not give the memory to another stream or to the application.
  release();
  if (wait && !(drained && has_pocket())) queue_.finish();
  if (lock_) station_.workspace_released_ = wait ? nullptr : queue_.record();
  if (has_pocket()) {
    station_.pocket_released_ = wait ? nullptr : queue_.record();
    if (!wait) station_.pocket_stream_ = stream_of(queue_);
  }
  ended_ = true;
}

void Turn::release() noexcept {
  if (workspace_ != nullptr) queue_.release(std::exchange(workspace_, nullptr));
}

}  // namespace anygemm::engine
