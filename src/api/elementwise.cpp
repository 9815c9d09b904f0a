#include "anygemm/elementwise.hpp"

#include <tuple>

#include "api/entry.hpp"
#include "core/checks.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"
#include "engine/elementwise.hpp"

namespace anygemm {
namespace {

void check_arithmetic(const Matrix& x, char name) {
  check_matrix(x, name);
  if (output_of(x.type) != x.type) reject("{} is {}, which can only be copied or multiplied", name, name_of(x.type));
}

bool same_entries(const Matrix& x, const Matrix& y) {
  const auto key = [](const Matrix& z) {
    return std::tuple(z.data, z.rows == 1 ? 0 : z.row_stride(), z.cols == 1 ? 0 : z.col_stride(),
                      z.batch == 1 ? 0 : z.batch_stride);
  };
  return key(x) == key(y);
}

void check_operand(const Matrix& a, const Matrix& c, bool is_read) {
  check_matrix(a, 'A');
  if (a.type != c.type) reject("A and C must have the same type");
  if (a.rows != c.rows || a.cols != c.cols || a.batch != c.batch) reject("A and C must have the same shape and batch");
  if (is_read && !is_empty(c) && !same_entries(a, c)) check_input_memory(a, 'A', c);
}

/// For a checked `c`, and an `a` that is checked or has null data.
void add_in_normal_form(const Context& context, Scalar alpha, Matrix a, Scalar beta, Matrix c,
                        const CallOptions& call) {
  alpha = rounded_to(c.type, alpha, "alpha");
  beta = rounded_to(c.type, beta, "beta");
  if (is_empty(c)) return;
  check_output_memory(c);
  if (alpha == 0.0) a.data = nullptr;
  if (c.row_major) std::tie(a, c) = std::tuple(a.t(), c.t());
  if (c.conjugated) std::tie(alpha, a, beta, c) = std::tuple(std::conj(alpha), a.conj(), std::conj(beta), c.conj());
  tidy_matrix(a);
  tidy_matrix(c);
  if (alpha != 0.0 || beta != 1.0) engine::add(context.engine(), alpha, a, beta, c, call);
}

auto naming(const char* operation, const Context& context, const Matrix& x) {
  return [=, &context, &x] { return fmt::format("{} of {} on {}", operation, describe(x), devices_of(context)); };
}

auto naming(const char* operation, const Context& context, const Matrix& a, const Matrix& c) {
  return [=, &context, &a, &c] {
    return fmt::format("{} of A {} to C {} on {}", operation, describe(a), describe(c), devices_of(context));
  };
}

}  // namespace

void fill(const Context& context, std::complex<double> value, const Matrix& c, const CallOptions& call) {
  enter(naming("fill", context, c), [&] {
    check_arithmetic(c, 'C');
    add_in_normal_form(context, rounded_to(c.type, value, "the value"), dense_like(c, nullptr), 0, c, call);
  });
}

void copy(const Context& context, const Matrix& a, const Matrix& c, const CallOptions& call) {
  enter(naming("copy", context, a, c), [&] {
    check_matrix(c, 'C');
    check_operand(a, c, true);
    add_in_normal_form(context, 1, a, 0, c, call);
  });
}

void add(const Context& context, std::complex<double> alpha, const Matrix& a, std::complex<double> beta,
         const Matrix& c, const CallOptions& call) {
  enter(naming("add", context, a, c), [&] {
    check_arithmetic(c, 'C');
    check_operand(a, c, rounded_to(c.type, alpha, "alpha") != 0.0);
    add_in_normal_form(context, alpha, a, beta, c, call);
  });
}

std::complex<double> sum(const Context& context, const Matrix& a, const CallOptions& call) {
  return enter(naming("sum", context, a), [&] {
    check_arithmetic(a, 'A');
    if (is_empty(a)) return Scalar{};
    if (a.data == nullptr) reject("A is a null pointer");
    Matrix stored = as_stored(a);
    tidy_matrix(stored);
    const Scalar total = engine::sum(context.engine(), stored, call);
    return a.conjugated ? std::conj(total) : total;
  });
}

}  // namespace anygemm
