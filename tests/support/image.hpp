// Matrices in every layout, as bytes that can be placed in any memory and compared with their surroundings.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "support/buffer.hpp"

namespace anygemm::test {

inline constexpr std::array kBlasTypes = {Type::f32, Type::f64, Type::c64, Type::c128};
inline constexpr std::array kInputTypes = {Type::f32, Type::f64,  Type::c64, Type::c128,
                                           Type::f16, Type::bf16, Type::i8};

/// NaN in every floating-point type, so a stray read spreads.
inline constexpr std::byte kNanByte{0xff};
/// Small and finite in every type, so a stray update shows.
inline constexpr std::byte kGuardByte{0x3c};

enum class Batching {
  strided,      ///< One member after another.
  interleaved,  ///< The members are blocks of one taller matrix.
  single,       ///< One matrix serves the whole batch. Inputs only.
  repeated,     ///< The same, as a batch with a stride of 0.
};

struct Layout {
  Memory memory = Memory::device;
  bool row_major = false;
  bool conjugated = false;
  Index padding = 0;       ///< Elements between runs, and again between members.
  Index misalignment = 0;  ///< In bytes.
  Batching batching = Batching::strided;
  Device* owner = nullptr;  ///< The device under test unless given.
};

/// Bit 0 of `form` transposes and bit 1 conjugates.
Layout in_form(int form, Layout layout = {});
bool is_shared(const Layout& layout);
std::string describe(const Layout& layout);

/// A matrix's entries as its view shows them, whatever its layout.
using Values = std::function<Scalar(Index member, Index row, Index col)>;

/// Seeded integers from `-most` to `most`, in both parts if `type` is complex.
Values integers(Type type, std::uint64_t seed, int most = 100);

/// The bytes of a matrix, with guard values before and between its runs.
struct Image {
  Matrix shape;
  Index offset = 0;
  std::vector<std::byte> bytes;

  /// The matrix in a copy of `bytes` at `base`.
  [[nodiscard]] Matrix at(std::byte* base) const {
    Matrix matrix = shape;
    matrix.data = base + offset;
    return matrix;
  }
};

/// `guard` everywhere. Only the type and sizes of `shape` count.
Image blank_image(Matrix shape, const Layout& layout, std::byte guard, Index bytes_after);
/// Without values, the entries become `kNanByte`s.
void set_entries(Image& image, const Values& values);

/// Whether `actual` holds the bytes of `expected`, guards included, but for the signs of zeros.
testing::AssertionResult holds(const std::byte* actual, const Image& expected);

/// A matrix among guards, in the memory that its layout names.
class PlacedMatrix {
 public:
  PlacedMatrix(const Matrix& shape, const Layout& layout, const Values& values);

  [[nodiscard]] Matrix matrix() const { return image_.at(buffer_.data()); }
  /// Whether it has these entries now, and its guards are whole.
  [[nodiscard]] testing::AssertionResult has(const Values& values) const;
  [[nodiscard]] std::vector<std::byte> bytes() const;

 private:
  Layout layout_;
  Image image_;
  Buffer buffer_;
};

}  // namespace anygemm::test
