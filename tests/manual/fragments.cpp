#undef NDEBUG
#include <algorithm>
#include <anygemm/anygemm.hpp>
#include <cassert>
#include <complex>
#include <cstdint>
#include <vector>

namespace ag = anygemm;

namespace {

constexpr int m = 20;
constexpr int n = 3;
constexpr int k = 8;
constexpr double alpha = 2;
constexpr double beta = 3;

/// All entries start as 1.
struct Arrays {
  std::vector<double> a = std::vector<double>(m * k, 1);
  std::vector<double> b = std::vector<double>(k * n, 1);
  std::vector<double> c = std::vector<double>(m * n, 1);
  ag::View<double> A = ag::col_major(a.data(), m, k);
  ag::View<double> B = ag::col_major(b.data(), k, n);
  ag::View<double> C = ag::col_major(c.data(), m, n);
};

void views(const ag::Context& ctx, const double* a, const double* b) {
  const int ldc = m + 1;
  const int stride = ldc * n;
  const int count = 2;
  std::vector<double> batch(count * stride);
  double* c = batch.data();

  auto A = ag::col_major(a, m, k);      // or with a leading dimension: col_major(a, m, k, lda)
  auto B = ag::row_major(b, n, k).t();  // .t(), .conj() and .h() move no data
  auto C = ag::col_major(c, m, n, ldc).block(0, 0, m, n).batched(count, stride);

  ag::gemm(ctx, 1.0, A, B, 0.0, C);
  assert(std::ranges::count(batch, k) == count * m * n);
}

void contexts() {
  const auto [a, b, c, A, B, C] = Arrays{};

  ag::Context ctx;  // the best device; or ag::Context("gpu:name=H200")
  ag::Context small({.devices = "gpu:0,1", .memory = 2LL << 30});
  ag::Report report = ag::gemm(ctx, alpha, A, B, beta, C);

  assert(small.devices().size() == 2 && *report.reason != 0);
  assert(std::ranges::count(c, alpha * k + beta) == m * n);
}

void triangles(const ag::Context& ctx) {
  std::vector<std::complex<double>> ones(4, 1);
  std::vector<std::complex<double>> b(4, 1);
  std::vector<std::complex<double>> c(4, 1);
  const auto A = ag::col_major(ones.data(), 2, 2);
  const auto L = A;
  const auto B = ag::col_major(b.data(), 2, 2);
  const auto C = ag::col_major(c.data(), 2, 2);

  ag::gemmt(ctx, alpha, A, B, beta, ag::lower(C));                   // one triangle of a product
  ag::syrk(ctx, alpha, A, beta, ag::upper(C));                       // A A^T; pass A.t() for A^T A
  ag::herk(ctx, 1.0, A, 0.0, ag::lower(C));                          // A A^H, with a real diagonal
  ag::trsm(ctx, ag::Side::left, alpha, ag::lower(L).unit().h(), B);  // B becomes X, where L^H X = alpha B

  assert(c[1] == 2.0 && c[2] == 2 * alpha + beta && b[0] == 0.0 && b[1] == alpha);
}

void regions(const ag::Context& ctx) {
  const auto [a, b, c, A, B, C] = Arrays{};
  const int steps = 4;
  const double dt = 0.25;

  ag::Region keep(ctx, ag::in(A), ag::in(B), ag::inout(C));
  for (int step = 0; step < steps; ++step) ag::gemm(ctx, dt, A, B, 1.0, C);
  keep.finish();  // copies C back; a destructor does too, but could report a failure only on stderr

  assert(std::ranges::count(c, k + 1) == m * n);
}

double entry(std::int64_t row, std::int64_t col) { return static_cast<double>(row * col); }

void generated_operands(const ag::Context& ctx, const ag::View<double>& B, const ag::View<double>& C) {
  auto A = ag::generated<double>(m, k, [&](const ag::Panel<double>& panel) {
    for (std::int64_t j = 0; j < panel.cols; ++j)
      for (std::int64_t i = 0; i < panel.rows; ++i) panel(i, j) = entry(panel.row + i, panel.col + j);
  });
  ag::gemm(ctx, 1.0, A.concurrent(), B, 0.0, C);
}

void transforms(const ag::Context& ctx) {
  const int ny = 2;
  const int nx = 4;

  ag::FftPlan plan(ctx, {.type = ag::Type::f64, .lengths = {ny, nx}, .batch = 100});
  std::vector<double> x(plan.signal_size(), 1.0);             // 100 x ny x nx
  std::vector<std::complex<double>> y(plan.spectrum_size());  // 100 x ny x (nx / 2 + 1)
  plan.forward(x.data(), y.data());                           // or device, managed or pinned memory, in any mix
  plan.backward(y.data(), x.data(), 1.0 / (ny * nx));         // x again

  assert(std::ranges::count(y, std::complex<double>(ny * nx)) == 100 && std::ranges::count(x, 1) == 100 * ny * nx);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  const ag::Context ctx;
  const Arrays x;
  views(ctx, x.a.data(), x.b.data());
  contexts();
  triangles(ctx);
  regions(ctx);
  generated_operands(ctx, x.B, x.C);
  assert(x.c.back() == (m - 1) * k * (k - 1) / 2.0);
  transforms(ctx);
}
