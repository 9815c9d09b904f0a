#include "cpu/host_math.hpp"

#include <algorithm>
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

/// Starting a loop or a `memcpy` would cost more than copying such a column.
constexpr Index kMostRowsOfShortColumns = 4;

template <class T>
char* entry_of(const Picked& x, Index row, Index col) {
  return static_cast<char*>(x.matrix.data) + (x.cols[col] * x.matrix.ld + x.rows[row]) * Index{sizeof(T)};
}

/// Calls `visit(address in x, address in y)` for each pick. No store can be taken to change the arguments' copies.
template <class T, class Visitor>
void for_each_pick(const Picked x, const Picked y, const Visitor& visit) {
  if (y.rows.count > kMostRowsOfShortColumns) {
    for (Index col = 0; col < y.cols.count; ++col) {
      for (Index row = 0; row < y.rows.count; ++row) visit(entry_of<T>(x, row, col), entry_of<T>(y, row, col));
    }
    return;
  }
  constexpr Index kCachedColumns = 64;
  for (Index first = 0; first < y.cols.count; first += kCachedColumns) {
    const Index end = std::min(first + kCachedColumns, y.cols.count);
    for (Index row = 0; row < y.rows.count; ++row) {
      for (Index col = first; col < end; ++col) visit(entry_of<T>(x, row, col), entry_of<T>(y, row, col));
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
    if (adds) {
      for_each_pick<T>(from, to, [](const char* x, char* y) { store(y, static_cast<T>(load<T>(y) + load<T>(x))); });
    } else if (from.rows.list != nullptr || to.rows.list != nullptr || to.rows.count <= kMostRowsOfShortColumns) {
      for_each_pick<T>(from, to, [](const char* x, char* y) { store(y, load<T>(x)); });
    } else {
      for (Index col = 0; col < to.cols.count; ++col) {
        std::memcpy(entry_of<T>(to, 0, col), entry_of<T>(from, 0, col), to.rows.count * sizeof(T));
      }
    }
  });
}

}  // namespace anygemm::cpu
