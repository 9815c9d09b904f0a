#include "dropin/cublas/requests.hpp"

#include <algorithm>
#include <utility>

namespace anygemm::dropin::cublas {
namespace {

/// For enumerations whose values count from 0. A C caller may pass any int.
template <class Enum>
bool is_up_to(const Enum& value, Enum last) {
  return static_cast<unsigned>(value) <= static_cast<unsigned>(last);
}

std::optional<anygemm_type> known_type(cudaDataType type) {
  switch (type) {
    case CUDA_R_32F: return ANYGEMM_FLOAT32;
    case CUDA_R_64F: return ANYGEMM_FLOAT64;
    case CUDA_C_32F: return ANYGEMM_COMPLEX64;
    case CUDA_C_64F: return ANYGEMM_COMPLEX128;
    default: return std::nullopt;
  }
}

/// `rows` and `cols` are those after the op.
anygemm_matrix matrix_of(const Operand& x, cudaDataType type, Size rows, Size cols, Size batch = 1) {
  if (x.op != CUBLAS_OP_N) std::swap(rows, cols);
  return {
      x.data, *known_type(type), ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS + static_cast<anygemm_op>(x.op), rows, cols, x.ld,
      batch,  x.stride};
}

anygemm_triangle triangle_of(cublasFillMode_t mode) {
  return mode == CUBLAS_FILL_MODE_LOWER ? ANYGEMM_LOWER : ANYGEMM_UPPER;
}

}  // namespace

MaybeRequest gemm_request(Handle handle, cudaDataType type, const Shape& shape, const void* alpha, const Operand& a,
                          const Operand& b, const void* beta, const Operand& c) {
  const auto [m, n, k, batch] = shape;
  if (!known_type(type)) return {};
  if (std::min({m, n, k, batch}) < 1 || !is_up_to(a.op, CUBLAS_OP_C) || !is_up_to(b.op, CUBLAS_OP_C)) return {};
  const Call call{
      .a = matrix_of(a, type, m, k, batch), .b = matrix_of(b, type, k, n, batch), .c = matrix_of(c, type, m, n, batch)};
  return Request{handle, call, alpha, beta};
}

MaybeRequest with_types(MaybeRequest request, cudaDataType a, cudaDataType b, cudaDataType c,
                        cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  if (!request || a != c || b != c) return {};
  request->pedantic = compute != (is_single(request->call.type()) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F) ||
                      (algorithm != CUBLAS_GEMM_DEFAULT && algorithm != CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  return request;
}

MaybeRequest update_request(Handle handle, Routine routine, cudaDataType type, cublasFillMode_t triangle, Size n,
                            Size k, const void* alpha, const Operand& a, const void* beta, const Operand& c) {
  if (std::min(n, k) < 1 || !is_up_to(a.op, CUBLAS_OP_C) || !is_up_to(triangle, CUBLAS_FILL_MODE_UPPER)) return {};
  if (type == CUDA_C_64F && a.op == (routine == Routine::herk ? CUBLAS_OP_T : CUBLAS_OP_C)) return {};
  const Call call{.routine = routine,
                  .a = matrix_of(a, type, n, k),
                  .c = matrix_of(c, type, n, n),
                  .triangle = triangle_of(triangle)};
  return Request{handle, call, alpha, beta};
}

MaybeRequest solve_request(Handle handle, cudaDataType type, cublasSideMode_t side, cublasFillMode_t triangle,
                           cublasDiagType_t diagonal, Size m, Size n, const void* alpha, const Operand& a,
                           const Operand& b) {
  if (std::min(m, n) < 1 || !is_up_to(a.op, CUBLAS_OP_C) || !is_up_to(triangle, CUBLAS_FILL_MODE_UPPER) ||
      !is_up_to(side, CUBLAS_SIDE_RIGHT) || !is_up_to(diagonal, CUBLAS_DIAG_UNIT)) {
    return {};
  }
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  const Call call{.routine = Routine::trsm,
                  .a = matrix_of(a, type, order, order),
                  .c = matrix_of(b, type, m, n),
                  .triangle = triangle_of(triangle),
                  .side = side == CUBLAS_SIDE_LEFT ? ANYGEMM_LEFT : ANYGEMM_RIGHT,
                  .diagonal = diagonal == CUBLAS_DIAG_UNIT ? ANYGEMM_UNIT : ANYGEMM_NON_UNIT};
  return Request{handle, call, alpha, nullptr};
}

}  // namespace anygemm::dropin::cublas
