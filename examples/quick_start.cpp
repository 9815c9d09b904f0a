// One product of ordinary arrays, on the best device there is.
#include <iostream>

#include <anygemm/anygemm.hpp>
namespace ag = anygemm;

int main() try {
  const int m = 2, n = 2, k = 3;
  const double a[] = {1, 4, 2, 5, 3, 6}, b[] = {1, 0, 1, 0, 1, 1};
  double c[m * n] = {};

  ag::Context ctx;  // the best device
  auto A = ag::col_major(a, m, k), B = ag::row_major(b, n, k);
  ag::gemm(ctx, 2.0, A, B.t(), 1.0, ag::col_major(c, m, n));  // device, managed, pinned or pageable memory, in any mix

  std::cout << c[0] << ' ' << c[2] << '\n' << c[1] << ' ' << c[3] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
