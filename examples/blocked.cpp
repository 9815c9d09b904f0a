// The loop of blocked_problem.hpp with a region: the arrays stay on the device, and A is never stored.
// The same program runs on a CPU and on a GPU.
//
// Usage: example_blocked [rows of P] [columns of B] [length of v]
#include <anygemm/anygemm.hpp>
#include <cstdint>
#include <iostream>

#include "blocked_problem.hpp"

namespace ag = anygemm;

namespace {

/// Runs the loops with `A` standing for the left operand, which may refer to `P` and `V`.
template <class Operand>
void run(const ag::Context& context, Problem& x, ag::View<double> P, ag::View<double> V, const Operand& A) {
  const auto B = ag::col_major(x.b.data(), x.k, x.n);
  const auto C = ag::col_major(x.c.data(), x.m, x.n);
  x.reset();

  // Until `finish`, every call on these arrays uses their copies on the device.
  ag::Region region(context, ag::create(P), ag::in(V), ag::in(B), ag::out(C));
  for (int outer = 0; outer < kOuterSteps; ++outer) {
    x.change_p(outer);  // P changes on the host, so the device must be told.
    ag::update_device(P);
    for (int inner = 0; inner < kInnerSteps; ++inner) {
      ag::add(context, 0.0, B, kDecay, B);  // B changes where it lies.
      ag::gemm(context, 1.0, A, B, 0.0, C);
    }
  }
  region.finish();  // C comes back.
}

/// Fills whichever block of A the library asks for.
void fill(const Problem& x, const ag::Panel<double>& panel) {
  for (std::int64_t j = 0; j < panel.cols; ++j) {
    const std::int64_t col = panel.col + j;
    const double* from = &x.p[panel.row + col % kWidth * x.m];
    const double factor = x.v[col / kWidth];
    for (std::int64_t i = 0; i < panel.rows; ++i) panel(i, j) = from[i] * factor;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Problem x = problem_from(argc, argv);
  const ag::Context context;
  const auto P = ag::col_major(x.p.data(), x.m, kWidth);
  const auto V = ag::col_major(x.v.data(), x.length, 1);

  // Any A can be generated: a panel at a time, while the previous one is multiplied.
  const auto fill_panel = [&](const ag::Panel<double>& panel) { fill(x, panel); };
  run(context, x, P, V, ag::generated<double>(x.m, x.k, fill_panel).concurrent());
  x.conclude("generated, on " + context.device().name);

  // This A is a Kronecker product, and saying so divides the work by the length of v.
  run(context, x, P, V, ag::kron(V, P));
  x.conclude("structured, on " + context.device().name);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "example_blocked: " << error.what() << '\n';
  return 1;
}
