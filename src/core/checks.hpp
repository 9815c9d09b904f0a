// Checks on a caller's arguments that several operations share. Each throws `Error` with the cause.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "anygemm/error.hpp"
#include "core/product.hpp"

namespace anygemm {

template <class... Values>
[[noreturn]] void reject(fmt::format_string<Values...> cause, Values&&... values) {
  throw Error(Status::invalid_argument, fmt::format(cause, std::forward<Values>(values)...));
}

/// Its type, sizes and strides.
void check_matrix(const Matrix& x, char name);
/// For matrices that are not empty.
void check_output_memory(const Matrix& c);
void check_input_memory(const Matrix& x, char name, const Matrix& c);

Scalar rounded_to(Type type, Scalar x, const char* name);

/// Replaces the fields that mean nothing for `x` with values that every BLAS accepts.
void tidy_matrix(Matrix& x);

/// Such as "3 x 4 float64".
std::string describe(const Matrix& x);

}  // namespace anygemm
