#include "support/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"

namespace anygemm::test {
namespace {

constexpr Index kGuardBytes = 256;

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

/// One real number; the bits of a type that C cannot have.
double load_part(Type type, const std::byte* from) {
  const auto load = [from](auto value) {
    std::memcpy(&value, from, sizeof value);
    return static_cast<double>(value);
  };
  if (size_of(type) <= 2) return type == Type::i8 ? load(std::int8_t{}) : load(std::uint16_t{});
  if (type == Type::i32) return load(std::int32_t{});
  return type == Type::f32 || type == Type::c64 ? load(float{}) : load(double{});
}

}  // namespace

Layout in_form(int form, Layout layout) {
  layout.row_major = (form & 1) != 0;
  layout.conjugated = (form & 2) != 0;
  return layout;
}

bool is_shared(const Layout& layout) {
  return layout.batching == Batching::single || layout.batching == Batching::repeated;
}

std::string describe(const Layout& layout) {
  return fmt::format("{} {}{}, padding {}, misalignment {}, batching {}", name_of(layout.memory),
                     layout.row_major ? "row-major" : "column-major", layout.conjugated ? " conjugated" : "",
                     layout.padding, layout.misalignment, static_cast<int>(layout.batching));
}

Values integers(Type type, std::uint64_t seed, int most) {
  return [=](Index member, Index row, Index col) {
    const std::uint64_t bits = hash(seed, member, row, col);
    const auto pick = [most](std::uint32_t word) { return static_cast<double>(word % (2 * most + 1)) - most; };
    return Scalar{pick(bits >> 32), is_complex(type) ? pick(bits) : 0};
  };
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
  const Index offset = kGuardBytes + layout.misalignment;
  return {shape, offset, std::vector(offset + (is_empty(shape) ? 0 : span_bytes(shape)) + bytes_after, guard)};
}

void set_entries(Image& image, const Values& values) {
  const Matrix& shape = image.shape;
  for_each_entry(image, [&](Index member, Index row, Index col, std::byte* where) {
    if (values) {
      const Scalar x = values(member, row, col);
      store(shape.type, shape.conjugated ? std::conj(x) : x, where);
    } else {
      std::fill_n(where, size_of(shape.type), kNanByte);
    }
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
      return testing::AssertionFailure() << fmt::format("element {} of run {} is {}, not {}", element % c.ld,
                                                        element / c.ld, got, wanted);
    }
  }
  return testing::AssertionSuccess();
}

PlacedMatrix::PlacedMatrix(const Matrix& shape, const Layout& layout, const Values& values)
    : layout_(layout),
      image_(blank_image(shape, layout, kGuardByte, kGuardBytes)),
      buffer_(layout.memory, std::ssize(image_.bytes), layout.owner) {
  set_entries(image_, values);
  buffer_.write(image_.bytes.data());
}

testing::AssertionResult PlacedMatrix::has(const Values& values) const {
  Image expected = image_;
  set_entries(expected, values);
  testing::AssertionResult result = holds(bytes().data(), expected);
  return result ? result : result << " in " << name_of(image_.shape.type) << ", " << describe(layout_);
}

std::vector<std::byte> PlacedMatrix::bytes() const {
  std::vector<std::byte> result(buffer_.bytes());
  buffer_.read(result.data(), 0, buffer_.bytes());
  return result;
}

}  // namespace anygemm::test
