#include "anygemm/gemm.hpp"

#include <fmt/core.h>

#include "api/float_state.hpp"
#include "core/product.hpp"
#include "engine/engine.hpp"
#include "plan/selector.hpp"

namespace anygemm {

Report gemm(const Context& context, std::complex<double> alpha, const Matrix& a, const Matrix& b,
            std::complex<double> beta, const Matrix& c, const CallOptions& call) {
  const DefaultFloatState float_state;
  Report report;
  try {
    report = context.engine().gemm(make_product(alpha, a, b, beta, c), call);
  } catch (const Error& error) {
    const std::string device = error.status() == Status::no_device ? "a GPU" : plan::label_of(context.device());
    throw Error(error.status(), fmt::format("gemm of {} on {}: {}", describe_operands(a, b, c), device, error.what()));
  }
  if (call.progress) call.progress(1);
  return report;
}

}  // namespace anygemm
