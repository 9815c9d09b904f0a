// How a test steers the simulator, a back end that is as late and as strict as the Device interface allows.
//
// Load it with ANYGEMM_PLUGINS=/path/to/libanygemm_sim.so. Device 0 is a display card; 1 and 2 are like an H100.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"

namespace anygemm::sim {

/// An allocation is of pinned, managed or device memory. A launch is a GEMM, an addition, a sum or a step of the
/// residue route. A finish is that of a queue, an event or a device.
enum class Operation { allocate, acquire, copy, launch, wait, finish };

/// A device's workspace as the device sees it: from when an `acquire` runs on its stream to when the `release` does.
struct Usage {
  Index live_bytes = 0;
  Index peak_bytes = 0;
};

/// Safe to use from many threads.
class Control {
 public:
  virtual ~Control() = default;

  /// Drains all streams, then forgets counts, sabotage, peaks and limits. `seed` decides the order of later work.
  virtual void reset(std::uint64_t seed) = 0;
  /// Runs all queued work.
  virtual void drain() = 0;

  /// How often `operation` was asked for since `reset`.
  virtual Index count(Operation operation) = 0;
  /// The `nth` such operation from now, counting from 1, goes wrong: an acquire finds no room, an allocation, a copy or
  /// a launch throws, and a wait or a finish quietly does nothing. 0 calls it off.
  virtual void sabotage(Operation operation, Index nth) = 0;

  virtual void set_free_bytes(int device, Index bytes) = 0;
  /// Makes the test's own device memory the device's pocket until `reset`. Without one, all workspace is checked.
  virtual void set_pocket(int device, std::span<char> pocket) = 0;
  virtual Usage usage(int device) = 0;
  /// The breaches of the Device interface since this was last called. Each was also thrown as an `Error`.
  virtual std::vector<std::string> take_violations() = 0;

  /// A handle for `CallOptions::stream`, valid until the process ends. Null stands for the default stream.
  virtual void* create_stream(int device) = 0;
  /// Until `end_capture`, the stream's work goes into a graph, and nothing may wait on it or acquire workspace.
  virtual void begin_capture(void* stream) = 0;
  virtual void end_capture(void* stream) = 0;
  /// Queues the last graph that was captured on `stream`.
  virtual void replay(void* stream) = 0;
};

/// The plug-in exports `extern "C" Control* anygemm_sim_control()`.
inline constexpr const char* kControlEntry = "anygemm_sim_control";

}  // namespace anygemm::sim
