// A DGEMM to preload. It never multiplies: BLAS_FAULT says what it does instead, if anything.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <utility>

extern "C" [[gnu::visibility("default")]] void dgemm_(const char*, const char*, const int* m, const int* n, const int*,
                                                      const double*, const double*, const int*, const double*,
                                                      const int*, const double*, double* c, const int* ldc) {
  static bool first_call = true;
  const char* setting = std::getenv("BLAS_FAULT");
  const std::string_view fault = setting == nullptr ? "" : setting;
  if (fault == "zeros" || fault == "kill") {
    for (std::ptrdiff_t col = 0; col < *n; ++col) std::fill_n(c + col * *ldc, *m, 0.0);
  }
  if (fault == "kill") (void)std::raise(SIGKILL);
  if (fault == "stall" && std::exchange(first_call, false)) std::this_thread::sleep_for(std::chrono::milliseconds(600));
}
