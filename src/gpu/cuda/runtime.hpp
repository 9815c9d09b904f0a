// CUDA's runtime under the names that the shared code uses. Include gpu/vendor.hpp instead.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>

namespace anygemm::gpu {

using Result = cudaError_t;
using Stream = cudaStream_t;
using EventHandle = cudaEvent_t;
using ContextHandle = CUcontext;
using FftHandle = int;

inline constexpr Result kSuccess = cudaSuccess;
inline constexpr Result kNotReady = cudaErrorNotReady;
inline constexpr Result kOutOfMemory = cudaErrorMemoryAllocation;

void check(CUresult status, const char* operation);

inline const char* text_of(Result status) { return cudaGetErrorString(status); }
inline Result take_last_error() { return cudaGetLastError(); }

inline Result allocate_device(void** data, std::size_t bytes) { return cudaMalloc(data, bytes); }
inline Result allocate_managed(void** data, std::size_t bytes) { return cudaMallocManaged(data, bytes); }
inline Result allocate_pinned(void** data, std::size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocPortable);
}
inline Result free_device(void* data) { return cudaFree(data); }
inline Result free_pinned(void* data) { return cudaFreeHost(data); }
inline Result query_memory(std::size_t* free, std::size_t* total) { return cudaMemGetInfo(free, total); }

inline Result copy_async(void* to, const void* from, std::size_t bytes, Stream stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}
inline Result copy_runs_async(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t bytes, std::size_t runs, Stream stream) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, runs, cudaMemcpyDefault, stream);
}

inline Result create_event(EventHandle* event) { return cudaEventCreateWithFlags(event, cudaEventDisableTiming); }
inline Result destroy_event(EventHandle event) { return cudaEventDestroy(event); }
inline Result record_event(EventHandle event, Stream stream) { return cudaEventRecord(event, stream); }
inline Result query_event(EventHandle event) { return cudaEventQuery(event); }
inline Result finish_event(EventHandle event) { return cudaEventSynchronize(event); }

inline Stream per_thread_stream() { return cudaStreamPerThread; }
/// It follows work on the legacy default stream, as a plain cuBLAS call would.
inline Stream stream_after_default() { return cudaStreamPerThread; }
inline Result create_side_stream(Stream* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking); }
inline Result destroy_stream(Stream stream) { return cudaStreamDestroy(stream); }
inline Result wait_for_event(Stream stream, EventHandle event) { return cudaStreamWaitEvent(stream, event); }
inline Result finish_stream(Stream stream) { return cudaStreamSynchronize(stream); }
inline Result finish_device() { return cudaDeviceSynchronize(); }

inline Result query_capture(Stream stream, bool* capturing) {
  cudaStreamCaptureStatus capture{};
  const Result status = cudaStreamIsCapturing(stream, &capture);
  *capturing = capture != cudaStreamCaptureStatusNone;
  return status;
}

/// Makes a device's primary context current for a scope. Unlike restoring with cudaSetDevice, this hands back exactly
/// what the caller had, and starts no context on a device that the caller never used. The scope also lets this thread
/// wait and allocate without ending the capture of a graph, its own or another thread's.
class CurrentContext {
 public:
  explicit CurrentContext(ContextHandle context) noexcept {
    CUcontext before = nullptr;
    // A failure here shows in the next checked call.
    pushed_ =
        cuCtxGetCurrent(&before) == CUDA_SUCCESS && before != context && cuCtxPushCurrent(context) == CUDA_SUCCESS;
    cuThreadExchangeStreamCaptureMode(&mode_);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    cuThreadExchangeStreamCaptureMode(&mode_);
    if (pushed_) cuCtxPopCurrent(nullptr);
  }

 private:
  bool pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace anygemm::gpu
