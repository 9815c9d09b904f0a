/* Calls every routine of the drop-in under every name, and compares with the routine's definition. */
#include <complex.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "anygemm/anygemm.h"
#include "program.h"

typedef struct {
  const char* prefix;
  const char* suffix;
} Naming;

static const Naming kNamings[] = {{"", "_"},
                                  {"", ""},
                                  {"", "_64_"},
                                  {"", "_64"},
                                  {"scipy_", "_"},
                                  {"scipy_", "_64_"},
                                  {"cblas_", ""},
                                  {"cblas_", "64_"},
                                  {"cblas_", "_64"},
                                  {"scipy_cblas_", ""},
                                  {"scipy_cblas_", "64_"}};

typedef enum { kGemm, kGemmt, kGemmtr, kSyrk, kHerk, kTrsm } Routine;
static const char* const kRoutines[] = {"gemm", "gemmt", "gemmtr", "syrk", "herk", "trsm"};

enum { kN = 3, kK = 2, kLd = 4, kEntries = kLd * kLd };
typedef double complex Number;

/* Room for a matrix of any of the four types. */
typedef union {
  float s[kEntries];
  double d[kEntries];
  float complex c[kEntries];
  double complex z[kEntries];
} Array;

static Number load(const Array* x, char type, int i) {
  if (type == 's') return x->s[i];
  if (type == 'd') return x->d[i];
  return type == 'c' ? x->c[i] : x->z[i];
}

static void store(Array* x, char type, int i, Number value) {
  if (type == 's') x->s[i] = (float)creal(value);
  if (type == 'd') x->d[i] = creal(value);
  if (type == 'c') x->c[i] = (float complex)value;
  if (type == 'z') x->z[i] = value;
}

/* C is n x n; a triangle is the lower one; A is not transposed, and B is conjugate-transposed. CBLAS is row-major. */
typedef struct {
  Naming naming;
  char type;
  Routine routine;
  int64_t n, k, ld;
  Array alpha, beta, a, b, c;
} Call;

static bool is_cblas(Naming naming) { return strstr(naming.prefix, "cblas") != nullptr; }
static bool is_wide(Naming naming) { return strstr(naming.suffix, "64") != nullptr; }
static int at(const Call* x, int i, int j) { return is_cblas(x->naming) ? i * kLd + j : i + j * kLd; }

static Call make_call(Naming naming, char type, Routine routine) {
  Call x = {naming, type, routine, kN, kK, kLd};
  store(&x.alpha, type, 0, routine == kHerk ? 2 : 2 - 4 * I);
  store(&x.beta, type, 0, routine == kHerk ? -3 : -3 + I);
  for (int i = 0; i < kEntries; ++i) {
    store(&x.a, type, i, i % 5 - 2 + i % 3 * I);
    store(&x.b, type, i, i % 7 - 3 - i % 4 * I);
    store(&x.c, type, i, i + 1 + i % 2 * I);
  }
  return x;
}

/* A 32-bit integer's neighbour in memory, or the upper half of its register, may hold anything. */
static int64_t passed(Naming naming, int64_t value) {
  return is_wide(naming) ? value : (int64_t)((uint32_t)value | UINT64_C(0xdead) << 48);
}

/* `types` is the parameter list. */
#define CALL(types, ...) ((void(*) types)function)(__VA_ARGS__)
typedef void Function(void);
typedef const void* Ref;
typedef int64_t Int;

static void call_fortran(Function* function, Call* x, const Int* n, const Int* k, const Int* ld) {
  if (x->routine == kTrsm) {
    CALL((Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref), "l", "Lower", "n", "u", n, n, &x->alpha, &x->a, ld,
         &x->c, ld);
  } else if (x->routine == kSyrk || x->routine == kHerk) {
    CALL((Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref), "l", "n", n, k, &x->alpha, &x->a, ld, &x->beta, &x->c, ld);
  } else {
    const bool whole = x->routine == kGemm;
    CALL((Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref, Ref), whole ? "n" : "l", whole ? "c" : "n",
         whole ? (Ref)n : "c", n, k, &x->alpha, &x->a, ld, &x->b, ld, &x->beta, &x->c, ld);
  }
}

#define CALL_CBLAS(Scalar, alpha, beta)                                                                            \
  if (x->routine == kTrsm) {                                                                                       \
    CALL((int, int, int, int, int, Int, Int, Scalar, Ref, Int, Ref, Int), ANYGEMM_ROW_MAJOR, ANYGEMM_LEFT,         \
         ANYGEMM_LOWER, ANYGEMM_NO_TRANS, ANYGEMM_UNIT, n, n, alpha, &x->a, ld, &x->c, ld);                        \
  } else if (x->routine == kSyrk || x->routine == kHerk) {                                                         \
    CALL((int, int, int, Int, Int, Scalar, Ref, Int, Scalar, Ref, Int), ANYGEMM_ROW_MAJOR, ANYGEMM_LOWER,          \
         ANYGEMM_NO_TRANS, n, k, alpha, &x->a, ld, beta, &x->c, ld);                                               \
  } else if (x->routine == kGemm) {                                                                                \
    CALL((int, int, int, Int, Int, Int, Scalar, Ref, Int, Ref, Int, Scalar, Ref, Int), ANYGEMM_ROW_MAJOR,          \
         ANYGEMM_NO_TRANS, ANYGEMM_CONJ_TRANS, n, n, k, alpha, &x->a, ld, &x->b, ld, beta, &x->c, ld);             \
  } else {                                                                                                         \
    CALL((int, int, int, int, Int, Int, Scalar, Ref, Int, Ref, Int, Scalar, Ref, Int), ANYGEMM_ROW_MAJOR,          \
         ANYGEMM_LOWER, ANYGEMM_NO_TRANS, ANYGEMM_CONJ_TRANS, n, k, alpha, &x->a, ld, &x->b, ld, beta, &x->c, ld); \
  }

static void call_cblas(Function* function, Call* x, Int n, Int k, Int ld) {
  if (x->type == 's' || (x->type == 'c' && x->routine == kHerk)) {
    CALL_CBLAS(float, x->alpha.s[0], x->beta.s[0])
  } else if (x->type == 'd' || x->routine == kHerk) {
    CALL_CBLAS(double, x->alpha.d[0], x->beta.d[0])
  } else {
    CALL_CBLAS(Ref, &x->alpha, &x->beta)
  }
}

static void call(Call* x) {
  char name[40];
  (void)snprintf(name, sizeof name, "%s%c%s%s", x->naming.prefix, x->type, kRoutines[x->routine], x->naming.suffix);
  puts(name);
  (void)fflush(stdout);
  union {
    void* address;
    Function* function;
  } found = {dlsym(RTLD_DEFAULT, name)};
  EXPECT(found.address != nullptr);
  const Int n = passed(x->naming, x->n);
  const Int k = passed(x->naming, x->k);
  const Int ld = passed(x->naming, x->ld);
  is_cblas(x->naming) ? call_cblas(found.function, x, n, k, ld) : call_fortran(found.function, x, &n, &k, &ld);
}

/* Entry (i, j) of the result. That of trsm rests on those above it, which `after` has. */
static Number defined_entry(const Call* x, const Call* after, int i, int j) {
  const char type = x->type;
  const Number old = load(&x->c, type, at(x, i, j));
  if (i >= x->n || j >= x->n || (j > i && x->routine != kGemm && x->routine != kTrsm)) return old;
  const Number alpha = load(&x->alpha, type, 0);
  Number sum = 0;
  if (x->routine == kTrsm) {
    for (int p = 0; p < i; ++p) sum += load(&x->a, type, at(x, i, p)) * load(&after->c, type, at(x, p, j));
    return alpha * old - sum;
  }
  for (int p = 0; p < x->k; ++p) {
    const Number right = load(x->routine < kSyrk ? &x->b : &x->a, type, at(x, j, p));
    sum += load(&x->a, type, at(x, i, p)) * (x->routine == kSyrk ? right : conj(right));
  }
  return alpha * sum + load(&x->beta, type, 0) * (x->routine == kHerk && i == j ? creal(old) : old);
}

static void check(Call before) {
  Call after = before;
  call(&after);
  for (int i = 0; i < kLd; ++i) {
    for (int j = 0; j < kLd; ++j)
      EXPECT(load(&after.c, after.type, at(&after, i, j)) == defined_entry(&before, &after, i, j));
  }
}

static void for_each_name(void (*visit)(Call)) {
  for (int naming = 0; naming < COUNT(kNamings); ++naming) {
    for (const char* type = "sdcz"; *type != '\0'; ++type) {
      for (int routine = kGemm; routine <= kTrsm; ++routine) {
        if (routine != kHerk || *type == 'c' || *type == 'z') visit(make_call(kNamings[naming], *type, routine));
      }
    }
  }
}

/* Cut to 32 bits, this leading dimension would be 0 and illegal. */
static void check_long_leading_dimension(Call x) {
  x.n = x.k = 1;
  x.ld = INT64_C(1) << 32;
  if (is_wide(x.naming)) check(x);
}

static char blamed_routine[40];
static int blamed_argument;

/* NOLINTBEGIN(misc-use-internal-linkage): the drop-in looks for these two. */
void xerbla_(const char* routine, const int* argument, size_t length) {
  (void)snprintf(blamed_routine, sizeof blamed_routine, "%.*s", (int)length, routine);
  blamed_argument = *argument;
}

void cblas_xerbla(int argument, const char* routine, const char* format, ...) {
  (void)format;
  xerbla_(routine, &argument, strlen(routine));
}
/* NOLINTEND(misc-use-internal-linkage) */

static void expect_rejection(Call before, int fortran_position) {
  Call after = before;
  blamed_argument = 0;
  call(&after);
  EXPECT(blamed_argument == fortran_position + is_cblas(before.naming));
  EXPECT(strcasestr(blamed_routine, kRoutines[before.routine]) != nullptr);
  for (int i = 0; i < kEntries; ++i) EXPECT(load(&after.c, after.type, i) == load(&before.c, before.type, i));
}

static void check_rejections(Call x) {
  static const int kPositionOfSize[] = {3, 4, 4, 3, 3, 5};
  static const int kPositionOfLda[] = {8, 8, 8, 7, 7, 9};
  x.ld = 1;
  expect_rejection(x, kPositionOfLda[x.routine]);
  x.n = -1;
  expect_rejection(x, kPositionOfSize[x.routine]);
}

static void results(void) { for_each_name(check); }
static void long_leading_dimensions(void) { for_each_name(check_long_leading_dimension); }
static void rejections(void) { for_each_name(check_rejections); }

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {
      {"results", results}, {"long_leading_dimensions", long_leading_dimensions}, {"rejections", rejections}};
  return count > 1 ? run_scenarios(arguments, scenarios, COUNT(scenarios)) : 3;
}
