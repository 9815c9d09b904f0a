#include "dropin/cublas/driver.hpp"

#include <dlfcn.h>

namespace anygemm::dropin::cublas {
namespace {

void* find_in_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver == nullptr ? nullptr : dlsym(driver, name);
}

/// Each use looks its function up once.
#define SUCCEEDS(function, ...)                                                                    \
  [&] {                                                                                            \
    static auto* const found = reinterpret_cast<decltype(&(function))>(find_in_driver(#function)); \
    return found != nullptr && found(__VA_ARGS__) == CUDA_SUCCESS;                                 \
  }()

}  // namespace

int current_device() {
  CUdevice device = 0;
  return SUCCEEDS(cuCtxGetDevice, &device) ? device : -1;
}

std::optional<int> primary_device() {
  CUcontext current = nullptr;
  CUcontext primary = nullptr;
  const CUdevice device = current_device();
  unsigned flags = 0;
  int active = 0;
  if (device < 0 || !SUCCEEDS(cuCtxGetCurrent, &current) ||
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

void BesideCaptures::exchange() { SUCCEEDS(cuThreadExchangeStreamCaptureMode, &mode_); }

bool fetch(void* to, const void* from, std::size_t bytes, void* stream) {
  return SUCCEEDS(cuMemcpyDtoHAsync_v2, to, reinterpret_cast<CUdeviceptr>(from), bytes,
                  static_cast<CUstream>(stream)) &&
         SUCCEEDS(cuStreamSynchronize, static_cast<CUstream>(stream));
}

}  // namespace anygemm::dropin::cublas
