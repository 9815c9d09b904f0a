// The simulator's whole state. One lock guards it, and queued work runs under that lock.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "sim/address_space.hpp"
#include "sim/control.hpp"
#include "sim/scheduler.hpp"

namespace anygemm::sim {

using StreamPtr = std::shared_ptr<Stream>;
using Kernel = std::function<void(const DeviceMemory&)>;

const std::vector<DeviceInfo>& simulated_devices();

class Machine final : public Control {
 public:
  static Machine& instance();

  Location locate(const void* address, Index bytes);
  Index available_bytes(int device);
  std::span<char> pocket(int device);
  Allocation allocate(Location location, Index bytes);
  /// As `Device::open_queue`.
  StreamPtr open_stream(int device, std::optional<void*> handle);
  void finish_all(int device);

  // As the members of `Event`.
  bool reached(const Mark& mark);
  void finish(const Mark& mark);

  // As the members of `Queue`.
  void* acquire(const StreamPtr& stream, Index bytes);
  void release(const StreamPtr& stream, void* workspace);
  void copy(const StreamPtr& stream, const Copy& copy);
  void launch(const StreamPtr& stream, Kernel kernel);
  void lend(const StreamPtr& stream, const std::function<void(void*)>& enqueue);
  Mark record(const StreamPtr& stream);
  void wait(const StreamPtr& stream, const Mark& mark);
  void finish(const StreamPtr& stream);
  bool capturing(const StreamPtr& stream);

  void log_violation(const std::string& breach);

  void reset(std::uint64_t seed) override;
  void drain() override;
  Index count(Operation operation) override;
  void sabotage(Operation operation, Index nth) override;
  void set_free_bytes(int device, Index bytes) override;
  void set_pocket(int device, std::span<char> pocket) override;
  Usage usage(int device) override;
  std::vector<std::string> take_violations() override;
  void* create_stream(int device) override;
  void begin_capture(void* stream) override;
  void end_capture(void* stream) override;
  void replay(void* stream) override;

 private:
  struct Card {
    Index capacity = 0;
    Index taken = 0;  ///< In the host's order, as a stream-ordered pool counts it.
    Usage workspace;
    StreamPtr default_stream;
    std::span<char> pocket = {};
  };
  struct Counter {
    Index count = 0;
    Index sabotaged = 0;
  };

  Machine();
  /// Counts one `operation`.
  bool goes_wrong(Operation operation);
  const StreamPtr& stream_of(void* handle);
  /// Runs the work before `mark`, and throws its stream's failure.
  void complete(const Mark& mark);

  std::recursive_mutex mutex_;  // A violation is logged from under the lock.
  AddressSpace memory_;
  Scheduler scheduler_{0};
  std::vector<Card> cards_;
  std::multimap<void*, StreamPtr> handles_;  ///< The user's streams, and each loan of one in progress.
  std::map<void*, Index> acquired_;
  std::map<Operation, Counter> counters_;
  std::vector<std::string> violations_;
};

}  // namespace anygemm::sim
