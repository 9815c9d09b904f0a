/* No part of a BLAS. */
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
__attribute__((visibility("default"))) double dgemm(int n, double alpha, const double* a, float beta, const double* b) {
  return n + alpha * *a + beta * *b;
}
