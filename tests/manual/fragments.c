#undef NDEBUG
#include <anygemm/anygemm.h>
#include <assert.h>

#include "fail.h"

static const int64_t m = 2, n = 1, k = 2;

static void contexts(void) {
  const anygemm_options options = {.devices = "memory>=40GB", .has_memory = 1, .memory = (int64_t)2 << 30};
  anygemm_context* context;
  if (anygemm_context_create(&options, &context) != ANYGEMM_SUCCESS) fail(anygemm_error_message());

  anygemm_context_destroy(context);
}

static void general_call(anygemm_context* context, void* stream) {
  uint16_t pa[400];
  for (int i = 0; i < 400; ++i) pa[i] = 0x3c00; /* 1 in half precision. */
  const uint16_t* pb = pa;
  float pc[200];

  /* 100 products C[i] = A[i]^T B on a stream, with one B for all. */
  /* data type layout op rows cols ld batch batch_stride */
  const anygemm_matrix a = {pa, ANYGEMM_FLOAT16, ANYGEMM_COL_MAJOR, ANYGEMM_TRANS, k, m, k, 100, k * m};
  const anygemm_matrix b = {pb, ANYGEMM_FLOAT16, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, k, n, k};
  const anygemm_matrix c = {pc, ANYGEMM_FLOAT32, ANYGEMM_ROW_MAJOR, ANYGEMM_NO_TRANS, m, n, n, 100, m * n};
  const anygemm_scalar one = {1, 0}, zero = {0, 0};
  const anygemm_call_options call = {.has_stream = 1, .stream = stream};
  anygemm_report report;
  anygemm_status status = anygemm_gemm(context, one, &a, &b, zero, &c, &call, &report);

  assert(status == ANYGEMM_SUCCESS && report.gpus == 1 && pc[199] == 2);
}

static int hilbert(const anygemm_panel* panel, void* user_data) {
  (void)user_data;
  double* entries = panel->data;
  for (int64_t j = 0; j < panel->cols; ++j)
    for (int64_t i = 0; i < panel->rows; ++i) entries[i + j * panel->ld] = 1.0 / (panel->row + i + panel->col + j + 1);
  return 0; /* Anything else ends the product with ANYGEMM_CALLBACK_FAILED. */
}

static anygemm_matrix stored(double* entries, int64_t rows, int64_t cols) {
  return (anygemm_matrix){entries, ANYGEMM_FLOAT64, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, rows, cols, rows};
}

static void generated_operands(anygemm_matrix b, anygemm_matrix c) {
  const anygemm_generator generator = {.on_host = hilbert, .concurrent = 1};
  const anygemm_matrix a = {.type = ANYGEMM_FLOAT64,
                            .layout = ANYGEMM_COL_MAJOR,
                            .op = ANYGEMM_NO_TRANS,
                            .rows = m,
                            .cols = k,
                            .generator = &generator};

  const anygemm_scalar one = {1, 0}, zero = {0, 0};
  if (anygemm_gemm(NULL, one, &a, &b, zero, &c, NULL, NULL)) fail(anygemm_error_message());
}

static void regions(anygemm_context* context, anygemm_matrix a, anygemm_matrix b, anygemm_matrix c, int steps) {
  const anygemm_scalar one = {1, 0};

  const anygemm_clause clauses[] = {{ANYGEMM_IN, &a}, {ANYGEMM_IN, &b}, {ANYGEMM_INOUT, &c}};
  anygemm_region* region;
  anygemm_status status = anygemm_region_begin(context, clauses, 3, &region);
  for (int step = 0; step < steps && !status; ++step) status = anygemm_gemm(context, one, &a, &b, one, &c, NULL, NULL);
  if (!status) status = anygemm_region_end(region);
  if (status) {
    fprintf(stderr, "%s\n", anygemm_error_message());
    anygemm_region_destroy(region);
  }
}

static void transforms(anygemm_context* context) {
  enum { ny = 2, nx = 4 };
  double x[100][ny][nx] = {{{5}}};
  double y[100][ny][nx / 2 + 1][2];

  const int64_t lengths[] = {ny, nx};
  anygemm_fft_plan* plan;
  if (anygemm_fft_plan_create(context, ANYGEMM_FLOAT64, 2, lengths, 100, NULL, &plan) ||
      anygemm_fft_forward(plan, x, y, 1.0, NULL, NULL) || anygemm_fft_backward(plan, y, x, 1.0 / (ny * nx), NULL, NULL))
    fail(anygemm_error_message());
  anygemm_fft_plan_destroy(plan);

  assert(y[0][1][2][0] == 5 && x[0][0][0] == 5);
}

int main(void) {
  double a[] = {1, 1, 1, 1}, b[] = {1, 2}, c[2];
  contexts();
  general_call(NULL, NULL);
  generated_operands(stored(b, k, n), stored(c, m, n));
  assert(c[0] == 2);
  regions(NULL, stored(a, m, k), stored(b, k, n), stored(c, m, n), 10);
  assert(c[0] == 32);
  transforms(NULL);
}
