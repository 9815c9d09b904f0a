#include "anygemm/gemm.hpp"

#include "anygemm/kron.hpp"
#include "api/entry.hpp"
#include "core/checks.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"
#include "engine/engine.hpp"
#include "engine/kron.hpp"

namespace anygemm {
namespace {

/// The shape of kron(v^T, P).
Matrix checked_shape(const AnyKron& a) {
  check_matrix(a.v, 'v');
  check_matrix(a.p, 'P');
  if (a.v.rows != 1 && a.v.cols != 1) reject("v must be one row or one column");
  if (a.v.type != a.p.type) reject("v and P must have the same type");
  if (!is_blas_type(a.p.type)) reject("kron takes float, double and the complex types");
  Index cols = 0;
  if (__builtin_mul_overflow(a.p.cols, a.v.rows * a.v.cols, &cols)) reject("A has too many columns");
  return {nullptr, a.p.type, a.p.rows, cols};
}

}  // namespace

Report gemm(const Context& context, std::complex<double> alpha, const Operand& a, const Operand& b,
            std::complex<double> beta, const Matrix& c, const CallOptions& call) {
  const auto operation = [&] {
    return fmt::format("gemm of {} on {}", describe_operands(a.matrix, b.matrix, c), devices_of(context));
  };
  return completed(enter(operation, [&] { return context.engine().gemm(make_product(alpha, a, b, beta, c), call); }),
                   call);
}

Report gemm(const Context& context, std::complex<double> alpha, const AnyKron& a, const Matrix& b,
            std::complex<double> beta, const Matrix& c, const CallOptions& call) {
  const auto operation = [&] {
    return fmt::format("gemm of kron(v {}, P {}), B {}, C {} on {}", describe(a.v), describe(a.p), describe(b),
                       describe(c), devices_of(context));
  };
  const auto work = [&] {
    // A is checked as a generated operand, though nothing generates it.
    const Generator unused{[](const AnyPanel&) {}};
    const Product whole = make_product(alpha, {checked_shape(a), unused}, b, beta, c);
    if (a.v.batch != 1 || a.p.batch != 1 || c.batch != 1) reject("kron takes no batches");
    if (is_empty(whole.c) || whole.a.cols == 0) return context.engine().gemm(whole, {call.stream});
    check_input_memory(a.v, 'v', c);
    check_input_memory(a.p, 'P', c);
    return engine::kron_gemm(context.engine(), alpha, a.v.cols == 1 ? a.v : a.v.t(), a.p, b, beta, c, call);
  };
  return completed(enter(operation, work), call);
}

}  // namespace anygemm
