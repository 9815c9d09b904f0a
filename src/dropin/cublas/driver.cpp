#include "dropin/cublas/driver.hpp"

#include <cuda.h>
#include <dlfcn.h>

namespace anygemm::dropin::cublas {
namespace {

/// Calls a function of the driver, whose type is `Function`.
template <class Function, class... Arguments>
bool succeeds(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  return function != nullptr && reinterpret_cast<Function*>(function)(arguments...) == CUDA_SUCCESS;
}

#define SUCCEEDS(function, ...) succeeds<decltype(function)>(#function, __VA_ARGS__)

}  // namespace

std::optional<int> primary_device() {
  CUcontext current = nullptr;
  CUcontext primary = nullptr;
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  if (!SUCCEEDS(cuCtxGetCurrent, &current) || !SUCCEEDS(cuCtxGetDevice, &device) ||
      !SUCCEEDS(cuDevicePrimaryCtxGetState, device, &flags, &active) || active == 0 ||
      !SUCCEEDS(cuDevicePrimaryCtxRetain, &primary, device) || !SUCCEEDS(cuDevicePrimaryCtxRelease_v2, device)) {
    return std::nullopt;
  }
  return current == primary ? std::optional<int>(device) : std::nullopt;
}

bool runs_now(void* stream) {
  CUstreamCaptureStatus status{};
  return SUCCEEDS(cuStreamIsCapturing, static_cast<CUstream>(stream), &status) &&
         status == CU_STREAM_CAPTURE_STATUS_NONE;
}

bool fetch(void* to, const void* from, std::size_t bytes, void* stream) {
  return SUCCEEDS(cuMemcpyDtoHAsync_v2, to, reinterpret_cast<CUdeviceptr>(from), bytes,
                  static_cast<CUstream>(stream)) &&
         SUCCEEDS(cuStreamSynchronize, static_cast<CUstream>(stream));
}

}  // namespace anygemm::dropin::cublas
