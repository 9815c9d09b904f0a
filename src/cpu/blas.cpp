#include "cpu/blas.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/types.hpp"

// The last two arguments are the lengths of Fortran's strings.
using FortranGemm = void(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                         const void* alpha, const void* a, const int* lda, const void* b, const int* ldb,
                         const void* beta, void* c, const int* ldc, std::size_t, std::size_t);
extern "C" FortranGemm sgemm_, dgemm_, cgemm_, zgemm_;  // NOLINT(readability-identifier-naming)

namespace anygemm::cpu {
namespace {

FortranGemm* routine_for(Type type) {
  switch (type) {
    case Type::f32: return sgemm_;
    case Type::f64: return dgemm_;
    case Type::c64: return cgemm_;
    case Type::c128: return zgemm_;
    default: return nullptr;
  }
}

const char* operation_on(const Matrix& x) {
  if (!x.row_major) return "N";
  return x.conjugated ? "C" : "T";
}

}  // namespace

bool blas_accepts(const Matrix& x) {
  const auto alignment = static_cast<std::uintptr_t>(size_of(x.type) / (is_complex(x.type) ? 2 : 1));
  return routine_for(x.type) != nullptr && (x.row_major || !x.conjugated) &&
         reinterpret_cast<std::uintptr_t>(x.data) % alignment == 0 &&
         std::max({x.rows, x.cols, x.ld}) <= std::numeric_limits<int>::max();
}

void blas_gemm(const Product& product) {
  const auto m = static_cast<int>(product.c.rows);
  const auto n = static_cast<int>(product.c.cols);
  const auto k = static_cast<int>(product.a.cols);
  const auto lda = static_cast<int>(product.a.ld);
  const auto ldb = static_cast<int>(product.b.ld);
  const auto ldc = static_cast<int>(product.c.ld);
  visit_type(product.c.type, [&]<class T>(T) {
    const T alpha = scalar_as<T>(product.alpha);
    const T beta = scalar_as<T>(product.beta);
    routine_for(product.c.type)(operation_on(product.a), operation_on(product.b), &m, &n, &k, &alpha, product.a.data,
                                &lda, product.b.data, &ldb, &beta, product.c.data, &ldc, 1, 1);
  });
}

}  // namespace anygemm::cpu
