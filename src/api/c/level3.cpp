// The routines on triangles.
#include "anygemm/level3.hpp"

#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"

namespace anygemm::c_api {
namespace {

AnyTriangle triangle_of(const anygemm_matrix* x, const char* name, anygemm_triangle triangle,
                        anygemm_diagonal diagonal = ANYGEMM_NON_UNIT) {
  const Matrix matrix = matrix_of(x, name);
  check_enumerator(triangle, ANYGEMM_UPPER, ANYGEMM_LOWER, "triangle", name);
  check_enumerator(diagonal, ANYGEMM_NON_UNIT, ANYGEMM_UNIT, "diagonal", name);
  return {matrix, (triangle == ANYGEMM_LOWER) != transposes(x->op), diagonal == ANYGEMM_UNIT};
}

}  // namespace
}  // namespace anygemm::c_api

using namespace anygemm;
using namespace anygemm::c_api;

anygemm_status anygemm_gemmt(const anygemm_context* context, anygemm_triangle triangle, anygemm_scalar alpha,
                             const anygemm_matrix* a, const anygemm_matrix* b, anygemm_scalar beta,
                             const anygemm_matrix* c, const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    deliver(gemmt(context_of(context), scalar_of(alpha), matrix_of(a, "A"), matrix_of(b, "B"), scalar_of(beta),
                  triangle_of(c, "C", triangle), call_of(call)),
            report);
  });
}

anygemm_status anygemm_syrk(const anygemm_context* context, anygemm_triangle triangle, anygemm_scalar alpha,
                            const anygemm_matrix* a, anygemm_scalar beta, const anygemm_matrix* c,
                            const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    deliver(syrk(context_of(context), scalar_of(alpha), matrix_of(a, "A"), scalar_of(beta),
                 triangle_of(c, "C", triangle), call_of(call)),
            report);
  });
}

anygemm_status anygemm_herk(const anygemm_context* context, anygemm_triangle triangle, double alpha,
                            const anygemm_matrix* a, double beta, const anygemm_matrix* c,
                            const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    deliver(herk(context_of(context), alpha, matrix_of(a, "A"), beta, triangle_of(c, "C", triangle), call_of(call)),
            report);
  });
}

anygemm_status anygemm_trsm(const anygemm_context* context, anygemm_side side, anygemm_triangle triangle,
                            anygemm_diagonal diagonal, anygemm_scalar alpha, const anygemm_matrix* a,
                            const anygemm_matrix* b, const anygemm_call_options* call, anygemm_report* report) {
  return guarded([&] {
    check_enumerator(side, ANYGEMM_LEFT, ANYGEMM_RIGHT, "side", "A");
    deliver(trsm(context_of(context), side == ANYGEMM_LEFT ? Side::left : Side::right, scalar_of(alpha),
                 triangle_of(a, "A", triangle, diagonal), matrix_of(b, "B"), call_of(call)),
            report);
  });
}
