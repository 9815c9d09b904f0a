#include "anygemm/level3.hpp"

#include "api/entry.hpp"
#include "core/checks.hpp"
#include "engine/level3.hpp"

namespace anygemm {
namespace {

Report update(const char* routine, const Context& context, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
              const AnyTriangle& c, Symmetry symmetry, const CallOptions& call) {
  const auto operation = [&] {
    const std::string second = symmetry == Symmetry::none ? ", B " + describe(b) : "";
    return fmt::format("{} of A {}{}, C {} on {}", routine, describe(a), second, describe(c.matrix),
                       devices_of(context));
  };
  const auto work = [&] {
    return engine::update_triangle(context.engine(), make_update(alpha, a, b, beta, c, symmetry), call);
  };
  return completed(enter(operation, work), call);
}

}  // namespace

Report gemmt(const Context& context, std::complex<double> alpha, const Matrix& a, const Matrix& b,
             std::complex<double> beta, const AnyTriangle& c, const CallOptions& call) {
  return update("gemmt", context, alpha, a, b, beta, c, Symmetry::none, call);
}

Report syrk(const Context& context, std::complex<double> alpha, const Matrix& a, std::complex<double> beta,
            const AnyTriangle& c, const CallOptions& call) {
  return update("syrk", context, alpha, a, a.t(), beta, c, Symmetry::symmetric, call);
}

Report herk(const Context& context, double alpha, const Matrix& a, double beta, const AnyTriangle& c,
            const CallOptions& call) {
  return update("herk", context, alpha, a, a.t().conj(), beta, c, Symmetry::hermitian, call);
}

Report trsm(const Context& context, Side side, std::complex<double> alpha, const AnyTriangle& a, const Matrix& b,
            const CallOptions& call) {
  const auto operation = [&] {
    return fmt::format("trsm of A {}, B {} on {}", describe(a.matrix), describe(b), devices_of(context));
  };
  const auto work = [&] { return engine::solve_triangle(context.engine(), make_solve(side, alpha, a, b), call); };
  return completed(enter(operation, work), call);
}

}  // namespace anygemm
