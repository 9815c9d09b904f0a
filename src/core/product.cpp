#include "core/product.hpp"

#include <utility>

#include "core/checks.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"

namespace anygemm {
namespace {

void check_types(Type a, Type b, Type c) {
  if (a != b) reject("A is {} but B is {}; they must have the same type", name_of(a), name_of(b));
  if (a == Type::i32) reject("A and B cannot be int32, which is only the result type of int8");
  if (c != output_of(a)) reject("C is {}, but {} inputs give {}", name_of(c), name_of(a), name_of(output_of(a)));
}

void check_shapes(const Matrix& a, const Matrix& b, const Matrix& c) {
  if (a.cols != b.rows) reject("A has {} columns but B has {} rows", a.cols, b.rows);
  if (c.rows != a.rows || c.cols != b.cols) {
    reject("C is {} x {} but the product of A and B is {} x {}", c.rows, c.cols, a.rows, b.cols);
  }
  for (const auto& [batch, name] : {std::pair{a.batch, 'A'}, std::pair{b.batch, 'B'}}) {
    if (batch != 1 && batch != c.batch) reject("{} is a batch of {} but C is a batch of {}", name, batch, c.batch);
  }
}

/// A generated operand becomes a dense matrix without data.
Matrix matrix_of(const Operand& x, char name) {
  if (x.generator == nullptr) return x.matrix;
  if (!x.generator->on_host && !x.generator->on_device) reject("{} is generated, but has no callback", name);
  Matrix shape = x.matrix;
  shape.batch = 1;
  return dense_like(shape, nullptr);
}

Product normal_form(Product p) {
  if (p.alpha == 0.0) p.a.cols = p.b.rows = 0;
  if (p.a.cols == 0) p.a_generator = p.b_generator = nullptr;
  if (p.c.row_major) p = {p.alpha, p.b.t(), p.a.t(), p.beta, p.c.t(), p.b_generator, p.a_generator};
  if (p.c.conjugated && is_complex(p.c.type)) {
    p = {std::conj(p.alpha), p.a.conj(), p.b.conj(), std::conj(p.beta), p.c.conj(), p.a_generator, p.b_generator};
  }
  tidy_matrix(p.c);
  for (Matrix* input : {&p.a, &p.b}) {
    tidy_matrix(*input);
    if (input->batch_stride == 0) input->batch = 1;
    if (is_empty(*input)) input->data = nullptr;
  }
  return p;
}

}  // namespace

Product make_shaped_product(Scalar alpha, const Operand& left, const Operand& right, Scalar beta, const Matrix& c) {
  const Matrix a = matrix_of(left, 'A');
  const Matrix b = matrix_of(right, 'B');
  check_matrix(a, 'A');
  check_matrix(b, 'B');
  check_matrix(c, 'C');
  check_types(a.type, b.type, c.type);
  check_shapes(a, b, c);
  return normal_form(
      {rounded_to(c.type, alpha, "alpha"), a, b, rounded_to(c.type, beta, "beta"), c, left.generator, right.generator});
}

Product make_product(Scalar alpha, const Operand& left, const Operand& right, Scalar beta, const Matrix& c) {
  const Product product = make_shaped_product(alpha, left, right, beta, c);
  if (is_empty(c)) return product;
  check_output_memory(c);
  if (product.a.cols == 0) return product;
  if (left.generator == nullptr) check_input_memory(left.matrix, 'A', c);
  if (right.generator == nullptr) check_input_memory(right.matrix, 'B', c);
  return product;
}

std::string describe_operands(const Matrix& a, const Matrix& b, const Matrix& c) {
  return fmt::format("A {}, B {}, C {}", describe(a), describe(b), describe(c));
}

}  // namespace anygemm
