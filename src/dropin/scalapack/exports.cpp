// The names under which programs call PBLAS.
#include "dropin/scalapack/dispatch.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-internal-linkage)

#define PGEMM(name, type)                                                                                         \
  ANYGEMM_API void name(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,             \
                        const void* alpha, const void* a, const int* ia, const int* ja, const int* desc_a,        \
                        const void* b, const int* ib, const int* jb, const int* desc_b, const void* beta,         \
                        const void* c, const int* ic, const int* jc, const int* desc_c) {                         \
    anygemm::dropin::scalapack::dispatch(                                                                         \
        type, {op_a, op_b, m, n, k, alpha, {a, ia, ja, desc_a}, {b, ib, jb, desc_b}, beta, {c, ic, jc, desc_c}}); \
  }

extern "C" {

PGEMM(psgemm_, ANYGEMM_FLOAT32)
PGEMM(pdgemm_, ANYGEMM_FLOAT64)
PGEMM(pcgemm_, ANYGEMM_COMPLEX64)
PGEMM(pzgemm_, ANYGEMM_COMPLEX128)

/// Keeps the search for the application's routines from finding these: see cpu/loaded_blas.hpp.
ANYGEMM_API void anygemm_stands_in() {}
}

// NOLINTEND(bugprone-macro-parentheses, misc-use-internal-linkage)
