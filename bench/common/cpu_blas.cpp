#include "common/cpu_blas.hpp"

#include <cstddef>

// The last two arguments are the lengths of Fortran's strings.
using FortranGemm = void(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                         const void* alpha, const void* a, const int* lda, const void* b, const int* ldb,
                         const void* beta, void* c, const int* ldc, std::size_t, std::size_t);
extern "C" FortranGemm dgemm_, zgemm_;

namespace bench {
namespace {

template <class T>
void call(FortranGemm* routine, const Product<T>& x) {
  const T one = 1;
  const T zero = 0;
  const int m = x.c.rows(), n = x.c.cols(), k = x.a.cols();
  const int lda = x.a.ld(), ldb = x.b.ld(), ldc = x.c.ld();
  routine("N", "N", &m, &n, &k, &one, x.a.data(), &lda, x.b.data(), &ldb, &zero, x.c.data(), &ldc, 1, 1);
}

}  // namespace

void blas_gemm(const Product<double>& x) { call(dgemm_, x); }
void blas_gemm(const Product<Complex>& x) { call(zgemm_, x); }

}  // namespace bench
