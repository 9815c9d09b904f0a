#include "support/exact_product.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/types.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"

namespace anygemm::test {
namespace {

/// B's columns repeat with this prime period. It makes the reference cheap, and no block size is a multiple of it.
constexpr Index kPeriod = 67;

struct Gaussian {
  int re = 0;
  int im = 0;
};

enum class Role { a, b, c };

/// Wide enough to expose lost precision, such as TF32's, while sums at the tests' depths stay exact.
int largest_value(Type type, Role role) {
  if (type == Type::i8 || role == Role::c) return 127;
  if (role == Role::b) return 4;
  return size_of(type) == 2 ? 255 : 4095;
}

Gaussian entry(const Case& spec, Role role, Index member, Index row, Index col) {
  if (role != Role::c && is_shared(role == Role::a ? spec.a : spec.b)) member = 0;
  const std::uint64_t bits = hash(spec.seed, role, member, row, role == Role::b ? col % kPeriod : col);
  const int most = largest_value(spec.type, role);
  const int least = spec.type == Type::i8 ? -most - 1 : -most;
  const auto pick = [=](std::uint64_t word) { return least + static_cast<int>(word * (most - least + 1) >> 32); };
  return {pick(bits >> 32), is_complex(spec.type) ? pick(bits & 0xffffffff) : 0};
}

Scalar to_scalar(Gaussian x) { return {static_cast<double>(x.re), static_cast<double>(x.im)}; }

Values values_of(const Case& spec, Role role) {
  return [&spec, role](Index member, Index row, Index col) { return to_scalar(entry(spec, role, member, row, col)); };
}

/// The first `kPeriod` columns of A B, at `(member * m + row) * cols + col`.
std::vector<Gaussian> multiply_period(const Case& spec, const Values& a, Index cols) {
  const auto [m, n, k, batch] = spec.size;
  std::vector<Gaussian> b(batch * k * cols);
  for (Index i = 0; i < std::ssize(b); ++i) b[i] = entry(spec, Role::b, i / cols / k, i / cols % k, i % cols);

  std::vector<Gaussian> products(batch * m * cols);
  parallel_for(batch * m, k * cols, [&](Index line) {
    Gaussian* sums = products.data() + line * cols;
    for (Index l = 0; l < k; ++l) {
      const Scalar value = a(line / m, line % m, l);
      const Gaussian x{static_cast<int>(value.real()), static_cast<int>(value.imag())};
      const Gaussian* y = b.data() + (line / m * k + l) * cols;
      for (Index j = 0; j < cols; ++j) {
        sums[j].re += x.re * y[j].re - x.im * y[j].im;
        sums[j].im += x.re * y[j].im + x.im * y[j].re;
      }
    }
  });
  return products;
}

}  // namespace

Case in_memory(Memory memory, Case spec) {
  spec.a.memory = spec.b.memory = spec.c.memory = memory;
  return spec;
}

Case in_placement(Index placement, Case spec) {
  spec.a.memory = kMemories[placement / 16 % 4];
  spec.b.memory = kMemories[placement / 4 % 4];
  spec.c.memory = kMemories[placement % 4];
  return spec;
}

std::string describe(const Case& spec) {
  return fmt::format("{} {} x {} x {}, batch {}, alpha {}{:+}i, beta {}{:+}i, seed {}\n  A: {}\n  B: {}\n  C: {}",
                     name_of(spec.type), spec.size.m, spec.size.n, spec.size.k, spec.size.batch, spec.alpha.real(),
                     spec.alpha.imag(), spec.beta.real(), spec.beta.imag(), spec.seed, describe(spec.a),
                     describe(spec.b), describe(spec.c));
}

ExactProduct::ExactProduct(const Case& wanted, const Values& a_values) : spec(wanted) {
  const auto [m, n, k, batch] = spec.size;
  a = blank_image({.type = spec.type, .rows = m, .cols = k, .batch = batch}, spec.a, kNanByte, 0);
  b = blank_image({.type = spec.type, .rows = k, .cols = n, .batch = batch}, spec.b, kNanByte, 0);
  c = blank_image({.type = output_of(spec.type), .rows = m, .cols = n, .batch = batch}, spec.c, kGuardByte,
                  spec.bytes_after_c);
  result = c;
  const Values left = a_values ? a_values : values_of(spec, Role::a);
  if (spec.alpha != 0.0) {
    set_entries(a, left);
    set_entries(b, values_of(spec, Role::b));
  }
  set_entries(c, spec.beta != 0.0 ? values_of(spec, Role::c) : Values());

  const Index cols = std::min(n, kPeriod);
  const std::vector<Gaussian> products = multiply_period(spec, left, cols);
  set_entries(result, [&](Index member, Index row, Index col) {
    return spec.alpha * to_scalar(products[(member * spec.size.m + row) * cols + col % kPeriod]) +
           spec.beta * to_scalar(entry(spec, Role::c, member, row, col));
  });
}

}  // namespace anygemm::test
