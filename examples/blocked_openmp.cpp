// The loop of blocked.cpp with OpenMP: the program keeps its arrays on the device itself, and hands their addresses to
// a plain dgemm. That needs the drop-in, linked ahead of the BLAS or loaded by `anygemm run`. Without a device, all of
// it runs on the host.
//
// Usage: example_blocked_openmp [rows of P] [columns of B] [length of v]
#include <algorithm>
#include <iostream>

#include "blocked_problem.hpp"

extern "C" void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                       const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
                       const double* beta, double* c, const int* ldc, std::size_t, std::size_t);

namespace {

constexpr std::int64_t kBlockRows = 1000;

void multiply(int m, int n, int k, const double* a, const double* b, double* c, int ldc) {
  const double one = 1;
  const double zero = 0;
  dgemm_("N", "N", &m, &n, &k, &one, a, &m, b, &k, &zero, c, &ldc, 1, 1);
}

/// Returns whether the arrays were on a device.
bool run(Problem& x) {
  const std::int64_t m = x.m;
  const std::int64_t n = x.n;
  const std::int64_t k = x.k;
  std::vector<double> block(kBlockRows * k);
  const double* p = x.p.data();
  const double* v = x.v.data();
  double* a = block.data();
  double* b = x.b.data();
  double* c = x.c.data();
  bool on_device = false;

  // clang-format off
#pragma omp target data map(alloc: p[:m * kWidth], a[:kBlockRows * k]) map(to: v[:k / kWidth], b[:k * n]) \
                        map(from: c[:m * n])
  for (int outer = 0; outer < kOuterSteps; ++outer) {
    x.change_p(outer);
#pragma omp target update to(p[:m * kWidth])
    for (int inner = 0; inner < kInnerSteps; ++inner) {
#pragma omp target teams distribute parallel for simd
      for (std::int64_t i = 0; i < k * n; ++i) b[i] *= kDecay;

      for (std::int64_t first = 0; first < m; first += kBlockRows) {
        const std::int64_t rows = std::min(kBlockRows, m - first);
#pragma omp target teams distribute parallel for simd collapse(2)
        for (std::int64_t j = 0; j < k; ++j) {
          for (std::int64_t i = 0; i < rows; ++i) a[i + j * rows] = p[first + i + j % kWidth * m] * v[j / kWidth];
        }
        // The loop above and dgemm both wait for their work. After a `nowait` loop, put a `taskwait` here.
#pragma omp target data use_device_ptr(a, b, c)
        {
          multiply(static_cast<int>(rows), static_cast<int>(n), static_cast<int>(k), a, b, c + first,
                   static_cast<int>(m));
          on_device = c != x.c.data();
        }
      }
    }
  }
  // clang-format on
  return on_device;
}

}  // namespace

int main(int argc, char** argv) try {
  Problem x = problem_from(argc, argv);
  x.reset();
  const bool on_device = run(x);
  x.conclude(on_device ? "OpenMP, on a device" : "OpenMP, on the host");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "example_blocked_openmp: " << error.what() << '\n';
  return 1;
}
