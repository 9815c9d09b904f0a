#undef NDEBUG
#include <anygemm/anygemm_mpi.h>
#include <assert.h>

#include "fail.h"

enum { k = 100, n = 6 };

static void overlap(anygemm_context* context, const double* pa, double* pc) {
  const anygemm_scalar one = {1, 0}, zero = {0, 0};

  anygemm_grid* grid;
  if (anygemm_grid_create(MPI_COMM_WORLD, 2, 3, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANSPORT_UNSET, &grid))
    fail(anygemm_error_message());
  int32_t row, col;
  anygemm_grid_position(grid, &row, &col);

  /* C = A^T A, for a k x n A in blocks of 64 and a cyclic C. pa and pc hold this rank's entries. */
  const anygemm_axis k64 = {.length = k, .block = 64}, n64 = {.length = n, .block = 64}, n1 = {.length = n, .block = 1};
  const int64_t lda = anygemm_numroc(&k64, 2, row), ldc = anygemm_numroc(&n1, 2, row);
  /* grid rows cols data ld type op */
  const anygemm_distributed at = {grid, k64, n64, pa, lda, ANYGEMM_FLOAT64, ANYGEMM_TRANS};
  const anygemm_distributed a = {grid, k64, n64, pa, lda, ANYGEMM_FLOAT64, ANYGEMM_NO_TRANS};
  const anygemm_distributed c = {grid, n1, n1, pc, ldc, ANYGEMM_FLOAT64, ANYGEMM_NO_TRANS};
  if (anygemm_pgemm(context, one, &at, &a, zero, &c, NULL, NULL)) fail(anygemm_error_message());
  anygemm_grid_destroy(grid);
}

int main(int argc, char** argv) {
  double a[k * n], c[n * n] = {0};
  for (int i = 0; i < k * n; ++i) a[i] = 1;
  MPI_Init(&argc, &argv);
  overlap(NULL, a, c);
  assert(c[0] == k);
  MPI_Finalize();
}
