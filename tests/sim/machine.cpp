#include "sim/machine.hpp"

#include <algorithm>
#include <utility>

#include "anygemm/error.hpp"
#include "cpu/host_math.hpp"
#include "sim/violation.hpp"

namespace anygemm::sim {

void violate(const std::string& breach) {
  Machine::instance().log_violation(breach);
  throw Error(Status::device_failure, "simulator: " + breach);
}

Machine& Machine::instance() {
  static auto* const machine = new Machine;  // Never destroyed: the engine's own statics may outlive ours.
  return *machine;
}

Machine::Machine() {
  for (const DeviceInfo& info : simulated_devices())
    cards_.push_back({info.memory_bytes, 0, {}, new_stream(info.index)});
}

Location Machine::locate(const void* address, Index bytes) {
  const std::scoped_lock lock(mutex_);
  return memory_.locate(address, bytes);
}

Index Machine::available_bytes(int device) {
  const std::scoped_lock lock(mutex_);
  return cards_.at(device).capacity - cards_.at(device).taken;
}

Allocation Machine::allocate(Location location, Index bytes) {
  const std::scoped_lock lock(mutex_);
  const Index on_card = location.memory == Memory::device ? bytes : 0;
  if (goes_wrong(Operation::allocate) || on_card > available_bytes(location.device)) {
    throw Error(Status::out_of_memory, "simulator: there is no room");
  }
  void* address = memory_.reserve(location, bytes);
  memory_.commit(address);
  cards_[location.device].taken += on_card;
  return {address, [this, location, on_card](void* block) {
            const std::scoped_lock freeing(mutex_);
            memory_.retire(block);
            cards_[location.device].taken -= on_card;
          }};
}

StreamPtr Machine::open_stream(int device, std::optional<void*> handle) {
  const std::scoped_lock lock(mutex_);
  const StreamPtr& default_stream = cards_.at(device).default_stream;
  if (!handle) {
    StreamPtr stream = new_stream(device);
    scheduler_.add(stream, {.after = end_of(default_stream)});
    return stream;
  }
  const StreamPtr& stream = *handle == nullptr ? default_stream : stream_of(*handle);
  require(stream->device == device, "a queue was opened on another device's stream");
  return stream;
}

void Machine::finish_all(int device) {
  const std::scoped_lock lock(mutex_);
  if (goes_wrong(Operation::finish)) return;
  for (const Mark& end : scheduler_.unfinished(device)) complete(end);
}

bool Machine::reached(const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  scheduler_.nudge(mark);
  return mark.reached();
}

void Machine::finish(const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  if (!goes_wrong(Operation::finish)) complete(mark);
}

void* Machine::acquire(const StreamPtr& stream, Index bytes) {
  const std::scoped_lock lock(mutex_);
  require(!stream->capturing, "workspace was acquired during capture");
  require(bytes > 0, "an empty workspace was acquired");
  if (goes_wrong(Operation::acquire) || bytes > available_bytes(stream->device)) return nullptr;
  void* workspace = memory_.reserve({Memory::device, stream->device}, bytes);
  Card& card = cards_[stream->device];
  card.taken += bytes;
  acquired_[workspace] = bytes;
  scheduler_.add(stream, {[this, workspace, bytes, &usage = card.workspace] {
                   memory_.commit(workspace);
                   usage.live_bytes += bytes;
                   usage.peak_bytes = std::max(usage.peak_bytes, usage.live_bytes);
                 }});
  return workspace;
}

void Machine::release(const StreamPtr& stream, void* workspace) {
  const std::scoped_lock lock(mutex_);
  const auto entry = acquired_.extract(workspace);
  if (entry.empty() || memory_.locate(workspace).device != stream->device) {
    log_violation("something other than this device's workspace was released");
    return;
  }
  Card& card = cards_[stream->device];
  card.taken -= entry.mapped();
  scheduler_.add(stream, {[this, workspace, bytes = entry.mapped(), &usage = card.workspace] {
                   memory_.retire(workspace);
                   usage.live_bytes -= bytes;
                 }});
}

void Machine::copy(const StreamPtr& stream, const Copy& copy) {
  const std::scoped_lock lock(mutex_);
  if (goes_wrong(Operation::copy)) throw Error(Status::device_failure, "simulator: the copy was told to fail");
  scheduler_.add(stream, {[this, copy] {
                   Copy on_host = copy;
                   on_host.to = memory_.for_copy(copy.to, (copy.runs - 1) * copy.to_pitch + copy.bytes);
                   on_host.from = memory_.for_copy(copy.from, (copy.runs - 1) * copy.from_pitch + copy.bytes);
                   cpu::copy(on_host);
                 }});
}

void Machine::launch(const StreamPtr& stream, Kernel kernel) {
  const std::scoped_lock lock(mutex_);
  if (goes_wrong(Operation::launch)) throw Error(Status::device_failure, "simulator: the launch was told to fail");
  scheduler_.add(stream, {[memory = DeviceMemory(memory_, stream->device), run = std::move(kernel)] { run(memory); }});
}

void Machine::lend(const StreamPtr& stream, const std::function<void(void*)>& enqueue) {
  std::unique_lock lock(mutex_);
  const auto loan = handles_.emplace(stream.get(), stream);
  const Allocation handle(stream.get(), [this, loan](void*) {
    const std::scoped_lock ending(mutex_);
    handles_.erase(loan);
  });
  lock.unlock();
  enqueue(handle.get());
}

Mark Machine::record(const StreamPtr& stream) {
  const std::scoped_lock lock(mutex_);
  require(!stream->capturing, "an event was recorded during capture");
  return end_of(stream);
}

void Machine::wait(const StreamPtr& stream, const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  require(!stream->capturing, "an event was waited for during capture");
  require(mark.stream->device == stream->device, "a queue waited for another device's event");
  if (!goes_wrong(Operation::wait)) scheduler_.add(stream, {.after = mark});
}

void Machine::finish(const StreamPtr& stream) {
  const std::scoped_lock lock(mutex_);
  require(!stream->capturing, "a queue was finished during capture");
  finish(end_of(stream));
}

bool Machine::capturing(const StreamPtr& stream) {
  const std::scoped_lock lock(mutex_);
  return stream->capturing;
}

void Machine::log_violation(const std::string& breach) {
  const std::scoped_lock lock(mutex_);
  violations_.push_back(breach);
}

void Machine::reset(std::uint64_t seed) {
  const std::scoped_lock lock(mutex_);
  scheduler_.drain();
  scheduler_ = Scheduler(seed);
  memory_.forget_retired();
  counters_.clear();
  for (const DeviceInfo& info : simulated_devices()) {
    Card& card = cards_[info.index];
    card.capacity = info.memory_bytes;
    card.pocket = {};
    card.workspace.peak_bytes = card.workspace.live_bytes;
  }
}

void Machine::drain() {
  const std::scoped_lock lock(mutex_);
  scheduler_.drain();
}

Index Machine::count(Operation operation) {
  const std::scoped_lock lock(mutex_);
  return counters_[operation].count;
}

void Machine::sabotage(Operation operation, Index nth) {
  const std::scoped_lock lock(mutex_);
  counters_[operation].sabotaged = counters_[operation].count + nth;
}

void Machine::set_free_bytes(int device, Index bytes) {
  const std::scoped_lock lock(mutex_);
  cards_.at(device).capacity = cards_.at(device).taken + bytes;
}

void Machine::set_pocket(int device, std::span<char> pocket) {
  const std::scoped_lock lock(mutex_);
  cards_.at(device).pocket = pocket;
}

std::span<char> Machine::pocket(int device) {
  const std::scoped_lock lock(mutex_);
  return cards_.at(device).pocket;
}

Usage Machine::usage(int device) {
  const std::scoped_lock lock(mutex_);
  return cards_.at(device).workspace;
}

std::vector<std::string> Machine::take_violations() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(violations_, {});
}

void* Machine::create_stream(int device) {
  const std::scoped_lock lock(mutex_);
  const StreamPtr stream = new_stream(device);
  return handles_.emplace(stream.get(), stream)->first;
}

void Machine::begin_capture(void* stream) {
  const std::scoped_lock lock(mutex_);
  stream_of(stream)->graph.clear();
  stream_of(stream)->capturing = true;
}

void Machine::end_capture(void* stream) {
  const std::scoped_lock lock(mutex_);
  stream_of(stream)->capturing = false;
}

void Machine::replay(void* stream) {
  const std::scoped_lock lock(mutex_);
  const StreamPtr& target = stream_of(stream);
  require(!target->capturing, "a graph was replayed during capture");
  for (const Step& step : target->graph) scheduler_.add(target, step);
}

bool Machine::goes_wrong(Operation operation) {
  Counter& counter = counters_[operation];
  return ++counter.count == counter.sabotaged;
}

const StreamPtr& Machine::stream_of(void* handle) {
  require(handles_.contains(handle), "a stream handle is not the simulator's");
  return handles_.find(handle)->second;
}

void Machine::complete(const Mark& mark) {
  scheduler_.run_to(mark);
  if (mark.stream->failure) std::rethrow_exception(std::exchange(mark.stream->failure, nullptr));
}

}  // namespace anygemm::sim
