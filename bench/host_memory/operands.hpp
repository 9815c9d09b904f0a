// One set of arrays serves all the cases of a table, since fresh memory is slow to touch.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "common/basics.hpp"
#include "common/host_array.hpp"

namespace bench::host_memory {

struct Shape {
  Index m;
  Index n;
  Index k;
};

inline std::vector<Shape> squares(const std::vector<Index>& sizes) {
  std::vector<Shape> shapes(sizes.size());
  std::ranges::transform(sizes, shapes.begin(), [](Index n) { return Shape{n, n, n}; });
  return shapes;
}

/// "d", "z" or both.
using Types = std::set<std::string>;

template <class T>
constexpr const char* kRoutine = std::is_same_v<T, Complex> ? "ZGEMM" : "DGEMM";

/// Calls `run(T(), shape)` for every case, and returns whether all calls returned true.
template <class Run>
bool run_cases(const Types& types, const std::vector<Shape>& shapes, const Run& run) {
  bool right = true;
  for (const std::string& type : types) {
    for (const Shape& shape : shapes) right &= type == "z" ? run(Complex(), shape) : run(double(), shape);
  }
  return right;
}

template <class Array>
class Operands {
 public:
  Operands(const Types& types, const std::vector<Shape>& shapes)
      : a_(make(types, shapes, &Shape::m, &Shape::k, 1)),
        b_(make(types, shapes, &Shape::k, &Shape::n, 2)),
        c_(make(types, shapes, &Shape::m, &Shape::n, 3)) {}

  template <class T>
  [[nodiscard]] ag::View<T> a(const Shape& shape) const {
    return a_.template view<T>(shape.m, shape.k);
  }
  template <class T>
  [[nodiscard]] ag::View<T> b(const Shape& shape) const {
    return b_.template view<T>(shape.k, shape.n);
  }
  template <class T>
  [[nodiscard]] Product<T> product(const Shape& shape) const {
    return {a<T>(shape), b<T>(shape), c_.template view<T>(shape.m, shape.n)};
  }

 private:
  static Array make(const Types& types, const std::vector<Shape>& shapes, Index Shape::* rows, Index Shape::* cols,
                    [[maybe_unused]] int seed) {
    Index entries = 0;
    for (const Shape& shape : shapes) entries = std::max(entries, shape.*rows * shape.*cols);
    const Index doubles = types.contains("z") ? 2 * entries : entries;
    if constexpr (std::is_same_v<Array, HostArray>)
      return HostArray(doubles, seed);
    else
      return Array(doubles);
  }

  Array a_;
  Array b_;
  Array c_;
};

template <class T>
ag::Report multiply(const ag::Context& context, const Product<T>& x) {
  return ag::gemm(context, T(1), x.a, x.b, T(0), x.c);
}

}  // namespace bench::host_memory
