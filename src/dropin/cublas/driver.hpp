// What the drop-in asks of the driver that the application has loaded. A failure is an answer of "no".
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>

namespace anygemm::dropin::cublas {

/// -1 if there is none.
int current_device();

/// The index of the current device, if the current context is its primary one, which the engine shares.
std::optional<int> primary_device();

/// Whether work on `stream` runs, instead of being recorded into a graph.
bool runs_now(void* stream);

/// While any thread records a graph, CUDA forbids the others to wait or allocate, and trying would ruin the graph.
/// cuBLAS does neither, so the program does not expect it. This lifts the ban for this thread.
class BesideCaptures {
 public:
  BesideCaptures() { exchange(); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { exchange(); }

 private:
  void exchange();

  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Copies from device memory after the work on `stream` so far, and waits.
bool fetch(void* to, const void* from, std::size_t bytes, void* stream);

}  // namespace anygemm::dropin::cublas
