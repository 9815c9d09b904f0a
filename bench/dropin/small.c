// A program that knows nothing of anygemm: many 8 x 8 x 8 calls of dgemm. See contest.py for its dialogue.
//
// A request is: stack|heap|mapping THREADS CALLS    The threads share the calls; the time is that of one call.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc, size_t transa_length, size_t transb_length);

enum { kSide = 8, kEntries = kSide * kSide, kOperands = 3 * kEntries, kMostThreads = 1024 };

// malloc gives an allocation of this size a mapping of its own, whose addresses look like a device's.
static const size_t kMappingEntries = (size_t)1 << 25;

struct Share {
  const char* place;
  long calls;
  pthread_barrier_t* start;
  pthread_t thread;
  double seconds;
  bool right;
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void* multiply(void* argument) {
  struct Share* share = argument;
  double on_stack[kOperands];
  const size_t offset = strcmp(share->place, "mapping") == 0 ? kMappingEntries / 2 : 0;
  double* allocation = malloc((2 * offset + kOperands) * sizeof(double));
  if (allocation == nullptr) abort();
  double* a = strcmp(share->place, "stack") == 0 ? on_stack : allocation + offset;
  double* b = a + kEntries;
  double* c = b + kEntries;
  for (int i = 0; i < kEntries; ++i) a[i] = b[i] = c[i] = 1;

  const int side = kSide;
  const double one = 1;
  pthread_barrier_wait(share->start);
  const double start = now();
  for (long i = 0; i < share->calls; ++i) {
    dgemm_("N", "N", &side, &side, &side, &one, a, &side, b, &side, &one, c, &side, 1, 1);
  }
  share->seconds = (now() - start) / (double)share->calls;
  share->right = true;
  for (int i = 0; i < kEntries; ++i) share->right &= c[i] == 1 + kSide * (double)share->calls;
  free(allocation);
  return nullptr;
}

static void turn(const char* place, int threads, long calls) {
  static struct Share shares[kMostThreads];
  pthread_barrier_t start;
  pthread_barrier_init(&start, nullptr, threads);
  for (int i = 0; i < threads; ++i) {
    shares[i] = (struct Share){.place = place, .calls = (calls + threads - 1) / threads, .start = &start};
    if (i > 0 && pthread_create(&shares[i].thread, nullptr, multiply, &shares[i]) != 0) abort();
  }
  multiply(&shares[0]);

  double seconds = 0;
  bool right = true;
  for (int i = 0; i < threads; ++i) {
    if (i > 0) pthread_join(shares[i].thread, nullptr);
    seconds += shares[i].seconds / threads;
    right &= shares[i].right;
  }
  pthread_barrier_destroy(&start);
  printf("{\"seconds\": %g, \"right\": %s}\n", seconds, right ? "true" : "false");
}

int main(void) {
  printf("{\"pid\": %d}\n", (int)getpid());
  char request[80];
  while (fflush(stdout) == 0 && fgets(request, sizeof request, stdin) != nullptr) {
    char* rest = request + strcspn(request, " ");
    if (*rest == '\0') return 2;
    *rest++ = '\0';
    const long threads = strtol(rest, &rest, 10);
    const long calls = strtol(rest, nullptr, 10);
    if (threads < 1 || threads > kMostThreads || calls < 1) return 2;
    turn(request, (int)threads, calls);
  }
  return 0;
}
