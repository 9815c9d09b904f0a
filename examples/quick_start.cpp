// One product of ordinary arrays, on the best device there is.
#include <anygemm/anygemm.hpp>
#include <iostream>
#include <vector>

namespace ag = anygemm;

int main() try {
  const std::vector<double> a = {1, 2, 3, 4, 5, 6};
  const std::vector<double> b = {1, 0, 1, 0, 1, 1};
  std::vector<double> c(4);

  const ag::Context context;
  const auto A = ag::row_major(a.data(), 2, 3);
  const auto B = ag::row_major(b.data(), 2, 3);
  const auto C = ag::row_major(c.data(), 2, 2);
  ag::gemm(context, 2.0, A, B.t(), 0.0, C);  // C = 2 A B^T

  std::cout << c[0] << ' ' << c[1] << '\n' << c[2] << ' ' << c[3] << '\n';
  return c == std::vector<double>{8, 10, 20, 22} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
