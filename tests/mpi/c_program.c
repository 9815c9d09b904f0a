/* The distributed C interface as a C99 program uses it, on four ranks. */
#include <stdio.h>
#include <string.h>

#include "anygemm/anygemm_mpi.h"

enum { kSide = 7, kEntries = kSide * kSide };

static const anygemm_scalar one = {1, 0};
static const anygemm_scalar two = {2, 0};

static int rank = 0;
static int failures = 0;

static void check(int passed, const char* condition, int line) {
  if (passed) return;
  ++failures;
  fprintf(stderr, "rank %d, line %d: %s (message: \"%s\")\n", rank, line, condition, anygemm_error_message());
}
#define CHECK(condition) check(condition, #condition, __LINE__)

static int refused(anygemm_status status, const char* cause) {
  return status == ANYGEMM_INVALID_ARGUMENT && strstr(anygemm_error_message(), cause) != NULL;
}

static double entry(int64_t row, int64_t col) { return (double)((row * row + 3 * col) % 11 - 5); }

/* `data` has room for all entries, and gets this rank's. */
static anygemm_distributed dealt(const anygemm_grid* grid, int64_t block, int32_t source, double* data) {
  const anygemm_axis axis = {kSide, block, source, 0};
  int32_t row = -1;
  int32_t col = -1;
  CHECK(anygemm_grid_position(grid, &row, &col) == ANYGEMM_SUCCESS);
  memset(data, 0, kEntries * sizeof *data);
  for (int64_t j = 0; j < anygemm_numroc(&axis, 2, col); ++j) {
    for (int64_t i = 0; i < anygemm_numroc(&axis, 2, row); ++i) {
      data[i + j * kSide] = entry(anygemm_index_global(&axis, 2, row, i), anygemm_index_global(&axis, 2, col, j));
    }
  }
  return (anygemm_distributed){grid, axis, axis, data, kSide, ANYGEMM_FLOAT64, ANYGEMM_NO_TRANS, NULL};
}

static anygemm_matrix whole_at(const double* data) {
  return (anygemm_matrix){data, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, kSide, kSide, kSide};
}

static int equal(const double* x, const double* y) {
  for (int i = 0; i < kEntries; ++i) {
    if (x[i] != y[i]) return 0;
  }
  return 1;
}

static void indices(const anygemm_grid* by_rows, const anygemm_grid* by_columns) {
  int32_t row = -1;
  int32_t col = -1;
  CHECK(anygemm_grid_position(by_rows, &row, &col) == ANYGEMM_SUCCESS && row == rank / 2 && col == rank % 2);
  CHECK(anygemm_grid_position(by_columns, &row, &col) == ANYGEMM_SUCCESS && row == rank % 2 && col == rank / 2);
  CHECK(refused(anygemm_grid_position(NULL, &row, &col), "grid"));

  /* Owners: 1 | 2 2 2 | 0 0 0 | 1 1 1 | 2 */
  const anygemm_axis axis = {.length = 11, .block = 3, .source = 1, .first_block = 1};
  CHECK(anygemm_numroc(&axis, 3, 0) == 3 && anygemm_numroc(&axis, 3, 1) == 4 && anygemm_numroc(&axis, 3, 2) == 4);
  CHECK(anygemm_index_owner(&axis, 3, 8) == 1 && anygemm_index_local(&axis, 3, 8) == 2);
  CHECK(anygemm_index_global(&axis, 3, 2, 3) == 10);
  CHECK(anygemm_numroc(NULL, 3, 0) == -1 && anygemm_numroc(&axis, 3, 3) == -1 && anygemm_numroc(&axis, 1, 0) == -1);
  CHECK(anygemm_index_owner(&axis, 3, 11) == -1 && anygemm_index_local(&axis, 3, -1) == -1);
  CHECK(anygemm_index_global(&axis, 3, 0, 3) == -1);
}

static void product_of_windows(const anygemm_grid* by_rows, const anygemm_grid* by_columns) {
  double own[3][kEntries];
  const anygemm_window of_a = {1, 2, 5, 4};
  const anygemm_window of_b = {2, 0, 5, 6};
  const anygemm_window of_c = {3, 1, 4, 6};
  anygemm_distributed a = dealt(by_rows, 1, 0, own[0]);
  anygemm_distributed b = dealt(by_columns, 0, ANYGEMM_REPLICATED, own[1]);
  anygemm_distributed c = dealt(by_columns, 2, 1, own[2]);
  a.op = ANYGEMM_TRANS;
  a.window = &of_a;
  b.window = &of_b;
  c.window = &of_c;

  anygemm_sharing planned;
  anygemm_sharing sharing;
  anygemm_report report;
  CHECK(anygemm_pgemm_plan(NULL, &a, &b, &c, &planned) == ANYGEMM_SUCCESS);
  CHECK(anygemm_pgemm(NULL, two, &a, &b, one, &c, &sharing, &report) == ANYGEMM_SUCCESS);
  CHECK(strcmp(sharing.scheme, planned.scheme) == 0 && sharing.exchanged_bytes == planned.exchanged_bytes);
  CHECK(strcmp(sharing.transport, "MPI") == 0 && sharing.buffer_bytes > 0 && report.gpus == 0);

  double expected[kEntries];
  double found[kEntries] = {0};
  for (int i = 0; i < kEntries; ++i) expected[i] = entry(i % kSide, i / kSide);
  for (int j = 0; j < 6; ++j) {
    for (int i = 0; i < 4; ++i) {
      for (int l = 0; l < 5; ++l) expected[3 + i + (1 + j) * kSide] += 2 * entry(1 + l, 2 + i) * entry(2 + l, j);
    }
  }
  const anygemm_matrix whole = whole_at(found);
  c.window = NULL;
  CHECK(anygemm_gather(NULL, &c, rank == 2 ? &whole : NULL, 2) == ANYGEMM_SUCCESS);
  CHECK(rank != 2 || equal(found, expected));
}

static void moves(const anygemm_grid* by_rows, const anygemm_grid* by_columns) {
  double own[2][kEntries];
  double expected[kEntries];
  double transposed[kEntries];
  for (int i = 0; i < kEntries; ++i) transposed[i] = entry(i / kSide, i % kSide);
  const anygemm_matrix whole = whole_at(transposed);
  anygemm_distributed a = dealt(by_rows, 3, 1, own[0]);
  const anygemm_distributed c = dealt(by_columns, 1, 0, own[1]);
  memcpy(expected, own[1], sizeof expected);
  memset(own, 0, sizeof own);

  CHECK(anygemm_scatter(NULL, rank == 3 ? &whole : NULL, 3, &a) == ANYGEMM_SUCCESS);
  a.op = ANYGEMM_TRANS;
  CHECK(anygemm_pcopy(NULL, &a, &c, NULL) == ANYGEMM_SUCCESS);
  CHECK(equal(own[1], expected));
  anygemm_sharing sharing;
  CHECK(anygemm_padd(NULL, one, &a, two, &c, &sharing) == ANYGEMM_SUCCESS && sharing.steps == 1);
  for (int i = 0; i < kEntries; ++i) expected[i] *= 3;
  CHECK(equal(own[1], expected));
}

static void bad_operand_on_one_rank(const anygemm_grid* grid) {
  double own[2][kEntries];
  double before[kEntries];
  const anygemm_distributed a = dealt(grid, 2, 0, own[0]);
  const anygemm_distributed c = dealt(grid, 1, 0, own[1]);
  memcpy(before, own[1], sizeof before);

  const anygemm_window outside = {1, 0, kSide, kSide};
  anygemm_distributed bad[] = {a, a, a, a, a, a, a, a};
  bad[0].grid = NULL;
  bad[1].rows.block = -1;
  bad[2].cols.source = 2;
  bad[3].data = NULL;
  bad[4].ld = 1;
  bad[5].type = 0;
  bad[6].op = 0;
  bad[7].window = &outside;
  for (size_t i = 0; i <= sizeof bad / sizeof *bad; ++i) {
    const anygemm_distributed* flawed = i < sizeof bad / sizeof *bad ? &bad[i] : NULL;
    const anygemm_distributed* x = rank == 1 ? flawed : &a;
    CHECK(refused(anygemm_pgemm(NULL, one, &a, x, one, &c, NULL, NULL), "on rank 1"));
    CHECK(refused(anygemm_padd(NULL, one, x, one, &c, NULL), "on rank 1"));
    CHECK(refused(anygemm_pcopy(NULL, x, &c, NULL), "on rank 1"));
  }
  CHECK(refused(anygemm_pgemm_plan(NULL, rank == 3 ? &bad[4] : &a, &a, &c, NULL), "on rank 3"));
  CHECK(refused(anygemm_pgemm(NULL, rank == 2 ? two : one, &a, &a, one, &c, NULL, NULL), "the ranks differ"));

  anygemm_matrix whole = whole_at(own[0]);
  CHECK(refused(anygemm_scatter(NULL, NULL, 2, &c), "the whole matrix"));
  CHECK(refused(anygemm_scatter(NULL, &whole, rank == 0 ? 4 : 1, &c), "there is no rank 4"));
  whole.cols = kSide - 1;
  CHECK(refused(anygemm_gather(NULL, &c, &whole, 3), "on rank 3"));
  CHECK(equal(own[1], before));
}

static void bad_grid_on_one_rank(void) {
  const anygemm_transport usual = ANYGEMM_TRANSPORT_UNSET;
  const anygemm_layout order = ANYGEMM_ROW_MAJOR;
  anygemm_grid* grid = NULL;
  CHECK(refused(anygemm_grid_create(MPI_COMM_WORLD, 2, rank == 1 ? 3 : 2, order, usual, &grid), "on rank 1"));
  CHECK(refused(anygemm_grid_create(MPI_COMM_WORLD, 2, 2, rank == 2 ? 0 : order, usual, &grid), "on rank 2"));
  CHECK(anygemm_grid_create(MPI_COMM_WORLD, 2, 2, order, rank == 3 ? 9 : usual, &grid) == ANYGEMM_INVALID_SETTING);
  CHECK(refused(anygemm_grid_create(MPI_COMM_WORLD, 2, 2, order + (rank == 0), usual, &grid), "the ranks differ"));
  CHECK(refused(anygemm_grid_create(MPI_COMM_NULL, 1, 1, order, usual, &grid), "MPI_COMM_NULL"));
  CHECK(grid == NULL);
  anygemm_grid_destroy(grid);
}

int main(void) {
  anygemm_grid* by_rows = NULL;
  anygemm_grid* by_columns = NULL;
  CHECK(
      refused(anygemm_grid_create_fortran(0, 2, 2, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANSPORT_UNSET, &by_rows), "MPI_Init"));
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK(anygemm_grid_create(MPI_COMM_WORLD, 2, 2, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANSPORT_UNSET, &by_rows) ==
        ANYGEMM_SUCCESS);
  CHECK(anygemm_grid_create_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), 2, 2, ANYGEMM_COL_MAJOR, ANYGEMM_TRANSPORT_MPI,
                                    &by_columns) == ANYGEMM_SUCCESS);
  indices(by_rows, by_columns);
  bad_grid_on_one_rank();
  bad_operand_on_one_rank(by_rows);
  product_of_windows(by_rows, by_columns);
  moves(by_rows, by_columns);
  anygemm_grid_destroy(by_rows);
  MPI_Finalize();
  anygemm_grid_destroy(by_columns); /* This is allowed. */
  return failures == 0 ? 0 : 1;
}
