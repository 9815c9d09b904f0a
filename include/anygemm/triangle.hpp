// One triangle of a square matrix, diagonal included. Nothing outside it is ever read or written.
#pragma once

#include "anygemm/matrix.hpp"
#include "anygemm/view.hpp"

namespace anygemm {

/// For scalar types known only at run time.
struct AnyTriangle {
  Matrix matrix;
  bool lower = true;           ///< Of `matrix` as it shows, not as it is stored.
  bool unit_diagonal = false;  ///< The diagonal counts as ones and is not read. Only for `trsm`.

  [[nodiscard]] constexpr AnyTriangle t() const { return {matrix.t(), !lower, unit_diagonal}; }
  [[nodiscard]] constexpr AnyTriangle conj() const { return {matrix.conj(), lower, unit_diagonal}; }
};

template <class T>
struct Triangle {
  AnyTriangle any;

  [[nodiscard]] Triangle t() const { return {any.t()}; }
  [[nodiscard]] Triangle conj() const { return {any.conj()}; }
  [[nodiscard]] Triangle h() const { return t().conj(); }
  /// With ones in place of the stored diagonal.
  [[nodiscard]] Triangle unit() const { return {{any.matrix, any.lower, true}}; }
};

template <class T>
Triangle<T> lower(const View<T>& x) {
  return {{x.matrix(), true}};
}
template <class T>
Triangle<T> upper(const View<T>& x) {
  return {{x.matrix(), false}};
}

}  // namespace anygemm
