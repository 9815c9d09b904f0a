// Our operands and errors in the terms of cuBLAS and cuBLASLt.
#pragma once

#include <cublas_v2.h>

#include "anygemm/matrix.hpp"
#include "gpu/vendor.hpp"

namespace anygemm::gpu {

inline void check(cublasStatus_t status, const char* operation) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(operation, cublasGetStatusString(status));
}

inline cudaDataType data_type(Type type) {
  switch (type) {
    case Type::f32: return CUDA_R_32F;
    case Type::f64: return CUDA_R_64F;
    case Type::c64: return CUDA_C_32F;
    case Type::c128: return CUDA_C_64F;
    case Type::f16: return CUDA_R_16F;
    case Type::bf16: return CUDA_R_16BF;
    case Type::i8: return CUDA_R_8I;
    case Type::i32: return CUDA_R_32I;
  }
  return CUDA_R_64F;
}

inline cublasComputeType_t compute_type(Type output) {
  if (output == Type::i32) return CUBLAS_COMPUTE_32I;
  return output == Type::f64 || output == Type::c128 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

inline cublasOperation_t operation_on(const Matrix& x) {
  if (!x.row_major) return CUBLAS_OP_N;
  return x.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

}  // namespace anygemm::gpu
