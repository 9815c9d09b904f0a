// The arguments of cuBLAS's routines as calls of ours. Nothing results for other types, and for arguments that only
// cuBLAS should judge.
#pragma once

#include <cstdint>
#include <optional>

#include "dropin/call.hpp"
#include "dropin/cublas/api.hpp"

namespace anygemm::dropin::cublas {

using Size = std::int64_t;
/// Empty in the legacy interface.
using Handle = std::optional<cublasHandle_t>;

struct Request {
  Handle handle;
  Call call;  ///< Without alpha and beta, which may be in device memory.
  const void* alpha;
  const void* beta;
  bool pedantic = false;  ///< The call itself names an algorithm or a precision, or forbids shortcuts.
};
using MaybeRequest = std::optional<Request>;

struct Operand {
  const void* data;
  Size ld;
  cublasOperation_t op = CUBLAS_OP_N;
  Size stride = 0;
};

struct Shape {
  Size m;
  Size n;
  Size k;
  Size batch = 1;
};

MaybeRequest gemm_request(Handle handle, cudaDataType type, const Shape& shape, const void* alpha, const Operand& a,
                          const Operand& b, const void* beta, const Operand& c);
/// The same for the routines that name all their types.
MaybeRequest with_types(MaybeRequest request, cudaDataType a, cudaDataType b, cudaDataType c,
                        cublasComputeType_t compute, cublasGemmAlgo_t algorithm);

MaybeRequest update_request(Handle handle, Routine routine, cudaDataType type, cublasFillMode_t triangle, Size n,
                            Size k, const void* alpha, const Operand& a, const void* beta, const Operand& c);

MaybeRequest solve_request(Handle handle, cudaDataType type, cublasSideMode_t side, cublasFillMode_t triangle,
                           cublasDiagType_t diagonal, Size m, Size n, const void* alpha, const Operand& a,
                           const Operand& b);

}  // namespace anygemm::dropin::cublas
