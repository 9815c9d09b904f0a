#include "mock.hpp"

#include <cstring>
#include <sstream>
#include <utility>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming,
// readability-named-parameter, misc-use-internal-linkage)

extern "C" {
anygemm::test::MockState mock_state;
}

namespace {

cublasStatus_t note(const auto&... arguments) {
  std::ostringstream text;
  ((text << arguments << ' '), ...);
  mock_state.latest_call = text.str();
  return anygemm::test::kPassedOn;
}

template <class Value>
cublasStatus_t read(cublasHandle_t handle, Value cublasContext::* member, Value* value) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  *value = handle->*member;
  return CUBLAS_STATUS_SUCCESS;
}

template <class Value>
CUresult answer(Value* to, Value value) {
  *to = value;
  return CUDA_SUCCESS;
}

CUcontext context(bool primary) { return primary ? reinterpret_cast<CUcontext>(&mock_state) : nullptr; }

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t*) { return note("create"); }
cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  return read(handle, &cublasContext::stream, reinterpret_cast<void**>(stream));
}
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return read(handle, &cublasContext::pointers, mode);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return read(handle, &cublasContext::math, mode);
}
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t handle, int* count) {
  return read(handle, &cublasContext::processors, count);
}

cublasStatus_t cublasDgemm_v2(cublasHandle_t, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                              const double* alpha, const double*, int lda, const double*, int ldb, const double* beta,
                              double*, int ldc) {
  return note(op_a, op_b, m, n, k, *alpha, lda, ldb, *beta, ldc);
}
cublasStatus_t cublasCgemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const cuComplex*,
                              const cuComplex*, int, const cuComplex*, int, const cuComplex*, cuComplex*, int) {
  return note("cgemm");
}
void cublasDgemm(char op_a, char op_b, int m, int n, int k, double alpha, const double*, int lda, const double*,
                 int ldb, double beta, double*, int ldc) {
  note(op_a, op_b, m, n, k, alpha, lda, ldb, beta, ldc);
}
cublasStatus_t cublasSetKernelStream(cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasShutdown() { return CUBLAS_STATUS_SUCCESS; }

CUresult cuCtxGetCurrent(CUcontext* current) { return answer(current, context(mock_state.in_primary_context)); }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, mock_state.device); }
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) { return answer(active, 1); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* primary, CUdevice) { return answer(primary, context(true)); }
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice) { return CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  mock_state.latest_stream = stream;
  return answer(status, mock_state.capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute*, void**, CUdeviceptr) {
  return CUDA_ERROR_DEINITIALIZED;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return answer(mode, std::exchange(mock_state.capture_mode, *mode));
}
/// As if another thread were recording a graph.
CUresult cuStreamSynchronize(CUstream) {
  return mock_state.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                                                  : CUDA_SUCCESS;
}
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream) {
  std::memcpy(to, reinterpret_cast<const void*>(from), bytes);  // NOLINT(performance-no-int-to-ptr)
  ++mock_state.scalars_fetched;
  return CUDA_SUCCESS;
}
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming,
// readability-named-parameter, misc-use-internal-linkage)
