// A cuBLAS that only notes its calls, and a driver with one context.
#pragma once

#include <cuda.h>

#include <string>

#include "dropin/cublas/api.hpp"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  void* stream = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  int processors = 0;
};

namespace anygemm::test {

/// The mock exports one as `mock_state`.
struct MockState {
  int device = 0;
  bool in_primary_context = true;
  bool capturing = false;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  void* latest_stream = nullptr;  ///< That was asked whether it captures.
  int scalars_fetched = 0;
  std::string latest_call;  ///< Its arguments that are not pointers.
};

/// What the mock's routines return.
inline constexpr cublasStatus_t kPassedOn = CUBLAS_STATUS_LICENSE_ERROR;

}  // namespace anygemm::test
