#include "cpu/host_math.hpp"

#include <cstring>
#include <utility>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "cpu/unaligned.hpp"

namespace anygemm::cpu {
namespace {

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

}  // namespace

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

}  // namespace anygemm::cpu
