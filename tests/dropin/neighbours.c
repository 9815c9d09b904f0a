/* A program that is not position-independent, takes the address of dgemm_, and has a dgemm of its own. */
#include <stdio.h>

#include "program.h"

double dgemm(int n, double alpha, const double* a, float beta, const double* b);

int main(void) {
  __typeof__(dgemm_)* volatile routine = dgemm_;
  const int one = 1;
  const double a = 2;
  const double b = 3;
  double c = 1;
  routine("N", "N", &one, &one, &one, &a, &a, &one, &b, &one, &b, &c, &one);
  printf("%g %g\n", c, dgemm(1, 0.5, &a, 0.25F, &b));
  return 0;
}
