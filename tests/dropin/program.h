/* What the programs of these tests share. Their matrices hold small integers, so every result is exact. */
#ifndef ANYGEMM_TESTS_DROPIN_PROGRAM_H
#define ANYGEMM_TESTS_DROPIN_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

/* Ends the process at once if `holds` is false. */
void expect(bool holds, const char* what, int line);

typedef struct {
  const char* name;
  void (*run)(void);
} Scenario;

/* Runs those that the command line names, in its order. Returns the exit status. */
int run_scenarios(char** arguments, const Scenario* scenarios, int count);

/* Square and column-major; `expected` is A B. */
typedef struct {
  int n;
  double* a;
  double* b;
  double* c;
  double* expected;
} Product;

Product make_product(int n, int seed);
void free_product(Product product);
/* C = A B + beta C, by dgemm_. */
void multiply(Product product, double beta);
bool holds_multiple(Product product, double factor);
/* Makes a product, multiplies, and expects the right result. */
void check_product(int n, int seed);

void dgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc);

#endif
