// The vendor's headers, and checks that turn their statuses into `Error`s.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

namespace anygemm::gpu {

using Stream = cudaStream_t;

void check(cudaError_t status, const char* operation);
void check(CUresult status, const char* operation);
void check(cublasStatus_t status, const char* operation);

/// Checks the launch that came just before.
inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

/// Makes a device's primary context current for a scope. Unlike restoring with cudaSetDevice, this hands back exactly
/// what the caller had, and starts no context on a device that the caller never used.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) noexcept {
    CUcontext before = nullptr;
    // A failure here shows in the next checked call.
    pushed_ =
        cuCtxGetCurrent(&before) == CUDA_SUCCESS && before != context && cuCtxPushCurrent(context) == CUDA_SUCCESS;
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (pushed_) cuCtxPopCurrent(nullptr);
  }

 private:
  bool pushed_;
};

}  // namespace anygemm::gpu
