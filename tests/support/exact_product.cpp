#include "support/exact_product.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "support/buffer.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"

namespace anygemm::test {
namespace {

constexpr Index kBytesBefore = 256;
/// NaN in every floating-point type, so a stray read spreads.
constexpr std::byte kNanByte{0xff};
/// Small and finite in every type, so a stray update shows.
constexpr std::byte kGuardByte{0x3c};
/// B's columns repeat with this prime period. It makes the reference cheap, and no block size is a multiple of it.
constexpr Index kPeriod = 67;

struct Gaussian {
  int re = 0;
  int im = 0;
};

enum class Operand { a, b, c };

/// Wide enough to expose lost precision, such as TF32's, while sums at the tests' depths stay exact.
int largest_value(Type type, Operand operand) {
  if (type == Type::i8 || operand == Operand::c) return 127;
  if (operand == Operand::b) return 4;
  return size_of(type) == 2 ? 255 : 4095;
}

bool is_shared(const Layout& layout) {
  return layout.batching == Batching::single || layout.batching == Batching::repeated;
}

Gaussian entry(const Case& spec, Operand operand, Index member, Index row, Index col) {
  if (operand != Operand::c && is_shared(operand == Operand::a ? spec.a : spec.b)) member = 0;
  const std::uint64_t bits = hash(spec.seed, operand, member, row, operand == Operand::b ? col % kPeriod : col);
  const int most = largest_value(spec.type, operand);
  const int least = spec.type == Type::i8 ? -most - 1 : -most;
  const auto pick = [=](std::uint64_t word) { return least + static_cast<int>(word * (most - least + 1) >> 32); };
  return {pick(bits >> 32), is_complex(spec.type) ? pick(bits & 0xffffffff) : 0};
}

Scalar to_scalar(Gaussian x) { return {static_cast<double>(x.re), static_cast<double>(x.im)}; }

/// For integers that both formats hold exactly.
std::uint16_t to_16_bits(Type type, float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  if (type == Type::bf16 || x == 0) return bits >> 16;
  return (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10));
}

void store(Type type, Scalar x, std::byte* to) {
  visit_type(type, [&]<class T>(T value) {
    if constexpr (sizeof(T) == 2)
      value = to_16_bits(type, static_cast<float>(x.real()));
    else
      value = scalar_as<T>(x);
    std::memcpy(to, &value, sizeof value);
  });
}

Image blank_image(Matrix shape, const Layout& layout, std::byte guard, Index bytes_after) {
  shape.row_major = layout.row_major;
  shape.conjugated = layout.conjugated;
  shape.ld = std::max<Index>(run_length(shape) + layout.padding, 1);
  shape.batch_stride = is_shared(layout) ? 0 : shape.ld * run_count(shape) + layout.padding;
  if (layout.batching == Batching::single) shape.batch = 1;
  if (layout.batching == Batching::interleaved) {
    shape.batch_stride = shape.ld;
    shape.ld *= shape.batch;
  }
  const Index offset = kBytesBefore + layout.misalignment;
  return {shape, offset, std::vector(offset + (is_empty(shape) ? 0 : span_bytes(shape)) + bytes_after, guard)};
}

/// Calls `visit(member, row, col, where)` for each stored entry.
void for_each_entry(Image& image, const auto& visit) {
  const Matrix& x = image.shape;
  const Index members = x.batch_stride == 0 ? std::min<Index>(x.batch, 1) : x.batch;
  parallel_for(members * run_count(x), run_length(x), [&](Index item) {
    const Index member = item / run_count(x);
    const Index run = item % run_count(x);
    for (Index i = 0; i < run_length(x); ++i) {
      const Index at = image.offset + (member * x.batch_stride + run * x.ld + i) * size_of(x.type);
      visit(member, x.row_major ? run : i, x.row_major ? i : run, &image.bytes[at]);
    }
  });
}

void fill(Image& image, const std::function<Scalar(Index member, Index row, Index col)>& value) {
  for_each_entry(image, [&](Index member, Index row, Index col, std::byte* where) {
    const Scalar x = value(member, row, col);
    store(image.shape.type, image.shape.conjugated ? std::conj(x) : x, where);
  });
}

void fill(Image& image, const Case& spec, Operand operand) {
  fill(image, [&](Index member, Index row, Index col) { return to_scalar(entry(spec, operand, member, row, col)); });
}

/// The first `kPeriod` columns of A B, at `(member * m + row) * cols + col`.
std::vector<Gaussian> multiply_period(const Case& spec, Index cols) {
  const auto [m, n, k, batch] = spec.size;
  std::vector<Gaussian> b(batch * k * cols);
  for (Index i = 0; i < std::ssize(b); ++i) b[i] = entry(spec, Operand::b, i / cols / k, i / cols % k, i % cols);

  std::vector<Gaussian> products(batch * m * cols);
  parallel_for(batch * m, k * cols, [&](Index line) {
    Gaussian* sums = products.data() + line * cols;
    for (Index l = 0; l < k; ++l) {
      const Gaussian x = entry(spec, Operand::a, line / m, line % m, l);
      const Gaussian* y = b.data() + (line / m * k + l) * cols;
      for (Index j = 0; j < cols; ++j) {
        sums[j].re += x.re * y[j].re - x.im * y[j].im;
        sums[j].im += x.re * y[j].im + x.im * y[j].re;
      }
    }
  });
  return products;
}

std::string describe(const Layout& layout) {
  return fmt::format("{} {}{}, padding {}, misalignment {}, batching {}", name_of(layout.memory),
                     layout.row_major ? "row-major" : "column-major", layout.conjugated ? " conjugated" : "",
                     layout.padding, layout.misalignment, static_cast<int>(layout.batching));
}

/// One real number of an output type.
double load_part(Type type, const std::byte* from) {
  const auto load = [from](auto value) {
    std::memcpy(&value, from, sizeof value);
    return static_cast<double>(value);
  };
  if (type == Type::i32) return load(std::int32_t{});
  return type == Type::f32 || type == Type::c64 ? load(float{}) : load(double{});
}

}  // namespace

Case in_memory(Memory memory, Case spec) {
  spec.a.memory = spec.b.memory = spec.c.memory = memory;
  return spec;
}

std::string describe(const Case& spec) {
  return fmt::format("{} {} x {} x {}, batch {}, alpha {}{:+}i, beta {}{:+}i, seed {}\n  A: {}\n  B: {}\n  C: {}",
                     name_of(spec.type), spec.size.m, spec.size.n, spec.size.k, spec.size.batch, spec.alpha.real(),
                     spec.alpha.imag(), spec.beta.real(), spec.beta.imag(), spec.seed, describe(spec.a),
                     describe(spec.b), describe(spec.c));
}

ExactProduct::ExactProduct(const Case& wanted) : spec(wanted) {
  const auto [m, n, k, batch] = spec.size;
  a = blank_image({.type = spec.type, .rows = m, .cols = k, .batch = batch}, spec.a, kNanByte, 0);
  b = blank_image({.type = spec.type, .rows = k, .cols = n, .batch = batch}, spec.b, kNanByte, 0);
  c = blank_image({.type = output_of(spec.type), .rows = m, .cols = n, .batch = batch}, spec.c, kGuardByte,
                  spec.bytes_after_c);
  result = c;
  if (spec.alpha != 0.0) {
    fill(a, spec, Operand::a);
    fill(b, spec, Operand::b);
  }
  if (spec.beta != 0.0) {
    fill(c, spec, Operand::c);
  } else {
    for_each_entry(c,
                   [&](Index, Index, Index, std::byte* where) { std::fill_n(where, size_of(c.shape.type), kNanByte); });
  }

  const Index cols = std::min(n, kPeriod);
  const std::vector<Gaussian> products = multiply_period(spec, cols);
  fill(result, [&](Index member, Index row, Index col) {
    return spec.alpha * to_scalar(products[(member * spec.size.m + row) * cols + col % kPeriod]) +
           spec.beta * to_scalar(entry(spec, Operand::c, member, row, col));
  });
}

testing::AssertionResult holds(const std::byte* actual, const Image& expected) {
  constexpr Index kChunk = 1024;
  const Matrix& c = expected.shape;
  const Index part = size_of(c.type) / (is_complex(c.type) ? 2 : 1);
  const Index size = std::ssize(expected.bytes);
  for (Index chunk = 0; chunk < size; chunk += kChunk) {
    const Index end = std::min(chunk + kChunk, size);
    if (std::memcmp(actual + chunk, &expected.bytes[chunk], end - chunk) == 0) continue;
    for (Index at = chunk; at < end; at += part) {
      if (std::memcmp(actual + at, &expected.bytes[at], part) == 0) continue;
      const double got = load_part(c.type, actual + at);
      const double wanted = load_part(c.type, &expected.bytes[at]);
      if (got == wanted) continue;
      const Index element = (at - expected.offset) / size_of(c.type);
      return testing::AssertionFailure() << fmt::format("element {} of run {} of C is {}, not {}", element % c.ld,
                                                        element / c.ld, got, wanted);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace anygemm::test
