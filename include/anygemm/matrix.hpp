// A matrix whose scalar type is known only at run time. `View<T>` is its typed face.
#pragma once

#include <cstdint>

namespace anygemm {

enum class Type { f32, f64, c64, c128, f16, bf16, i8, i32 };

constexpr std::int64_t size_of(Type type) {
  switch (type) {
    case Type::i8: return 1;
    case Type::f16:
    case Type::bf16: return 2;
    case Type::f32:
    case Type::i32: return 4;
    case Type::f64:
    case Type::c64: return 8;
    case Type::c128: return 16;
  }
  return 0;
}

/// The type of C, alpha and beta when A and B are of type `input`.
constexpr Type output_of(Type input) {
  if (input == Type::f16 || input == Type::bf16) return Type::f32;
  return input == Type::i8 ? Type::i32 : input;
}

/// Describes memory that the caller owns. Distances are in elements.
struct Matrix {
  void* data = nullptr;
  Type type = Type::f64;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t ld = 0;  ///< From one column to the next; from one row to the next if `row_major`.
  bool row_major = false;
  bool conjugated = false;
  std::int64_t batch = 1;
  std::int64_t batch_stride = 0;

  [[nodiscard]] constexpr std::int64_t row_stride() const { return row_major ? ld : 1; }
  [[nodiscard]] constexpr std::int64_t col_stride() const { return row_major ? 1 : ld; }

  [[nodiscard]] constexpr Matrix t() const {
    return {data, type, cols, rows, ld, !row_major, conjugated, batch, batch_stride};
  }
  [[nodiscard]] constexpr Matrix conj() const {
    return {data, type, rows, cols, ld, row_major, !conjugated, batch, batch_stride};
  }
  /// The `height` x `width` block whose first entry is (`row`, `col`). Bounds are the caller's care.
  [[nodiscard]] Matrix block(std::int64_t row, std::int64_t col, std::int64_t height, std::int64_t width) const {
    void* first = advanced(row * row_stride() + col * col_stride());
    return {first, type, height, width, ld, row_major, conjugated, batch, batch_stride};
  }
  /// `count` members of the batch from `first` on. A single matrix stands for every member.
  [[nodiscard]] Matrix members(std::int64_t first, std::int64_t count) const {
    if (batch == 1) return *this;
    return {advanced(first * batch_stride), type, rows, cols, ld, row_major, conjugated, count, batch_stride};
  }

 private:
  [[nodiscard]] void* advanced(std::int64_t elements) const {
    return data == nullptr ? nullptr : static_cast<char*>(data) + elements * size_of(type);
  }
};

}  // namespace anygemm
