#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void expect(bool holds, const char* what, int line) {
  if (holds) return;
  (void)fprintf(stderr, "line %d expected %s\n", line, what);
  _Exit(2);
}

int run_scenarios(char** arguments, const Scenario* scenarios, int count) {
  while (*++arguments != nullptr) {
    int i = 0;
    while (i < count && strcmp(scenarios[i].name, *arguments) != 0) ++i;
    if (i == count) return 3;
    scenarios[i].run();
  }
  return 0;
}

/* A(i, p) = x(i) + y(p) and B(p, j) = z(p) w(j), so that the product takes only n^2 steps. */
Product make_product(int n, int seed) {
  const size_t size = (size_t)n * n;
  double* block = malloc(4 * size * sizeof *block);
  if (block == nullptr) abort();
  const Product product = {n, block, block + size, block + 2 * size, block + 3 * size};
  int sum_z = 0;
  int sum_yz = 0;
  for (int p = 0; p < n; ++p) {
    sum_z += p % 3 + 1;
    sum_yz += p % 5 * (p % 3 + 1);
  }
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      const int x = (i + seed) % 7 + 1;
      const int w = (j + seed) % 11 + 1;
      const int at = i + j * n;
      product.a[at] = x + j % 5;
      product.b[at] = (i % 3 + 1) * w;
      product.c[at] = NAN;
      product.expected[at] = (x * sum_z + sum_yz) * w;
    }
  }
  return product;
}

void free_product(Product product) { free(product.a); }

void multiply(Product product, double beta) {
  const double one = 1;
  const int* n = &product.n;
  dgemm_("N", "N", n, n, n, &one, product.a, n, product.b, n, &beta, product.c, n);
}

bool holds_multiple(Product product, double factor) {
  for (int i = 0; i < product.n * product.n; ++i) {
    if (product.c[i] != factor * product.expected[i]) return false;
  }
  return true;
}

void check_product(int n, int seed) {
  const Product product = make_product(n, seed);
  multiply(product, 0);
  EXPECT(holds_multiple(product, 1));
  free_product(product);
}
