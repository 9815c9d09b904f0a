// cuBLAS's first interface, which Fortran codes still use: letters, scalars by value and no handle.
#include <algorithm>
#include <cctype>
#include <string_view>

#include "dropin/cublas/takeover.hpp"

using namespace anygemm::dropin;
using namespace anygemm::dropin::cublas;

namespace {

/// The letter's place in `letters`, or the place after them. cuBLAS's enumerations leave room for that.
unsigned place_of(char letter, std::string_view letters) {
  return std::min(letters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(letter)))), letters.size());
}

cublasOperation_t op_of(char letter) { return static_cast<cublasOperation_t>(place_of(letter, "NTC")); }
cublasFillMode_t triangle_of(char letter) { return static_cast<cublasFillMode_t>(place_of(letter, "LU")); }

MaybeRequest legacy_solve(cudaDataType type, char side, char triangle, char diagonal, Size m, Size n, const void* alpha,
                          const Operand& a, const Operand& b) {
  const unsigned which_side = place_of(side, "LR");
  const unsigned which_diagonal = place_of(diagonal, "NU");
  if (which_side > 1 || which_diagonal > 1) return {};
  return solve_request(std::nullopt, type, static_cast<cublasSideMode_t>(which_side), triangle_of(triangle),
                       static_cast<cublasDiagType_t>(which_diagonal), m, n, alpha, a, b);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)

#define GEMM(name, T, type)                                                                                           \
  ANYGEMM_API void name(char op_a, char op_b, int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, \
                        T beta, T* c, int ldc) {                                                                      \
    stand_in<void>(ANYGEMM_ENTRY,                                                                                     \
                   gemm_request(std::nullopt, type, {m, n, k}, &alpha, {a, lda, op_of(op_a)}, {b, ldb, op_of(op_b)},  \
                                &beta, {c, ldc}),                                                                     \
                   op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                                         \
  }

#define UPDATE(name, routine, Factor, T, type)                                                                      \
  ANYGEMM_API void name(char triangle, char op, int n, int k, Factor alpha, const T* a, int lda, Factor beta, T* c, \
                        int ldc) {                                                                                  \
    stand_in<void>(ANYGEMM_ENTRY,                                                                                   \
                   update_request(std::nullopt, routine, type, triangle_of(triangle), n, k, &alpha,                 \
                                  {a, lda, op_of(op)}, &beta, {c, ldc}),                                            \
                   triangle, op, n, k, alpha, a, lda, beta, c, ldc);                                                \
  }

#define SOLVE(name, T, type)                                                                                          \
  ANYGEMM_API void name(char side, char triangle, char op, char diagonal, int m, int n, T alpha, const T* a, int lda, \
                        T* b, int ldb) {                                                                              \
    stand_in<void>(ANYGEMM_ENTRY,                                                                                     \
                   legacy_solve(type, side, triangle, diagonal, m, n, &alpha, {a, lda, op_of(op)}, {b, ldb}), side,   \
                   triangle, op, diagonal, m, n, alpha, a, lda, b, ldb);                                              \
  }

// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
GEMM(cublasSgemm, float, CUDA_R_32F)
GEMM(cublasCgemm, cuComplex, CUDA_C_32F)
GEMM(cublasDgemm, double, CUDA_R_64F)
GEMM(cublasZgemm, cuDoubleComplex, CUDA_C_64F)
UPDATE(cublasDsyrk, Routine::syrk, double, double, CUDA_R_64F)
UPDATE(cublasZsyrk, Routine::syrk, cuDoubleComplex, cuDoubleComplex, CUDA_C_64F)
UPDATE(cublasZherk, Routine::herk, double, cuDoubleComplex, CUDA_C_64F)
SOLVE(cublasDtrsm, double, CUDA_R_64F)
SOLVE(cublasZtrsm, cuDoubleComplex, CUDA_C_64F)

ANYGEMM_API cublasStatus_t cublasSetKernelStream(cudaStream_t stream) {  // NOLINT(readability-identifier-naming)
  const cublasStatus_t status = stand_in(ANYGEMM_ENTRY, {}, stream);
  if (status == CUBLAS_STATUS_SUCCESS) set_legacy_stream(stream);
  return status;
}

/// The next `cublasInit` starts on the default stream again.
ANYGEMM_API cublasStatus_t cublasShutdown() {  // NOLINT(readability-identifier-naming)
  set_legacy_stream(nullptr);
  return stand_in(ANYGEMM_ENTRY, {});
}
}
