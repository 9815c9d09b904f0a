#include "cpu/host_math.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "cpu/blas.hpp"

namespace anygemm::cpu {
namespace {

/// Operands that the BLAS cannot take are converted in square blocks of this side.
constexpr Index kBlock = 512;

template <class T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void store(char* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// Calls `visit(address in x, address in y)` for each entry of two matrices of one shape, at any alignment.
template <class Visitor>
void for_each_entry(const Matrix& x, const Matrix& y, const Visitor& visit) {
  const Index x_step = x.row_stride() * size_of(x.type);
  const Index y_step = y.row_stride() * size_of(y.type);
  for (Index member = 0; member < y.batch; ++member) {
    for (Index col = 0; col < y.cols; ++col) {
      const char* from = static_cast<const char*>(x.members(member, 1).block(0, col, x.rows, 1).data);
      char* to = static_cast<char*>(y.members(member, 1).block(0, col, y.rows, 1).data);
      for (Index row = 0; row < y.rows; ++row) visit(from + row * x_step, to + row * y_step);
    }
  }
}

float half_to_float(std::uint16_t bits) {
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  const float value = magnitude >= 0x0f800000U ? std::bit_cast<float>(magnitude | 0x7f800000U)
                                               : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (bits & 0x8000U) == 0 ? value : -value;
}

/// A block of one operand, as the BLAS takes it.
class Converter {
 public:
  Matrix converted(const Matrix& x) {
    if (blas_accepts(x)) return x;
    const Matrix result = room_for(x);
    widen(x, result);
    return result;
  }

  /// The first block asked for is the largest.
  Matrix room_for(const Matrix& x) {
    const Type type = working_type(x.type);
    if (!buffer_) buffer_ = std::make_unique_for_overwrite<double[]>(ceil_div(x.rows * x.cols * size_of(type), 8));
    return {buffer_.get(), type, x.rows, x.cols, x.rows};
  }

 private:
  std::unique_ptr<double[]> buffer_;
};

/// Adds integer `sums` to C with the wrap-around of 32-bit arithmetic.
void add_wrapping(Scalar alpha, const Matrix& sums, Scalar beta, const Matrix& c) {
  const auto factor = scalar_as<std::uint32_t>(alpha);
  const auto keep = scalar_as<std::uint32_t>(beta);
  for_each_entry(sums, c, [=](auto from, auto into) {
    std::uint32_t value = keep == 0 ? 0 : load<std::uint32_t>(into);
    update(factor, make_scalar<std::uint32_t>(load<double>(from)), keep, value);
    store(into, value);
  });
}

void gemm_converting(const Product& product) {
  const Extent size = product.size();
  Converter a;
  Converter b;
  Converter c;
  for (Index j = 0; j < size.n; j += kBlock) {
    for (Index i = 0; i < size.m; i += kBlock) {
      for (Index l = 0; l < size.k; l += kBlock) {
        Product part = product.block({i, j, l, 0}, {std::min(kBlock, size.m - i), std::min(kBlock, size.n - j),
                                                    std::min(kBlock, size.k - l), 1});
        const Matrix sums = blas_accepts(part.c) ? part.c : c.room_for(part.c);
        part.a = a.converted(part.a);
        part.b = b.converted(part.b);
        if (sums.data == part.c.data) {
          blas_gemm(part);
          continue;
        }
        blas_gemm({1, part.a, part.b, 0, sums});
        (part.c.type == Type::i32 ? add_wrapping : add)(part.alpha, sums, part.beta, part.c);
      }
    }
  }
}

}  // namespace

void gemm(const Product& product) {
  const bool direct = blas_accepts(product.a) && blas_accepts(product.b) && blas_accepts(product.c);
  Extent member = product.size();
  member.batch = 1;
  for (Index p = 0; p < product.c.batch; ++p)
    (direct ? blas_gemm : gemm_converting)(product.block({0, 0, 0, p}, member));
}

void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c) {
  visit_type(c.type, [&]<class T>(T) {
    const T factor = scalar_as<T>(alpha);
    const T keep = scalar_as<T>(beta);
    const auto old = [keep](const char* into) { return keep == T{} ? T{} : load<T>(into); };
    if (x.data == nullptr || factor == T{}) {
      for_each_entry(c, c, [=](auto, auto into) { store(into, shifted(factor, keep, old(into))); });
      return;
    }
    for_each_entry(x, c, [=, conjugated = x.conjugated](auto from, auto into) {
      T value = old(into);
      update(factor, conjugate_if(conjugated, load<T>(from)), keep, value);
      store(into, value);
    });
  });
}

Complex<double> sum(const Matrix& x) {
  // Short partial sums keep the error from growing with the count of entries.
  constexpr Index kRun = 4096;
  Complex<double> total{};
  Complex<double> partial{};
  Index count = 0;
  visit_type(x.type, [&]<class T>(T) {
    for_each_entry(as_stored(x), as_stored(x), [&](auto from, auto) {
      partial = partial + widened(load<T>(from));
      if (++count % kRun == 0) total = total + std::exchange(partial, {});
    });
  });
  return total + partial;
}

void copy(const Copy& copy) {
  for (Index run = 0; run < copy.runs; ++run) {
    std::memcpy(static_cast<char*>(copy.to) + run * copy.to_pitch,
                static_cast<const char*>(copy.from) + run * copy.from_pitch, copy.bytes);
  }
}

void copy_triangle(const AnyTriangle& x, const Matrix& to) {
  for (Index col = 0; col < to.cols; ++col) {
    const auto [first, count] = run_in(x, col);
    std::memcpy(to.block(first, col, count, 1).data, x.matrix.block(first, col, count, 1).data,
                count * size_of(to.type));
  }
}

void copy_picked(const Picked& from, const Picked& to, bool adds) {
  visit_type(to.matrix.type, [&]<class T>(T) {
    constexpr Index kSize = sizeof(T);
    // Copies, which no store can be taken to change.
    const Picks sources = from.rows;
    const Picks targets = to.rows;
    for (Index col = 0; col < to.cols.count; ++col) {
      const char* x = static_cast<const char*>(from.matrix.data) + from.cols[col] * from.matrix.ld * kSize;
      char* y = static_cast<char*>(to.matrix.data) + to.cols[col] * to.matrix.ld * kSize;
      if (adds) {
        for (Index row = 0; row < targets.count; ++row) {
          char* sum = y + targets[row] * kSize;
          store(sum, static_cast<T>(load<T>(sum) + load<T>(x + sources[row] * kSize)));
        }
      } else if (sources.list == nullptr && targets.list == nullptr) {
        std::memcpy(y + targets.first * kSize, x + sources.first * kSize, targets.count * kSize);
      } else {
        for (Index row = 0; row < targets.count; ++row)
          store(y + targets[row] * kSize, load<T>(x + sources[row] * kSize));
      }
    }
  });
}

Type working_type(Type type) { return output_of(type) == Type::i32 ? Type::f64 : output_of(type); }

void widen(const Matrix& x, const Matrix& to) {
  switch (x.type) {
    case Type::f16:
      return for_each_entry(x, to, [](auto from, auto into) { store(into, half_to_float(load<std::uint16_t>(from))); });
    case Type::bf16:
      return for_each_entry(x, to,
                            [](auto from, auto into) { store(into, std::uint32_t{load<std::uint16_t>(from)} << 16); });
    case Type::i8:
      return for_each_entry(x, to, [](auto from, auto into) { store<double>(into, load<std::int8_t>(from)); });
    case Type::i32:
      return for_each_entry(x, to, [](auto from, auto into) { store<double>(into, load<std::int32_t>(from)); });
    default: return add(1, x, 0, to);
  }
}

}  // namespace anygemm::cpu
