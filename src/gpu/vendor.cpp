#include "gpu/vendor.hpp"

#include <fmt/core.h>

#include "anygemm/error.hpp"

namespace anygemm::gpu {
namespace {

[[noreturn]] void fail(const char* operation, const char* cause) {
  cudaGetLastError();  // Or the next launch would be blamed for it.
  throw Error(Status::device_failure, fmt::format("{} failed: {}", operation, cause));
}

}  // namespace

void check(cudaError_t status, const char* operation) {
  if (status != cudaSuccess) fail(operation, cudaGetErrorString(status));
}

void check(CUresult status, const char* operation) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  fail(operation, cuGetErrorString(status, &cause) == CUDA_SUCCESS ? cause : "unknown driver error");
}

void check(cublasStatus_t status, const char* operation) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(operation, cublasGetStatusString(status));
}

}  // namespace anygemm::gpu
