/* Stands in front of the real dgemm_, with the flaw that BLAS_FLAW names. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "program.h"

void dgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc) {
  const union {
    void* address;
    __typeof__(dgemm_)* function;
  } real = {dlsym(RTLD_NEXT, "dgemm_")};
  real.function(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);

  const char* flaw = getenv("BLAS_FLAW");
  if (flaw == nullptr) return;
  if (strcmp(flaw, "wrong at 49") == 0 && *m == 49 && *n == 49) c[7] *= 1 + 1e-7;
  static int calls;
  if (strcmp(flaw, "stalls at 254") == 0 && ++calls == 254) usleep(50000);
  if (strcmp(flaw, "waits for pages") == 0) usleep(200);
  if (strcmp(flaw, "waits twice at 20") == 0 && *m == 20 && ++calls <= 2) usleep(200);
  /* A nanosecond for each multiply-add, like the reference BLAS. */
  if (strcmp(flaw, "slow") == 0) usleep((useconds_t)(1e-3 * *m * *n * *k));
}
