/* No part of a BLAS. */
__attribute__((visibility("default"))) double dgemm(int n, double alpha, const double* a, float beta, const double* b) {
  return n + alpha * *a + beta * *b;
}
