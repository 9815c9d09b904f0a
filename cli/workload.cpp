#include "workload.hpp"

#include <algorithm>
#include <utility>

#include "core/storage.hpp"
#include "elements.hpp"

namespace anygemm::cli {

Workload::Workload(Device& device, const BenchCase& product, const RandomPool& pool_a, const RandomPool& pool_b)
    : device_(&device),
      queue_(device.open_queue({})),
      a_(make_operand(product.type, product.size.m, product.size.k, product.transpositions.a, pool_a)),
      b_(make_operand(product.type, product.size.k, product.size.n, product.transpositions.b, pool_b)),
      c_(allocate(output_of(product.type), product.size.m, product.size.n)),
      vendor_product_(make_product(1, a_, b_, 0, c_)) {
  // A GPU's int8 GEMM takes only one layout. The vendor is given it ready-made, outside the timing.
  if (product.type == Type::i8 && !device.info().is_cpu()) {
    vendor_product_.a = aligned_copy(vendor_product_.a.t()).t();
    vendor_product_.b = aligned_copy(vendor_product_.b);
  }
}

void Workload::spoil_c() { fill(c_, std::vector<std::byte>(4096, std::byte{0xff})); }

std::vector<Scalar> Workload::sample_c(const SampleGrid& grid) {
  const Index bytes = size_of(c_.type);
  std::vector<std::byte> downloaded(grid.count() * bytes);
  std::byte* to = downloaded.data();
  for (const Index col : grid.cols) {
    for (const Index row : grid.rows) {
      queue_->copy({.to = to, .from = c_.block(row, col, 1, 1).data, .bytes = bytes});
      to += bytes;
    }
  }
  finish();
  std::vector<Scalar> values(grid.count());
  for (Index i = 0; i < grid.count(); ++i) values[i] = load_element(c_.type, &downloaded[i * bytes]);
  return values;
}

Matrix Workload::allocate(Type type, Index rows, Index cols, Index ld_multiple) {
  Matrix x = dense_like({.type = type, .rows = rows, .cols = cols}, nullptr, ld_multiple);
  x.data = allocations_.emplace_back(device_->allocate(Memory::device, x.ld * cols * size_of(type))).get();
  return x;
}

/// Uploads `pattern` once, then doubles it on the device.
void Workload::fill(const Matrix& x, std::span<const std::byte> pattern) {
  const Index total = span_bytes(x);
  Index filled = std::min<Index>(total, std::ssize(pattern));
  queue_->copy({.to = x.data, .from = pattern.data(), .bytes = filled});
  for (; filled < total; filled *= 2) {
    queue_->copy(
        {.to = static_cast<std::byte*>(x.data) + filled, .from = x.data, .bytes = std::min(filled, total - filled)});
  }
  finish();
}

/// `rows` x `cols` after the transposition.
Matrix Workload::make_operand(Type type, Index rows, Index cols, char transposition, const RandomPool& pool) {
  if (transposition != 'N') std::swap(rows, cols);
  const Matrix stored = allocate(type, rows, cols);
  fill(stored, pool.bytes());
  return transposed(transposition, stored);
}

/// Column-major.
Matrix Workload::aligned_copy(const Matrix& x) {
  const Matrix copy = allocate(x.type, x.rows, x.cols, kInt8Alignment);
  queue_->add(1, x, 0, copy);
  finish();
  return copy;
}

}  // namespace anygemm::cli
