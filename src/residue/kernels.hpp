// The steps of the residue route, as a device runs them. All pointers are to the device's memory.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "residue/basis.hpp"
#include "residue/certificate.hpp"
#include "residue/scale.hpp"

namespace anygemm::residue {

/// The rows of A or the columns of B, as doubles or complex doubles. One of the two strides is 1.
struct Lines {
  const void* data;
  Index count;
  Index depth;
  Index line_stride;
  Index depth_stride;
  int parts;
  bool conjugated;

  /// Zero outside the operand.
  template <class T>
  [[nodiscard]] ANYGEMM_HOST_DEVICE T at(Index line, Index position) const {
    if (line >= count || position >= depth) return T{};
    return conjugate_if(conjugated, element<const T>(data, line * line_stride + position * depth_stride));
  }

  [[nodiscard]] Lines slice(Index first, Index length) const {
    Lines result = *this;
    result.data = static_cast<const double*>(data) + first * line_stride * parts;
    result.count = length;
    return result;
  }
};

/// Dense matrices of bytes, `data[(plane * lines + line) * length + i]`, padded to whole tiles both ways.
/// An operand's lines run along k, in an order of the device's choice; a product's lines are the columns of C.
struct Planes {
  std::uint8_t* data;
  int count;
  Index lines;
  Index length;

  static constexpr Planes padded(std::uint8_t* data, int count, Index lines, Index length) {
    return {data, count, round_up(lines, kTile), round_up(length, kTile)};
  }
  [[nodiscard]] ANYGEMM_HOST_DEVICE constexpr Index plane_bytes() const { return lines * length; }
  [[nodiscard]] constexpr Index bytes() const { return count * plane_bytes(); }
};

/// How the 32-bit sums of a plane become bytes.
struct Folding {
  Modulus moduli[kMaxModuli];
  int parts;  ///< Plane `i` is reduced modulo `moduli[i / parts]`; with 0 parts it is an `encode_bound`.
};

/// `product[plane](j, i) = fold(a[plane](i) . b[plane](j))`, padding included.
struct ByteProduct {
  Planes a;
  Planes b;
  Planes product;
  Folding folding;
  Bytes bytes;         ///< Signed bytes go to the vendor's GEMM, unsigned ones to our kernel.
  std::int32_t* sums;  ///< Scratch: one plane of sums for signed bytes, else one word.
};

struct Entry {
  std::int32_t row;
  std::int32_t col;
};

/// What certifying an m x n product leaves on the device.
struct Certificate {
  Index m;
  Index n;
  const Scale* a;
  const Scale* b;
  Planes levels;      ///< One plane: each entry's encoded bound, which `certify` replaces by its least level.
  Verdict* verdicts;  ///< One a tile, column-major.
  Entry* repairs;     ///< Room for `kMaxRepairs` a tile.
  unsigned* repair_count;

  [[nodiscard]] ANYGEMM_HOST_DEVICE Index tile_of(Index row, Index col) const {
    return col / kTile * (levels.length / kTile) + row / kTile;
  }
  [[nodiscard]] ANYGEMM_HOST_DEVICE std::uint8_t& level_of(Index row, Index col) const {
    return levels.data[col * levels.length + row];
  }
};

/// The m x n matrix C, column-major, and how results enter it.
struct Output {
  void* data;
  Index ld;
  int parts;
  Complex<double> alpha;
  Complex<double> beta;

  /// The entry as it was, if it counts.
  template <class T>
  [[nodiscard]] ANYGEMM_HOST_DEVICE T read(Index row, Index col) const {
    return beta == Complex<double>{} ? T{} : element<T>(data, col * ld + row);
  }
  template <class T>
  ANYGEMM_HOST_DEVICE void write(Index row, Index col, T product, T old) const {
    update(make_scalar<T>(alpha.re, alpha.im), product, make_scalar<T>(beta.re, beta.im), old);
    element<T>(data, col * ld + row) = old;
  }
  template <class T>
  ANYGEMM_HOST_DEVICE void write(Index row, Index col, T product) const {
    write(row, col, product, read<T>(row, col));
  }
};

/// The residues of the panel of C whose first entry is `origin`, a corner of a tile. Its padding lies outside C.
struct Panel {
  Planes residues;
  Entry origin;
};

inline constexpr Index kTalliesPerLine = 16;

/// An operand, and where what is found out about it goes.
struct Survey {
  Lines lines;
  Tally* tallies;  ///< Scratch for `kTalliesPerLine` a line.
  Scale* scales;   ///< One a line.
  Planes sample;   ///< One plane of `magnitude_byte` at the positions of `Sample::of_depth`; zeros in the padding.
};

/// Each step is queued on the `Queue` that gave out this object.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual void survey(const Survey& a, const Survey& b) = 0;
  /// The residues of the scaled lines; the padding holds those of zero.
  virtual void split(const Lines& lines, const Scale* scales, const Splitter& splitter, const Planes& to) = 0;
  virtual void multiply(const ByteProduct& product) = 0;
  /// Judges every entry, fills in the verdicts and empties the list of repairs.
  virtual void certify(const Criteria& criteria, const Certificate& certificate) = 0;
  /// Writes the panel's entries that pass at the joiner's level and lists the others as repairs, in any order.
  /// Tiles with more than `kMaxRepairs` failures are left alone.
  virtual void join(const Panel& panel, const Joiner& joiner, const Certificate& certificate, const Output& c) = 0;
  /// Writes `count` entries as native dot products.
  virtual void repair(const Lines& a, const Lines& b, const Entry* entries, Index count, const Output& c) = 0;
};

}  // namespace anygemm::residue
