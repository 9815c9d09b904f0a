#include "conformance/triangle_cases.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/types.hpp"

namespace anygemm::test {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

bool solves(const TriangleCase& s) { return s.routine >= Routine::trsm_left; }
bool inside(const TriangleCase& s, Index row, Index col) { return s.lower ? row >= col : row <= col; }
Scalar nan_of(const TriangleCase& s) { return {kNaN, is_complex(s.type) ? kNaN : 0}; }

/// Alpha is complex where the routine allows it.
Scalar alpha_of(const TriangleCase& s) {
  return is_complex(s.type) && s.routine != Routine::herk ? Scalar(0, s.alpha) : s.alpha;
}

/// As it counts in the arithmetic.
Values true_a(const TriangleCase& s) {
  return [s, random = integers(s.type, 1, 9)](Index, Index row, Index col) -> Scalar {
    if (!solves(s) || row != col) return !solves(s) || inside(s, row, col) ? random(0, row, col) : 0;
    return s.unit ? 1 : row % 3 == 0 ? -2 : is_complex(s.type) ? Scalar(0, 1) : 1;
  };
}

Values stored_a(const TriangleCase& s) {
  return [s, a = true_a(s)](Index, Index row, Index col) {
    const bool unread = s.alpha == 0 || (solves(s) && (!inside(s, row, col) || (s.unit && row == col)));
    return unread ? nan_of(s) : a(0, row, col);
  };
}

Values true_b(const TriangleCase& s) {
  if (s.routine == Routine::gemmt) return integers(s.type, 2, 9);
  return [s, a = true_a(s)](Index, Index row, Index col) {
    return s.routine == Routine::herk ? std::conj(a(0, col, row)) : a(0, col, row);
  };
}

Scalar dot(const Values& x, const Values& y, Index row, Index col, Index depth) {
  Scalar sum;
  for (Index l = 0; l < depth; ++l) sum += x(0, row, l) * y(0, l, col);
  return sum;
}

Values values_before(const TriangleCase& s) {
  return [s, a = true_a(s), c = integers(s.type, 3, 9)](Index, Index row, Index col) {
    if (solves(s)) {
      if (s.alpha == 0) return nan_of(s);
      return (s.routine == Routine::trsm_left ? dot(a, c, row, col, s.order) : dot(c, a, row, col, s.order)) /
             alpha_of(s);
    }
    if (s.beta == 0 && inside(s, row, col)) return nan_of(s);
    const bool unread_part = s.routine == Routine::herk && row == col && is_complex(s.type);
    return unread_part ? Scalar(c(0, row, col).real(), kNaN) : c(0, row, col);
  };
}

Values values_after(const TriangleCase& s) {
  return [s, a = true_a(s), b = true_b(s), c = integers(s.type, 3, 9), before = values_before(s)](Index, Index row,
                                                                                                  Index col) -> Scalar {
    if (solves(s)) return s.alpha == 0 ? 0 : c(0, row, col);
    if (!inside(s, row, col) || (s.beta == 1 && (s.alpha == 0 || s.length == 0))) return before(0, row, col);
    const Scalar sum = alpha_of(s) * dot(a, b, row, col, s.length) + s.beta * c(0, row, col);
    return s.routine == Routine::herk && row == col ? sum.real() : sum;
  };
}

}  // namespace

std::string describe(const TriangleCase& s) {
  return fmt::format("routine {}, order {}, length {}, lower {}, unit {}, alpha {}, beta {}; A {}; B {}",
                     static_cast<int>(s.routine), s.order, s.length, s.lower, s.unit, s.alpha, s.beta, describe(s.a),
                     describe(s.b));
}

PlacedTriangle::PlacedTriangle(const TriangleCase& s)
    : spec_(s),
      before_(values_before(s)),
      after_(values_after(s)),
      a_({nullptr, s.type, s.order, solves(s) ? s.order : s.length}, s.a, stored_a(s)),
      b_({nullptr, s.type, s.routine == Routine::gemmt ? s.length : 0, s.order}, s.b, true_b(s)),
      c_({nullptr, s.type, s.routine == Routine::trsm_right ? s.length : s.order,
          s.routine == Routine::trsm_left ? s.length : s.order},
         s.c, before_) {}

Report PlacedTriangle::run(const Context& context, const CallOptions& call) const {
  const AnyTriangle result{c(), spec_.lower};
  const Scalar alpha = alpha_of(spec_);
  switch (spec_.routine) {
    case Routine::gemmt: return gemmt(context, alpha, a(), b_.matrix(), spec_.beta, result, call);
    case Routine::syrk: return syrk(context, alpha, a(), spec_.beta, result, call);
    case Routine::herk: return herk(context, spec_.alpha, a(), spec_.beta, result, call);
    default:
      return trsm(context, spec_.routine == Routine::trsm_left ? Side::left : Side::right, alpha,
                  {a(), spec_.lower, spec_.unit}, c(), call);
  }
}

}  // namespace anygemm::test
