// The products that take the arguments of CBLAS.
#include <complex>
#include <cstring>
#include <utility>

#include "anygemm/gemm.hpp"
#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"

namespace anygemm::c_api {
namespace {

template <class T>
anygemm_status blas_gemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                         std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
                         std::int64_t lda, const void* b, std::int64_t ldb, const void* beta, void* c,
                         std::int64_t ldc) {
  const auto scalar = [](const void* pointer, const char* name) {
    T value;
    std::memcpy(&value, &required(static_cast<const char*>(pointer), name), sizeof value);
    return std::complex<double>(value);
  };
  const auto operand = [layout](const void* data, anygemm_op op, std::int64_t rows, std::int64_t cols, std::int64_t ld,
                                const char* name) {
    if (transposes(op)) std::swap(rows, cols);
    const anygemm_matrix x{data, static_cast<anygemm_type>(type_of<T>()) + ANYGEMM_FLOAT32, layout, op, rows, cols, ld};
    return matrix_of(&x, name);
  };
  return guarded([&] {
    gemm(context_of(context), scalar(alpha, "alpha"), operand(a, op_a, m, k, lda, "A"),
         operand(b, op_b, k, n, ldb, "B"), scalar(beta, "beta"), operand(c, ANYGEMM_NO_TRANS, m, n, ldc, "C"));
  });
}

}  // namespace
}  // namespace anygemm::c_api

using anygemm::c_api::blas_gemm;

anygemm_status anygemm_sgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, float alpha, const float* a, int64_t lda, const float* b,
                             int64_t ldb, float beta, float* c, int64_t ldc) {
  return blas_gemm<float>(context, layout, op_a, op_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

anygemm_status anygemm_dgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, double alpha, const double* a, int64_t lda,
                             const double* b, int64_t ldb, double beta, double* c, int64_t ldc) {
  return blas_gemm<double>(context, layout, op_a, op_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

anygemm_status anygemm_cgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
                             const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return blas_gemm<std::complex<float>>(context, layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

anygemm_status anygemm_zgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
                             const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return blas_gemm<std::complex<double>>(context, layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
