#include "cpu/gemm.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "cpu/blas.hpp"
#include "cpu/host_math.hpp"
#include "cpu/unaligned.hpp"
#include "cpu/widen.hpp"
#include "plan/widening.hpp"

namespace anygemm::cpu {
namespace {

/// One input's blocks, as the BLAS takes them.
class Input {
 public:
  /// Without `room` they are taken as they lie.
  explicit Input(void* room) : room_(room) {}

  Matrix operator()(const Matrix& block) {
    if (room_ == nullptr) return block;
    // Members of a batch may overlap, so that blocks of different sizes start at one address.
    if (block.data != source_ || block.rows != wide_.rows || block.cols != wide_.cols) wide_ = widen(block, room_);
    source_ = block.data;
    return wide_;
  }

 private:
  void* room_;
  const void* source_ = nullptr;
  Matrix wide_;
};

/// `add` for whole `sums` in floats, with the wrap-around of 32-bit arithmetic.
void add_wrapping(Scalar alpha, const Matrix& sums, Scalar beta, const Matrix& c) {
  const auto factor = scalar_as<std::uint32_t>(alpha);
  const auto keep = scalar_as<std::uint32_t>(beta);
  const Index rows = c.rows;
  for (Index col = 0; col < c.cols; ++col) {
    const float* from = static_cast<const float*>(sums.data) + col * sums.ld;
    char* into = static_cast<char*>(c.block(0, col, rows, 1).data);
    for (Index row = 0; row < rows; ++row, into += sizeof(std::uint32_t)) {
      const std::uint32_t old = keep == 0 ? 0 : keep * load<std::uint32_t>(into);
      store(into, factor * static_cast<std::uint32_t>(static_cast<std::int32_t>(from[row])) + old);
    }
  }
}

void gemm_widening(const Product& product) {
  constexpr Index kLine = 64;
  const Extent size = product.size();
  const Extent block = plan::widening_block(size, size.m >= size.n ? product.a.row_major : !product.b.row_major);
  const Type type = working_type(product.a.type);
  const auto room_for = [&](const Matrix& x, Index entries) {
    return blas_accepts(x) ? 0 : round_up(entries * size_of(type), kLine);
  };
  const Index a_bytes = room_for(product.a, block.m * block.k);
  const Index b_bytes = room_for(product.b, block.k * block.n);
  const Index c_bytes = room_for(product.c, block.m * block.n);
  const auto scratch = std::make_unique_for_overwrite<char[]>(kLine + a_bytes + b_bytes + c_bytes);
  char* const room = scratch.get() + -reinterpret_cast<std::uintptr_t>(scratch.get()) % kLine;
  Input a(a_bytes == 0 ? nullptr : room);
  Input b(b_bytes == 0 ? nullptr : room + a_bytes);

  const auto multiply = [&](const Product& part) {
    if (c_bytes == 0) return blas_gemm({part.alpha, a(part.a), b(part.b), part.beta, part.c});
    const Matrix sums{room + a_bytes + b_bytes, type, part.c.rows, part.c.cols, part.c.rows};
    blas_gemm({1, a(part.a), b(part.b), 0, sums});
    (part.c.type == Type::i32 ? add_wrapping : add)(part.alpha, sums, part.beta, part.c);
  };
  for (Index p = 0; p < size.batch; ++p) {
    for (Index j = 0; j < size.n; j += block.n) {
      for (Index i = 0; i < size.m; i += block.m) {
        for (Index l = 0; l < size.k; l += block.k) {
          multiply(product.block({i, j, l, p}, {std::min(block.m, size.m - i), std::min(block.n, size.n - j),
                                                std::min(block.k, size.k - l), 1}));
        }
      }
    }
  }
}

}  // namespace

void gemm(const Product& product) {
  if (!blas_accepts(product.a) || !blas_accepts(product.b) || !blas_accepts(product.c)) return gemm_widening(product);
  if (product.c.batch == 1) return blas_gemm(product);
  Extent member = product.size();
  member.batch = 1;
  for (Index p = 0; p < product.c.batch; ++p) blas_gemm(product.block({0, 0, 0, p}, member));
}

}  // namespace anygemm::cpu
