/* A program that keeps arrays on the GPU with anygemm's regions, and still calls the plain BLAS. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "anygemm/anygemm.h"
#include "program.h"

void dtrsm_(const char* side, const char* triangle, const char* op, const char* diagonal, const int* m, const int* n,
            const double* alpha, const double* a, const int* lda, double* b, const int* ldb);
void dsyrk_(const char* triangle, const char* op, const int* n, const int* k, const double* alpha, const double* a,
            const int* lda, const double* beta, double* c, const int* ldc);

enum { kSide = 24 };

static anygemm_matrix columns(const double* data, int count) {
  return (anygemm_matrix){data, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, kSide, count, kSide};
}

static anygemm_region* hold(anygemm_access access, const double* data, int count) {
  const anygemm_matrix matrix = columns(data, count);
  const anygemm_clause clause = {access, &matrix};
  anygemm_region* region = nullptr;
  EXPECT(anygemm_region_begin(nullptr, &clause, 1, &region) == ANYGEMM_SUCCESS);
  return region;
}

/* A, B and C, which lie side by side. */
static anygemm_region* hold_all(Product product) { return hold(ANYGEMM_INOUT, product.a, 3 * kSide); }

static void end(anygemm_region* region) { EXPECT(anygemm_region_end(region) == ANYGEMM_SUCCESS); }

static double* on_device(const double* held) {
  const anygemm_matrix matrix = columns(held, kSide);
  anygemm_matrix view;
  EXPECT(anygemm_device_view(&matrix, &view) == ANYGEMM_SUCCESS && view.data != held && view.ld == kSide);
  return (double*)view.data;
}

static void region(void) {
  const Product product = make_product(kSide, 0);
  anygemm_region* held = hold_all(product);
  const int64_t moved = anygemm_bytes_moved();
  for (int step = 0; step < 3; ++step) multiply(product, step > 0);
  EXPECT(anygemm_bytes_moved() == moved && isnan(product.c[0]));
  end(held);
  EXPECT(holds_multiple(product, 3));
  free_product(product);
}

/* C = A^T A in the upper triangle, and then that triangle solves for its own first column. */
static void level3_in_region(void) {
  const Product p = make_product(kSide, 0);
  const int one_column = 1;
  const double one = 1;
  const double zero = 0;
  double square = 0;
  for (int i = 0; i < kSide; ++i) square += p.a[i] * p.a[i];
  for (int i = 0; i < kSide; ++i) p.b[i] = i == 0 ? square : 0;
  anygemm_region* held = hold_all(p);
  const int64_t moved = anygemm_bytes_moved();
  dsyrk_("U", "T", &p.n, &p.n, &one, p.a, &p.n, &zero, p.c, &p.n);
  dtrsm_("L", "U", "N", "N", &p.n, &one_column, &one, p.c, &p.n, p.b, &p.n);
  EXPECT(anygemm_bytes_moved() == moved);
  end(held);
  EXPECT(p.c[0] == square && isnan(p.c[1]) && fabs(p.b[0] - 1) < 1e-15 && p.b[1] == 0);
  free_product(p);
}

/* Each of the seven ways to put at least one operand in device memory. */
static void device_pointers(void) {
  for (int which = 1; which < 8; ++which) {
    const Product host = make_product(kSide, which);
    const Product other = make_product(kSide, which);
    anygemm_region* held = hold_all(other);
    multiply((Product){kSide, which & 1 ? on_device(other.a) : host.a, which & 2 ? on_device(other.b) : host.b,
                       which & 4 ? on_device(other.c) : host.c},
             0);
    end(held);
    EXPECT(holds_multiple(which & 4 ? other : host, 1));
    free_product(host);
    free_product(other);
  }
}

static void partly_held(void) {
  static double c[kSide * kSide];
  static Product product;
  static anygemm_region* held;
  product = make_product(kSide, 0);
  held = hold(ANYGEMM_INOUT, c, kSide / 2);
  multiply((Product){kSide, product.a, product.b, c}, 0);
  puts("the call returned");
  end(held);
}

/* On the simulator only. */
static void managed(void) {
  const union {
    void* address;
    double* (*function)(int64_t);
  } allocate = {dlsym(dlopen("libsim_memory.so", RTLD_NOW), "sim_allocate_managed")};
  const Product host = make_product(20, 0);
  const int entries = host.n * host.n;
  double* all = allocate.function(3 * sizeof(double) * entries);
  memcpy(all, host.a, 3 * sizeof(double) * entries);
  const Product product = {host.n, all, all + entries, all + entries + entries, host.expected};
  for (int call = 0; call < 60; ++call) multiply(product, call > 0);
  EXPECT(holds_multiple(product, 60));
  free_product(host);
}

static void small(void) { check_product(8, 0); }
static void large(void) { check_product(400, 0); }

/* Enough calls like those above, on host arrays, that the drop-in stops looking at each. */
static void look_alikes(void) {
  const Product product = make_product(kSide, 0);
  for (int call = 0; call < 300; ++call) multiply(product, call % 2);
  EXPECT(holds_multiple(product, 2));
  free_product(product);
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"region", region},
                                       {"level3_in_region", level3_in_region},
                                       {"device_pointers", device_pointers},
                                       {"partly_held", partly_held},
                                       {"managed", managed},
                                       {"small", small},
                                       {"large", large},
                                       {"look_alikes", look_alikes}};
  return count > 1 ? run_scenarios(arguments, scenarios, COUNT(scenarios)) : 3;
}
