#include "core/triangular.hpp"

#include "core/checks.hpp"
#include "core/overlap.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"

namespace anygemm {
namespace {

void check_plain(const Matrix& x, char name) {
  check_matrix(x, name);
  if (!is_blas_type(x.type))
    reject("{} is {}, but must be float32, float64, complex64 or complex128", name, name_of(x.type));
  if (x.batch != 1) reject("{} is a batch, which only gemm takes", name);
}

void check_square(const Matrix& x, char name) {
  check_plain(x, name);
  if (x.rows != x.cols) reject("{} is {} x {}, but a triangle must be square", name, x.rows, x.cols);
}

/// The other triangle may well hold `other`, as in packed formats.
bool shares_memory(const AnyTriangle& x, const Matrix& other) {
  if (!share_memory(x.matrix, other)) return false;
  for (Index col = 0; col < x.matrix.cols; ++col) {
    const auto [first, count] = run_in(x, col);
    if (count > 0 && share_memory(x.matrix.block(first, col, count, 1), other)) return true;
  }
  return false;
}

void check_present(const Matrix& x, char name) {
  if (x.data == nullptr) reject("{} is a null pointer", name);
}

}  // namespace

Update make_update(Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta, const AnyTriangle& c,
                   Symmetry symmetry) {
  check_plain(a, 'A');
  check_plain(b, 'B');
  check_square(c.matrix, 'C');
  if (c.unit_diagonal) reject("C cannot have a unit diagonal");
  if (symmetry == Symmetry::hermitian && !is_complex(a.type)) symmetry = Symmetry::symmetric;
  const Update update{make_shaped_product(alpha, a, b, beta, c.matrix), c.lower != c.matrix.row_major, symmetry};
  if (update.order() == 0) return update;
  check_present(c.matrix, 'C');
  if (update.depth() == 0) return update;
  for (const auto& [input, name] : {std::pair{a, 'A'}, {b, 'B'}}) {
    check_present(input, name);
    if (shares_memory(c, input)) reject("C overlaps {}; it must share no element with an input", name);
  }
  return update;
}

Solve make_solve(Side side, Scalar alpha, const AnyTriangle& a, const Matrix& b) {
  check_square(a.matrix, 'A');
  check_plain(b, 'B');
  if (a.matrix.type != b.type)
    reject("A is {} but B is {}; they must have the same type", name_of(a.matrix.type), name_of(b.type));
  const bool left = side == Side::left;
  if (const Index unknowns = left ? b.rows : b.cols; unknowns != a.matrix.rows)
    reject("A is of order {} but B has {} {}", a.matrix.rows, unknowns, left ? "rows" : "columns");

  Solve solve{side, rounded_to(b.type, alpha, "alpha"), a, b};
  if (!is_empty(b)) {
    check_present(b, 'B');
    if (solve.alpha != 0.0) {
      check_present(a.matrix, 'A');
      if (shares_memory(a, b)) reject("B overlaps A; it must share no element with the triangle");
    }
  }
  if (b.row_major) solve = {left ? Side::right : Side::left, solve.alpha, a.t(), b.t()};
  if (b.conjugated) solve = {solve.side, std::conj(solve.alpha), solve.a.conj(), solve.b.conj()};
  tidy_matrix(solve.a.matrix);
  tidy_matrix(solve.b);
  return solve;
}

}  // namespace anygemm
