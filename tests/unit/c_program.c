/* The C interface as a C99 program uses it. */
#include <complex.h>
#include <stdio.h>
#include <string.h>

#include "anygemm/anygemm.h"

static int failures = 0;

static void check(int passed, const char* condition, int line) {
  if (passed) return;
  ++failures;
  fprintf(stderr, "line %d: %s (message: \"%s\")\n", line, condition, anygemm_error_message());
}
#define CHECK(condition) check(condition, #condition, __LINE__)

static int failed_with(anygemm_status status, anygemm_status expected, const char* cause) {
  return status == expected && strstr(anygemm_error_message(), cause) != NULL;
}

static void real_products(const anygemm_context* context) {
  const double a[] = {1, 2, 3, 4, 5, 6};
  const double b[] = {1, 0, -1};
  double c[] = {10, 20};
  CHECK(anygemm_dgemm(context, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, ANYGEMM_TRANS, 2, 1, 3, 2, a, 2, b, 1, 1, c, 2) ==
        ANYGEMM_SUCCESS);
  CHECK(c[0] == 2 && c[1] == 12);

  const float x[] = {1, 2, 3, 4};
  float y[4];
  CHECK(anygemm_sgemm(context, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANS, ANYGEMM_NO_TRANS, 2, 2, 2, 1, x, 2, x, 2, 0, y, 2) ==
        ANYGEMM_SUCCESS);
  CHECK(y[0] == 10 && y[1] == 14 && y[2] == 14 && y[3] == 20);
}

static void complex_products(const anygemm_context* context) {
  const double complex z[] = {1 + 2 * I, 3 - I};
  const double complex alpha = I;
  const double complex beta = 2;
  double complex dot = 1;
  CHECK(anygemm_zgemm(context, ANYGEMM_COL_MAJOR, ANYGEMM_CONJ_TRANS, ANYGEMM_NO_TRANS, 1, 1, 2, &alpha, z, 2, z, 2,
                      &beta, &dot, 1) == ANYGEMM_SUCCESS);
  CHECK(dot == 2 + 15 * I);

  const float complex x = 1 + 2 * I;
  float complex y = 1;
  CHECK(anygemm_cgemm(context, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANS, ANYGEMM_CONJ_NO_TRANS, 1, 1, 1, &x, &x, 1, &x, 1, &x,
                      &y, 1) == ANYGEMM_SUCCESS);
  CHECK(y == 6 + 12 * I);
  CHECK(failed_with(
      anygemm_cgemm(context, ANYGEMM_ROW_MAJOR, ANYGEMM_TRANS, ANYGEMM_TRANS, 1, 1, 1, NULL, &x, 1, &x, 1, &x, &y, 1),
      ANYGEMM_INVALID_ARGUMENT, "alpha is a null pointer"));
}

static void note_progress(double done, void* latest) { *(double*)latest = done; }

static void general_product(const anygemm_context* context) {
  const int8_t rows[] = {1, 2, 3, 4, -128, 127};
  const int8_t column[] = {100, -1};
  int32_t dots[] = {7, 7, 7};
  const anygemm_matrix a = {rows, ANYGEMM_INT8, ANYGEMM_COL_MAJOR, ANYGEMM_TRANS, 2, 1, 2, 2};
  const anygemm_matrix b = {column, ANYGEMM_INT8, ANYGEMM_COL_MAJOR, ANYGEMM_NO_TRANS, 2, 1, 2, 0};
  const anygemm_matrix c = {dots, ANYGEMM_INT32, ANYGEMM_ROW_MAJOR, ANYGEMM_NO_TRANS, 1, 1, 1, 1};
  const anygemm_scalar one = {1, 0};

  anygemm_matrix bad[] = {a, a, a, a};
  const char* causes[] = {"the type of A is 0", "the layout of A is 103", "the op of A is -1",
                          "leading dimension of A"};
  bad[0].type = 0;
  bad[1].layout = 103;
  bad[2].op = -1;
  bad[3].ld = 1;
  for (int i = 0; i < 4; ++i) {
    CHECK(failed_with(anygemm_gemm(context, 3, one, &bad[i], &b, one, &c, NULL, NULL), ANYGEMM_INVALID_ARGUMENT,
                      causes[i]));
  }
  CHECK(failed_with(anygemm_gemm(context, 3, one, &a, NULL, one, &c, NULL, NULL), ANYGEMM_INVALID_ARGUMENT,
                    "B is a null"));
  CHECK(dots[0] == 7 && dots[1] == 7 && dots[2] == 7);

  double done = 0;
  const anygemm_call_options call = {.progress = note_progress, .user_data = &done};
  anygemm_report report = {0};
  CHECK(anygemm_gemm(context, 3, one, &a, &b, one, &c, &call, &report) == ANYGEMM_SUCCESS);
  CHECK(dots[0] == 105 && dots[1] == 303 && dots[2] == -12920);
  CHECK(done == 1 && report.route == ANYGEMM_ROUTE_VENDOR);
  CHECK(anygemm_error_message()[0] == '\0');
}

static void devices(const anygemm_context* context) {
  anygemm_device_info found[64] = {{0}};
  int32_t count = 0;
  CHECK(anygemm_context_device(context, found) == ANYGEMM_SUCCESS && strcmp(found[0].backend, "cpu") == 0);
  CHECK(anygemm_list_devices(NULL, 0, &count) == ANYGEMM_SUCCESS && count >= 1);
  CHECK(anygemm_list_devices(found, 64, &count) == ANYGEMM_SUCCESS && strcmp(found[count - 1].backend, "cpu") == 0);
  CHECK(anygemm_list_devices(NULL, 1, &count) == ANYGEMM_INVALID_ARGUMENT);
  CHECK(anygemm_context_device(context, NULL) == ANYGEMM_INVALID_ARGUMENT);
}

static void refuses(anygemm_options options, anygemm_status status, const char* cause) {
  anygemm_context* context = (anygemm_context*)&options;
  CHECK(failed_with(anygemm_context_create(&options, &context), status, cause));
  CHECK(context == NULL);
}

static void bad_contexts(void) {
  refuses((anygemm_options){.devices = "fastest"}, ANYGEMM_INVALID_SETTING, "fastest");
  refuses((anygemm_options){.devices = "name=abacus"}, ANYGEMM_NO_DEVICE, "cpu");
  refuses((anygemm_options){.has_memory = 1, .memory = -1}, ANYGEMM_INVALID_SETTING, "memory");
  refuses((anygemm_options){.route = 4}, ANYGEMM_INVALID_SETTING, "route");
  refuses((anygemm_options){.int8_kernel = -1}, ANYGEMM_INVALID_SETTING, "int8_kernel");
  CHECK(anygemm_context_create(NULL, NULL) == ANYGEMM_INVALID_ARGUMENT);
}

int main(void) {
  const anygemm_options options = {.devices = "cpu", .route = ANYGEMM_ROUTE_RESIDUE};
  anygemm_context* contexts[] = {NULL, NULL};
  CHECK(anygemm_context_create(&options, &contexts[1]) == ANYGEMM_SUCCESS && contexts[1] != NULL);
  for (int i = 0; i < 2; ++i) {
    real_products(contexts[i]);
    complex_products(contexts[i]);
    general_product(contexts[i]);
    devices(contexts[i]);
    anygemm_context_destroy(contexts[i]);
  }
  bad_contexts();
  CHECK(strchr(anygemm_version(), '.') != NULL);
  return failures == 0 ? 0 : 1;
}
