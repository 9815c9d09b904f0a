// C = A B in a loop, where A(i, p + 5 j) = P(i, p) v(j) is too large to be worth storing.
// The same program runs on a CPU and on a GPU.
//
// Usage: example_blocked [rows of P] [columns of B] [length of v]
#include <anygemm/anygemm.hpp>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace ag = anygemm;

namespace {

constexpr std::int64_t kWidth = 5;  // The columns of P.
constexpr int kOuterSteps = 10;
constexpr int kInnerSteps = 5;

void randomize(std::vector<double>& x, int seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(0, 1);
  for (double& entry : x) entry = uniform(engine);
}

struct Application {
  std::int64_t m;
  std::int64_t n;
  std::int64_t length;
  std::int64_t k = kWidth * length;
  std::vector<double> p = std::vector<double>(m * kWidth);
  std::vector<double> v = std::vector<double>(length);
  std::vector<double> b = std::vector<double>(k * n);
  std::vector<double> c = std::vector<double>(m * n);

  ag::View<double> P() { return ag::col_major(p.data(), m, kWidth); }
  ag::View<double> V() { return ag::col_major(v.data(), length, 1); }

  /// Runs the loops with `A` standing for the left operand, and returns the sum of the last C.
  template <class Operand>
  double run(const ag::Context& context, const Operand& A) {
    const auto B = ag::col_major(b.data(), k, n);
    const auto C = ag::col_major(c.data(), m, n);
    randomize(v, 0);
    randomize(b, 1);

    // Until `finish`, every call on these arrays uses their copies on the device.
    ag::Region region(context, ag::create(P()), ag::in(V()), ag::in(B), ag::out(C));
    for (int outer = 0; outer < kOuterSteps; ++outer) {
      randomize(p, 2 + outer);  // P changes on the host, so the device must be told.
      ag::update_device(P());
      for (int inner = 0; inner < kInnerSteps; ++inner) {
        ag::add(context, 0.0, B, 0.99, B);  // B changes where it lies.
        ag::gemm(context, 1.0, A, B, 0.0, C);
      }
    }
    const double sum = ag::sum(context, C);
    region.finish();  // C comes back.
    return sum;
  }

  /// Fills whichever block of A the library asks for.
  void fill(const ag::Panel<double>& panel) const {
    for (std::int64_t j = 0; j < panel.cols; ++j) {
      const std::int64_t col = panel.col + j;
      const double* from = &p[panel.row + col % kWidth * m];
      const double factor = v[col / kWidth];
      for (std::int64_t i = 0; i < panel.rows; ++i) panel(i, j) = from[i] * factor;
    }
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const auto size = [&](int position, std::int64_t otherwise) -> std::int64_t {
    const std::int64_t value = position < argc ? std::stoll(argv[position]) : otherwise;
    if (value < 1) throw std::invalid_argument("sizes must be positive");
    return value;
  };
  Application app{.m = size(1, 5000), .n = size(2, 200), .length = size(3, 100)};
  const ag::Context context;
  std::cout << app.m << " x " << app.n << " x " << app.k << " on " << context.device().name << '\n';

  // Any A can be generated: a panel at a time, while the previous one is multiplied.
  const auto fill = [&](const ag::Panel<double>& panel) { app.fill(panel); };
  const double generated = app.run(context, ag::generated<double>(app.m, app.k, fill).concurrent());
  // This A is a Kronecker product, and saying so divides the work by the length of v.
  const double structured = app.run(context, ag::kron(app.V(), app.P()));
  std::cout << std::setprecision(15) << "sum of C, generated:  " << generated << '\n'
            << "sum of C, structured: " << structured << '\n';

  // No term is negative, so each rounding on a term's way adds at most epsilon / 2 to a sum's relative error.
  const auto roundings = static_cast<double>(app.k + 3 + app.m * app.n);
  if (std::abs(generated - structured) <= roundings * std::numeric_limits<double>::epsilon() * structured) return 0;
  std::cerr << "the sums disagree\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "example_blocked: " << error.what() << '\n';
  return 1;
}
