// Fill, copy, add and sum.
#include "anygemm/elementwise.hpp"

#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"

using namespace anygemm::c_api;

anygemm_status anygemm_fill(const anygemm_context* context, anygemm_scalar value, const anygemm_matrix* c,
                            const anygemm_call_options* call) {
  return guarded([&] { anygemm::fill(context_of(context), scalar_of(value), matrix_of(c, "C"), call_of(call)); });
}

anygemm_status anygemm_copy(const anygemm_context* context, const anygemm_matrix* a, const anygemm_matrix* c,
                            const anygemm_call_options* call) {
  return guarded([&] { anygemm::copy(context_of(context), matrix_of(a, "A"), matrix_of(c, "C"), call_of(call)); });
}

anygemm_status anygemm_add(const anygemm_context* context, anygemm_scalar alpha, const anygemm_matrix* a,
                           anygemm_scalar beta, const anygemm_matrix* c, const anygemm_call_options* call) {
  return guarded([&] {
    anygemm::add(context_of(context), scalar_of(alpha), matrix_of(a, "A"), scalar_of(beta), matrix_of(c, "C"),
                 call_of(call));
  });
}

anygemm_status anygemm_sum(const anygemm_context* context, const anygemm_matrix* a, const anygemm_call_options* call,
                           anygemm_scalar* sum) {
  return guarded([&] {
    const std::complex<double> total = anygemm::sum(context_of(context), matrix_of(a, "A"), call_of(call));
    required(sum, "sum") = {total.real(), total.imag()};
  });
}
