// The general products: on stored, generated and structured operands.
#include "anygemm/gemm.hpp"

#include <fmt/format.h>

#include <functional>

#include "anygemm/kron.hpp"
#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"

namespace anygemm::c_api {
namespace {

/// The engine's panels are column-major, so it generates a row-major matrix as its transpose.
anygemm_panel to_c(const AnyPanel& panel, anygemm_layout layout) {
  const Matrix& x = panel.matrix;
  if (layout == ANYGEMM_ROW_MAJOR)
    return {x.data, x.cols, x.rows, x.ld, panel.col, panel.row, panel.stream, panel.device};
  return {x.data, x.rows, x.cols, x.ld, panel.row, panel.col, panel.stream, panel.device};
}

std::function<void(const AnyPanel&)> checked(anygemm_panel_callback callback, const anygemm_matrix& x,
                                             const char* name) {
  if (callback == nullptr) return {};
  return [callback, &x, name](const AnyPanel& wanted) {
    const anygemm_panel panel = to_c(wanted, x.layout);
    const int result = callback(&panel, x.generator->user_data);
    if (result != 0) throw Error(Status::callback_failed, fmt::format("the callback of {} returned {}", name, result));
  };
}

/// The result refers to `generator`, which is set if `x` has one.
Operand input_of(const anygemm_matrix& x, const char* name, Generator& generator) {
  if (x.generator == nullptr) return matrix_of(&x, name);
  generator = {checked(x.generator->on_host, x, name), checked(x.generator->on_device, x, name),
               x.generator->concurrent != 0};
  const std::int64_t ld = x.layout == ANYGEMM_ROW_MAJOR ? x.cols : x.rows;
  const anygemm_matrix shape{nullptr, x.type, x.layout, x.op, x.rows, x.cols, ld, x.batch, x.batch_stride};
  return {matrix_of(&shape, name), generator};
}

}  // namespace
}  // namespace anygemm::c_api

using namespace anygemm;
using namespace anygemm::c_api;

anygemm_status anygemm_gemm(const anygemm_context* context, anygemm_scalar alpha, const anygemm_matrix* a,
                            const anygemm_matrix* b, anygemm_scalar beta, const anygemm_matrix* c,
                            const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    Generator a_generator;
    Generator b_generator;
    deliver(gemm(context_of(context), scalar_of(alpha), input_of(required(a, "A"), "A", a_generator),
                 input_of(required(b, "B"), "B", b_generator), scalar_of(beta), matrix_of(c, "C"), call_of(call)),
            report);
  });
}

anygemm_status anygemm_gemm_kron(const anygemm_context* context, anygemm_scalar alpha, const anygemm_matrix* v,
                                 const anygemm_matrix* p, const anygemm_matrix* b, anygemm_scalar beta,
                                 const anygemm_matrix* c, const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    const AnyKron a{matrix_of(v, "v"), matrix_of(p, "P")};
    deliver(gemm(context_of(context), scalar_of(alpha), a, matrix_of(b, "B"), scalar_of(beta), matrix_of(c, "C"),
                 call_of(call)),
            report);
  });
}
