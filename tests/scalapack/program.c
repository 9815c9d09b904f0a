/* A ScaLAPACK program that runs the scenarios named on its command line. Its entries are small integers. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "anygemm/anygemm.h"
#include "scalapack/blacs.h"

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { kRowBlock = 4, kRowSource = 6, kLd = 8, kShortDescriptor = 9, kLarge = 512 };

static void fail(const char* condition, int line) {
  (void)fprintf(stderr, "line %d: %s does not hold\n", line, condition);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static int reported_info = 0;

/* PBLAS's own would abort the job. */
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
void PB_Cabort(int context, const char* routine, int info) {
  (void)context;
  EXPECT(strcmp(routine, "PDGEMM") == 0 && reported_info == 0);
  reported_info = info;
}

typedef struct {
  int context, rows, cols, row, col;
} Grid;

static Grid grid_of(int context) {
  Grid grid = {context};
  Cblacs_gridinfo(context, &grid.rows, &grid.cols, &grid.row, &grid.col);
  return grid;
}

static Grid make_grid(const char* order, int rows, int cols) {
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, order, rows, cols);
  return grid_of(context);
}

static void leave(Grid grid) {
  if (grid.context >= 0) Cblacs_gridexit(grid.context);
}

typedef struct {
  int descriptor[kShortDescriptor];
  int rows, cols; /* This rank's. */
  double* data;   /* Null if it has no entry. */
} Matrix;

static int global(int local, int block, int part, int parts) {
  return (local / block * parts + part) * block + local % block;
}

static double entry_of_a(int row, int col) { return (row * 3 + col * 5) % 7 - 3; }
static double entry_of_b(int row, int col) { return (row * 7 + col * 2) % 11 - 5; }
static double not_a_number(int row, int col) { return NAN + row + col; }

static Matrix make_matrix(Grid grid, int rows, int cols, int block, double (*entry)(int, int)) {
  const int source = 0;
  Matrix x = {{1, grid.context, rows, cols, block, block, source, source, 1}};
  x.rows = numroc_(&rows, &block, &grid.row, &source, &grid.rows);
  x.cols = numroc_(&cols, &block, &grid.col, &source, &grid.cols);
  if (x.rows > 0) x.descriptor[kLd] = x.rows;
  if (x.rows > 0 && x.cols > 0) x.data = malloc(sizeof(double) * x.rows * x.cols);
  for (int j = 0; j < x.cols; ++j) {
    for (int i = 0; i < x.rows; ++i)
      x.data[i + j * x.rows] = entry(global(i, block, grid.row, grid.rows), global(j, block, grid.col, grid.cols));
  }
  return x;
}

typedef struct {
  Grid grid;
  int m, n, k, block;
  Matrix a, b, c;
} Product;

/* C is full of NaN. */
static Product make_product(Grid grid, int m, int n, int k, int block) {
  return (Product){grid,
                   m,
                   n,
                   k,
                   block,
                   make_matrix(grid, m, k, block, entry_of_a),
                   make_matrix(grid, k, n, block, entry_of_b),
                   make_matrix(grid, m, n, block, not_a_number)};
}

static void multiply(const Product* p) {
  const int first = 1;
  const double one = 1;
  const double zero = 0;
  pdgemm_("n", "N", &p->m, &p->n, &p->k, &one, p->a.data, &first, &first, p->a.descriptor, p->b.data, &first, &first,
          p->b.descriptor, &zero, p->c.data, &first, &first, p->c.descriptor);
}

static void check_and_free(const Product* p) {
  /* A repeats every 7 rows, and B every 11 columns. */
  double sums[7][11] = {{0}};
  for (int i = 0; i < 7 * 11; ++i) {
    for (int l = 0; l < p->k; ++l) sums[i / 11][i % 11] += entry_of_a(i / 11, l) * entry_of_b(l, i % 11);
  }
  for (int j = 0; j < p->c.cols; ++j) {
    const int col = global(j, p->block, p->grid.col, p->grid.cols);
    for (int i = 0; i < p->c.rows; ++i)
      EXPECT(p->c.data[i + j * p->c.rows] == sums[global(i, p->block, p->grid.row, p->grid.rows) % 7][col % 11]);
  }
  EXPECT(reported_info == 0);
  free(p->a.data);
  free(p->b.data);
  free(p->c.data);
}

static void multiply_and_leave(Grid grid, int m, int n, int k, int block) {
  if (grid.context < 0) return;
  const Product product = make_product(grid, m, n, k, block);
  multiply(&product);
  check_and_free(&product);
  leave(grid);
}

static void small(void) { multiply_and_leave(make_grid("R", 2, 1), 20, 20, 20, 4); }
static void thin(void) { multiply_and_leave(make_grid("R", 2, 1), 2 * kLarge, 2 * kLarge, 48, 32); }
static void short_blocks(void) { multiply_and_leave(make_grid("R", 2, 1), 2 * kLarge, 2 * kLarge, 40, 4); }
static void large(void) { multiply_and_leave(make_grid("R", 2, 1), kLarge, kLarge, kLarge, 32); }

/* Two ranks have none of B. */
static void empty_ranks(void) { multiply_and_leave(make_grid("R", 4, 1), 300, 300, 128, 64); }

/* Each grid gets the context number of the one before. */
static void orders(void) {
  multiply_and_leave(make_grid("R", 2, 3), 31, 29, 23, 4);
  multiply_and_leave(make_grid("C", 2, 3), 31, 29, 23, 4);
  const int ranks[] = {6, 2, 0, 5, 1, 4};
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridmap(&context, ranks, 2, 2, 3);
  multiply_and_leave(grid_of(context), 31, 29, 23, 4);
}

/* The first call leaves NaN in whatever the grid keeps. */
static void after_nan(void) {
  const Grid grid = make_grid("R", 2, 2);
  if (grid.context < 0) return;
  Product poisoned = make_product(grid, 12, 12, 200, 3);
  for (int i = 0; i < poisoned.a.rows * poisoned.a.cols; ++i) poisoned.a.data[i] = NAN;
  multiply(&poisoned);
  for (int i = 0; i < poisoned.c.rows * poisoned.c.cols; ++i) EXPECT(isnan(poisoned.c.data[i]));
  multiply_and_leave(grid, 12, 12, 200, 3);
}

/* An MPI gives a new communicator the lowest handle that is free. */
static int next_handle(void) {
  MPI_Comm probes[8];
  for (int i = 0; i < 8; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &probes[i]);
  const int handle = MPI_Comm_c2f(probes[7]);
  for (int i = 7; i >= 0; --i) MPI_Comm_free(&probes[i]);
  return handle;
}

static void many_grids(void) {
  const int before = next_handle();
  for (int i = 0; i < 5000; ++i) multiply_and_leave(make_grid("R", 1 + i % 2, 2 - i % 2), 3, 3, 3, 1);
  EXPECT(next_handle() == before);
}

static void expect_report(const Product* product, int info) {
  multiply(product);
  EXPECT(reported_info == info);
  for (int i = 0; i < product->c.rows * product->c.cols; ++i) EXPECT(isnan(product->c.data[i]));
  reported_info = 0;
}

/* ScaLAPACK itself must pass this too. */
static void bad_everywhere(void) {
  const Grid grid = make_grid("R", 2, 1);
  if (grid.context < 0) return;
  const Product good = make_product(grid, 8, 8, 8, 2);
  Product bad = good;
  bad.c.descriptor[kLd] = 3;
  expect_report(&bad, -1911);
  bad.b.descriptor[kRowSource] = 2;
  expect_report(&bad, -1409);
  bad.a.descriptor[kRowBlock] = 0;
  expect_report(&bad, -1005);
  bad.k = 9;
  expect_report(&bad, -9);
  multiply(&good);
  check_and_free(&good);
  leave(grid);
}

static void bad_on_one_rank(void) {
  const Grid grid = make_grid("R", 2, 1);
  if (grid.context < 0) return;
  const Product good = make_product(grid, kLarge, kLarge, kLarge, 32);
  Product bad = good;
  bad.b.descriptor[kLd] -= grid.row;
  expect_report(&bad, -1411);
  multiply(&good);
  check_and_free(&good);
  leave(grid);
}

static void outside_the_grid(void) {
  const Grid grid = make_grid("R", 1, 1);
  if (grid.context < 0) expect_report(&(Product){.a.descriptor = {1, -1}}, -1002);
  leave(grid);
}

/* A region holds C on the second rank only. */
static void multiply_into_region(int side) {
  const Product product = make_product(make_grid("R", 2, 1), side, side, side, 4);
  const Matrix c = product.c;
  const anygemm_matrix held = {c.data, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, c.rows, c.cols, c.rows};
  anygemm_region* region = nullptr;
  if (product.grid.row == 1)
    EXPECT(anygemm_region_begin(nullptr, &(anygemm_clause){ANYGEMM_INOUT, &held}, 1, &region) == ANYGEMM_SUCCESS);
  multiply(&product);
  if (region != nullptr) EXPECT(isnan(c.data[0]) && anygemm_region_end(region) == ANYGEMM_SUCCESS);
  check_and_free(&product);
  leave(product.grid);
}

static void small_region(void) { multiply_into_region(20); }
static void large_region(void) { multiply_into_region(kLarge); }

int main(int argc, char** argv) {
#define SCENARIO(name) \
  {                    \
    #name, name        \
  }
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(small),
                   SCENARIO(thin),
                   SCENARIO(short_blocks),
                   SCENARIO(large),
                   SCENARIO(empty_ranks),
                   SCENARIO(orders),
                   SCENARIO(after_nan),
                   SCENARIO(many_grids),
                   SCENARIO(bad_everywhere),
                   SCENARIO(bad_on_one_rank),
                   SCENARIO(outside_the_grid),
                   SCENARIO(small_region),
                   SCENARIO(large_region)};
  MPI_Init(&argc, &argv);
  for (int i = 1; i < argc; ++i) {
    void (*run)(void) = nullptr;
    for (size_t j = 0; j < sizeof scenarios / sizeof *scenarios; ++j) {
      if (strcmp(scenarios[j].name, argv[i]) == 0) run = scenarios[j].run;
    }
    run != nullptr ? run() : fail(argv[i], __LINE__);
  }
  MPI_Finalize();
  return 0;
}
