#include "core/checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/overlap.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"

namespace anygemm {
namespace {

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

}  // namespace

void check_matrix(const Matrix& x, char name) {
  if (size_of(x.type) == 0) reject("{} has the unknown type {}", name, static_cast<int>(x.type));
  if (x.rows < 0 || x.cols < 0) reject("{} has a negative size, {} x {}", name, x.rows, x.cols);
  if (x.batch < 0) reject("{} has a negative batch count, {}", name, x.batch);
  if (x.batch_stride < 0) reject("{} has a negative batch stride, {}", name, x.batch_stride);
  const Index least_ld = is_empty(x) ? 0 : run_length(x);
  if (x.ld < least_ld) reject("the leading dimension of {} is {}, but must be at least {}", name, x.ld, least_ld);
  if (!is_empty(x) && !has_modest_span(x)) reject("{} spans 2^60 bytes or more", name);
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

void tidy_matrix(Matrix& x) {
  if (!is_complex(x.type)) x.conjugated = false;
  if (is_empty(x) || run_count(x) == 1) x.ld = std::max<Index>(run_length(x), 1);
  if (is_empty(x) || x.batch == 1) x.batch_stride = 0;
}

std::string describe(const Matrix& x) {
  const std::string batch = x.batch == 1 ? "" : fmt::format(" (batch of {})", x.batch);
  return fmt::format("{} x {} {}{}", x.rows, x.cols, name_of(x.type), batch);
}

}  // namespace anygemm
