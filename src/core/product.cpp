#include "core/product.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "anygemm/error.hpp"
#include "core/overlap.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"

namespace anygemm {
namespace {

template <class... Values>
[[noreturn]] void reject(fmt::format_string<Values...> cause, Values&&... values) {
  throw Error(Status::invalid_argument, fmt::format(cause, std::forward<Values>(values)...));
}

/// Leaves room to add spans and offsets in 64 bits.
bool has_modest_span(const Matrix& x) {
  constexpr Index kSpanLimit = Index{1} << 60;
  const Index limit = kSpanLimit / size_of(x.type);
  Index runs = 0;
  Index members = 0;
  if (__builtin_mul_overflow(run_count(x) - 1, x.ld, &runs) ||
      __builtin_mul_overflow(x.batch - 1, x.batch_stride, &members)) {
    return false;
  }
  return std::max({runs, members, run_length(x)}) < limit && runs + members + run_length(x) < limit;
}

void check_matrix(const Matrix& x, char name) {
  if (size_of(x.type) == 0) reject("{} has the unknown type {}", name, static_cast<int>(x.type));
  if (x.rows < 0 || x.cols < 0) reject("{} has a negative size, {} x {}", name, x.rows, x.cols);
  if (x.batch < 0) reject("{} has a negative batch count, {}", name, x.batch);
  if (x.batch_stride < 0) reject("{} has a negative batch stride, {}", name, x.batch_stride);
  const Index least_ld = is_empty(x) ? 0 : run_length(x);
  if (x.ld < least_ld) reject("the leading dimension of {} is {}, but must be at least {}", name, x.ld, least_ld);
  if (!is_empty(x) && !has_modest_span(x)) reject("{} spans 2^60 bytes or more", name);
}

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

void check_output_memory(const Matrix& c) {
  if (c.data == nullptr) reject("C is a null pointer");
  if (members_share_memory(c)) reject("members of C overlap each other at a batch stride of {}", c.batch_stride);
}

void check_input_memory(const Matrix& x, char name, const Matrix& c) {
  if (x.data == nullptr) reject("{} is a null pointer", name);
  if (share_memory(x, c)) reject("C overlaps {}; it must share no element with an input", name);
}

Scalar rounded_to(Type type, Scalar x, const char* name) {
  if (!is_complex(type) && x.imag() != 0) {
    reject("{} is complex, {}{:+}i, but C is {}", name, x.real(), x.imag(), name_of(type));
  }
  if (type == Type::i32) {
    using Limits = std::numeric_limits<std::int32_t>;
    if (x.real() != std::trunc(x.real()) || x.real() < Limits::min() || x.real() > Limits::max()) {
      reject("{} is {}, but must be an integer that fits int32, the type of C", name, x.real());
    }
  }
  if (type != Type::f32 && type != Type::c64) return x;
  // Volatile, since GCC's vectoriser drops a pair of conversions to float and back.
  const volatile auto re = static_cast<float>(x.real());
  const volatile auto im = static_cast<float>(x.imag());
  return {re, im};
}

/// Replaces the fields that mean nothing for `x` with values that every BLAS accepts.
void tidy_matrix(Matrix& x) {
  if (!is_complex(x.type)) x.conjugated = false;
  if (is_empty(x) || run_count(x) == 1) x.ld = std::max<Index>(run_length(x), 1);
  if (is_empty(x) || x.batch == 1) x.batch_stride = 0;
}

Product normal_form(Product p) {
  if (p.alpha == 0.0) p.a.cols = p.b.rows = 0;
  if (p.c.row_major) p = {p.alpha, p.b.t(), p.a.t(), p.beta, p.c.t()};
  if (p.c.conjugated && is_complex(p.c.type)) {
    p = {std::conj(p.alpha), p.a.conj(), p.b.conj(), std::conj(p.beta), p.c.conj()};
  }
  tidy_matrix(p.c);
  for (Matrix* input : {&p.a, &p.b}) {
    tidy_matrix(*input);
    if (input->batch_stride == 0) input->batch = 1;
    if (is_empty(*input)) input->data = nullptr;
  }
  return p;
}

std::string describe(const Matrix& x) {
  const std::string batch = x.batch == 1 ? "" : fmt::format(" (batch of {})", x.batch);
  return fmt::format("{} x {} {}{}", x.rows, x.cols, name_of(x.type), batch);
}

}  // namespace

Product make_product(Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta, const Matrix& c) {
  check_matrix(a, 'A');
  check_matrix(b, 'B');
  check_matrix(c, 'C');
  check_types(a.type, b.type, c.type);
  check_shapes(a, b, c);
  alpha = rounded_to(c.type, alpha, "alpha");
  beta = rounded_to(c.type, beta, "beta");
  if (!is_empty(c)) {
    check_output_memory(c);
    if (alpha != 0.0 && a.cols > 0) {
      check_input_memory(a, 'A', c);
      check_input_memory(b, 'B', c);
    }
  }
  return normal_form({alpha, a, b, beta, c});
}

std::string describe_operands(const Matrix& a, const Matrix& b, const Matrix& c) {
  return fmt::format("A {}, B {}, C {}", describe(a), describe(b), describe(c));
}

}  // namespace anygemm
