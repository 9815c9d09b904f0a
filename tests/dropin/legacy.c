/* A program that knows nothing of anygemm. Each argument names a scenario. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

enum { kSmall = 8, kMedium = 48, kLarge = 400 };

static void small(void) {
  for (int call = 0; call < 10; ++call) check_product(kSmall, call);
}

static void large(void) { check_product(kLarge, 0); }

static void often(void) {
  const Product product = make_product(kMedium, 0);
  for (int call = 0; call < 4 * 127; ++call) multiply(product, 0);
  free_product(product);
}

/* Calls that differ in one argument take turns. The last kind is invalid, and has no effect. */
static void look_alikes(void) {
  enum { kRounds = 300, kKinds = 5 };
  const Product p = make_product(kSmall, 0);
  const double one = 1;
  for (int call = 0; call < kRounds * kKinds; ++call) {
    const int kind = call % kKinds;
    const double beta = kind != 1;
    const int k = kind == 2 ? 3 : kSmall;
    const int ldc = kind == 4 ? 1 : kSmall;
    dgemm_(kind == 3 ? "T" : "N", "N", &p.n, &p.n, &k, &one, p.a, &p.n, p.b, &p.n, &beta, p.c, &ldc);
  }
  free_product(p);
}

/* More shapes than the ledger keeps apart. */
static void many_shapes(void) {
  enum { kSide = 9, kRounds = 10 };
  const Product p = make_product(kSide, 0);
  const double one = 1;
  for (int call = 0; call < kSide * kSide * kSide * kRounds; ++call) {
    const int shape = call / kRounds;
    const int sizes[] = {1 + shape % kSide, 1 + shape / kSide % kSide, 1 + shape / kSide / kSide};
    dgemm_("N", "N", sizes, sizes + 1, sizes + 2, &one, p.a, &p.n, p.b, &p.n, &one, p.c, &p.n);
  }
  free_product(p);
}

static void print_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps == nullptr) abort();
  char line[4096];
  while (fgets(line, sizeof line, maps) != nullptr) (void)fputs(line, stdout);
  (void)fclose(maps);
}

static void count_wrong_results(void) {
  int wrong = 0;
  for (int call = 0; call < 3; ++call) {
    const Product product = make_product(kMedium + call, call);
    multiply(product, 0);
    wrong += !holds_multiple(product, 1);
    free_product(product);
  }
  printf("%d wrong\n", wrong);
}

static void not_finite(void) {
  const Product p = make_product(kMedium, 0);
  const int n = p.n;
  p.a[3 + 5 * n] = NAN;
  p.b[2 + 7 * n] = INFINITY;
  p.a[9 + 2 * n] = 0;
  multiply(p, 0);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      const double c = p.c[i + j * n];
      const double expected = j == 7 ? INFINITY : p.expected[i + j * n];
      EXPECT(i == 3 || (i == 9 && j == 7) ? isnan(c) : i == 9 ? isfinite(c) : c == expected);
    }
  }

  const double zero = 0;
  const double two = 2;
  for (int i = 0; i < n * n; ++i) p.c[i] = p.expected[i];
  dgemm_("N", "N", &n, &n, &n, &zero, p.a, &n, p.b, &n, &two, p.c, &n);
  EXPECT(holds_multiple(p, 2));
  free_product(p);
}

/* Illegal, yet programs do it with alpha = 0 or at sizes where their BLAS happens to copy A first. */
static void aliased(void) {
  double x = 3;
  const double y = 5;
  const double one = 1;
  const int n = 1;
  dgemm_("N", "N", &n, &n, &n, &one, &x, &n, &y, &n, &one, &x, &n);
  EXPECT(x == 18);
}

/* The threads make the process's first calls together, on interleaved row blocks of one C. */
static void openmp(void) {
  enum { kThreads = 8, kRows = kMedium / kThreads, kRounds = 5 };
  const Product p = make_product(kMedium, 0);
#pragma omp parallel for num_threads(kThreads)
  for (int row = 0; row < kMedium; row += kRows) {
    for (int round = 0; round < kRounds; ++round) {
      const int rows = kRows;
      const double one = 1;
      const double beta = round > 0;
      dgemm_("N", "N", &rows, &p.n, &p.n, &one, p.a + row, &p.n, p.b, &p.n, &beta, p.c + row, &p.n);
    }
  }
  EXPECT(holds_multiple(p, kRounds));
  free_product(p);
}

static void fork_and_multiply(void) {
  const pid_t child = fork();
  check_product(kMedium, child == 0);
  if (child == 0) _exit(0);
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static atomic_int background_calls;

static void* multiply_for_ever(void* unused) {
  for (;; ++background_calls) check_product(kMedium, 0);
  return unused;
}

static void start_busy_thread(void) {
  pthread_t thread = 0;
  EXPECT(pthread_create(&thread, nullptr, multiply_for_ever, nullptr) == 0 && pthread_detach(thread) == 0);
}

static void await_busy_thread(void) {
  for (const int before = background_calls; background_calls == before;) usleep(100);
}

static void multiply_and_say_so(void) {
  check_product(kMedium, 0);
  puts("right at exit");
}

static void multiply_at_exit(void) { EXPECT(atexit(multiply_and_say_so) == 0); }

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"small", small},
                                       {"large", large},
                                       {"often", often},
                                       {"look_alikes", look_alikes},
                                       {"many_shapes", many_shapes},
                                       {"print_mappings", print_mappings},
                                       {"count_wrong_results", count_wrong_results},
                                       {"not_finite", not_finite},
                                       {"aliased", aliased},
                                       {"openmp", openmp},
                                       {"fork", fork_and_multiply},
                                       {"start_busy_thread", start_busy_thread},
                                       {"await_busy_thread", await_busy_thread},
                                       {"multiply_at_exit", multiply_at_exit}};
  return count > 1 ? run_scenarios(arguments, scenarios, COUNT(scenarios)) : 3;
}
