// Typed views of the caller's memory. Transposition and conjugation belong to the view and move no data.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "anygemm/error.hpp"
#include "anygemm/matrix.hpp"

namespace anygemm {

/// IEEE binary16, laid out as CUDA's `__half`.
struct half {
  std::uint16_t bits;
};
/// The upper half of a float, laid out as CUDA's `__nv_bfloat16`.
struct bfloat16 {
  std::uint16_t bits;
};

template <class T>
constexpr Type type_of() {
  using U = std::remove_const_t<T>;
  if constexpr (std::is_same_v<U, float>)
    return Type::f32;
  else if constexpr (std::is_same_v<U, double>)
    return Type::f64;
  else if constexpr (std::is_same_v<U, std::complex<float>>)
    return Type::c64;
  else if constexpr (std::is_same_v<U, std::complex<double>>)
    return Type::c128;
  else if constexpr (std::is_same_v<U, half>)
    return Type::f16;
  else if constexpr (std::is_same_v<U, bfloat16>)
    return Type::bf16;
  else if constexpr (std::is_same_v<U, std::int8_t>)
    return Type::i8;
  else if constexpr (std::is_same_v<U, std::int32_t>)
    return Type::i32;
  else
    static_assert(sizeof(U) == 0, "anygemm has no product for this scalar type");
}

template <class T>
class View {
 public:
  using value_type = std::remove_const_t<T>;

  View(T* data, std::int64_t rows, std::int64_t cols, std::int64_t ld, bool row_major)
      : matrix_{const_cast<std::remove_const_t<T>*>(data), type_of<T>(), rows, cols, ld, row_major} {}

  /// `matrix` must be of T's type.
  explicit View(const Matrix& matrix) : matrix_(matrix) {}

  /// A view converts to a read-only one.
  template <class Mutable>
    requires(std::is_const_v<T> && std::is_same_v<Mutable, std::remove_const_t<T>>)
  View(const View<Mutable>& other) : matrix_(other.matrix()) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(matrix_.data); }
  [[nodiscard]] std::int64_t rows() const { return matrix_.rows; }
  [[nodiscard]] std::int64_t cols() const { return matrix_.cols; }
  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  [[nodiscard]] std::int64_t ld() const { return matrix_.ld; }

  [[nodiscard]] View t() const { return View(matrix_.t()); }
  [[nodiscard]] View conj() const { return View(matrix_.conj()); }
  /// The conjugate transpose.
  [[nodiscard]] View h() const { return t().conj(); }

  /// The `height` x `width` block whose first entry is (`row`, `col`).
  [[nodiscard]] View block(std::int64_t row, std::int64_t col, std::int64_t height, std::int64_t width) const {
    if (row < 0 || col < 0 || height < 0 || width < 0 || height > rows() - row || width > cols() - col) {
      const auto pair = [](std::int64_t x, const char* between, std::int64_t y) {
        return std::to_string(x) + between + std::to_string(y);
      };
      throw Error(Status::invalid_argument, "block: " + pair(height, " x ", width) + " at (" + pair(row, ", ", col) +
                                                ") is not inside a " + pair(rows(), " x ", cols()) + " view");
    }
    return View(matrix_.block(row, col, height, width));
  }

  /// `count` matrices like this one, `stride` elements apart.
  [[nodiscard]] View batched(std::int64_t count, std::int64_t stride) const {
    View result = *this;
    result.matrix_.batch = count;
    result.matrix_.batch_stride = stride;
    return result;
  }

 private:
  Matrix matrix_;
};

template <class T>
View<T> col_major(T* data, std::int64_t rows, std::int64_t cols, std::int64_t ld) {
  return {data, rows, cols, ld, false};
}
template <class T>
View<T> col_major(T* data, std::int64_t rows, std::int64_t cols) {
  return col_major(data, rows, cols, rows);
}
template <class T>
View<T> row_major(T* data, std::int64_t rows, std::int64_t cols, std::int64_t ld) {
  return {data, rows, cols, ld, true};
}
template <class T>
View<T> row_major(T* data, std::int64_t rows, std::int64_t cols) {
  return row_major(data, rows, cols, cols);
}

}  // namespace anygemm
