// HIP's runtime under the names that the shared code uses. Include gpu/vendor.hpp instead.
#pragma once

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif

#include <cstddef>

namespace anygemm::gpu {

using Result = hipError_t;
using Stream = hipStream_t;
using EventHandle = hipEvent_t;
using ContextHandle = int;  ///< HIP has no contexts, only the device's ordinal.
using FftHandle = struct HipfftPlan*;

inline constexpr Result kSuccess = hipSuccess;
inline constexpr Result kNotReady = hipErrorNotReady;
inline constexpr Result kOutOfMemory = hipErrorOutOfMemory;

inline const char* text_of(Result status) { return hipGetErrorString(status); }
inline Result take_last_error() { return hipGetLastError(); }

inline Result allocate_device(void** data, std::size_t bytes) { return hipMalloc(data, bytes); }
inline Result allocate_managed(void** data, std::size_t bytes) { return hipMallocManaged(data, bytes); }
/// Coherent, so that no cache of the GPU can hold what a buffer carried before.
inline Result allocate_pinned(void** data, std::size_t bytes) {
  return hipHostMalloc(data, bytes, hipHostMallocPortable | hipHostMallocCoherent);
}
inline Result free_device(void* data) { return hipFree(data); }
inline Result free_pinned(void* data) { return hipHostFree(data); }
inline Result query_memory(std::size_t* free, std::size_t* total) { return hipMemGetInfo(free, total); }

inline Result copy_async(void* to, const void* from, std::size_t bytes, Stream stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
inline Result copy_runs_async(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t bytes, std::size_t runs, Stream stream) {
  return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, runs, hipMemcpyDefault, stream);
}

inline Result create_event(EventHandle* event) { return hipEventCreateWithFlags(event, hipEventDisableTiming); }
inline Result destroy_event(EventHandle event) { return hipEventDestroy(event); }
inline Result record_event(EventHandle event, Stream stream) { return hipEventRecord(event, stream); }
inline Result query_event(EventHandle event) { return hipEventQuery(event); }
inline Result finish_event(EventHandle event) { return hipEventSynchronize(event); }

inline Stream per_thread_stream() { return hipStreamPerThread; }
/// The null stream itself: waiting for the per-thread stream does not wait for that.
inline Stream stream_after_default() { return nullptr; }
inline Result create_side_stream(Stream* stream) { return hipStreamCreateWithFlags(stream, hipStreamNonBlocking); }
inline Result destroy_stream(Stream stream) { return hipStreamDestroy(stream); }
inline Result wait_for_event(Stream stream, EventHandle event) { return hipStreamWaitEvent(stream, event, 0); }
/// Also waits for the work on the null stream that later work of `stream` would follow.
Result finish_stream(Stream stream);
inline Result finish_device() { return hipDeviceSynchronize(); }

inline Result query_capture(Stream stream, bool* capturing) {
  hipStreamCaptureStatus capture{};
  const Result status = stream == nullptr ? kSuccess : hipStreamIsCapturing(stream, &capture);
  *capturing = capture != hipStreamCaptureStatusNone;
  return status;
}

/// Makes a device current for a scope, in which this thread may wait and allocate while a graph is captured.
class CurrentContext {
 public:
  explicit CurrentContext(ContextHandle device) noexcept {
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode_));
    // The runtime is the application's too, and an error that it left would be blamed on our next launch.
    static_cast<void>(take_last_error());
    switched_ = hipGetDevice(&before_) == hipSuccess && before_ != device && hipSetDevice(device) == hipSuccess;
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (switched_) static_cast<void>(hipSetDevice(before_));
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode_));
  }

 private:
  int before_ = 0;
  bool switched_;
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

}  // namespace anygemm::gpu
