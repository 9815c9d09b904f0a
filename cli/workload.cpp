#include "workload.hpp"

#include <algorithm>

#include "core/storage.hpp"
#include "elements.hpp"

namespace anygemm::cli {

Workload::Workload(Device& device, const BenchCase& product, const RandomPool& pool_a, const RandomPool& pool_b)
    : device_(&device), queue_(device.open_queue({})) {
  const auto& [type, size, transpositions, memory] = product;
  a_ = make_operand(memory, {.type = type, .rows = size.m, .cols = size.k}, transpositions.a);
  b_ = make_operand(memory, {.type = type, .rows = size.k, .cols = size.n}, transpositions.b);
  c_ = make_operand(memory, {.type = output_of(type), .rows = size.m, .cols = size.n}, 'N');
  fill(a_, pool_a.bytes());
  fill(b_, pool_b.bytes());
  // No first call should pay for C's page faults.
  spoil_c();

  vendor_product_ = make_product(1, a_.on_device, b_.on_device, 0, c_.on_device);
  // A GPU's int8 GEMM takes only one layout. The vendor is given it ready-made, outside the timing.
  if (type == Type::i8 && !device.info().is_cpu()) {
    vendor_product_.a = aligned_copy(vendor_product_.a.t()).t();
    vendor_product_.b = aligned_copy(vendor_product_.b);
  }
}

void Workload::start_vendor_gemm() {
  start_copy(a_.given, a_.on_device);
  start_copy(b_.given, b_.on_device);
  queue_->gemm(vendor_product_);
  start_copy(c_.on_device, c_.given);
}

void Workload::spoil_c() { fill(c_, std::vector<std::byte>(4096, std::byte{0xff})); }

std::vector<Scalar> Workload::sample_c(const SampleGrid& grid) {
  const Index bytes = size_of(c().type);
  std::vector<std::byte> downloaded(grid.count() * bytes);
  std::byte* to = downloaded.data();
  for (const Index col : grid.cols) {
    for (const Index row : grid.rows) {
      queue_->copy({.to = to, .from = c().block(row, col, 1, 1).data, .bytes = bytes});
      to += bytes;
    }
  }
  finish();
  std::vector<Scalar> values(grid.count());
  for (Index i = 0; i < grid.count(); ++i) values[i] = load_element(c().type, &downloaded[i * bytes]);
  return values;
}

void* Workload::allocate(Memory memory, const Matrix& x) {
  return allocations_.emplace_back(device_->allocate(memory, bytes_of(x))).get();
}

Workload::Mirrored Workload::make_operand(Memory memory, const Matrix& shape, char transposition) {
  Matrix x = dense_operand(shape, transposition, nullptr);
  x.data = allocate(Memory::device, x);
  const Matrix on_device = x;
  if (memory != Memory::device && !device_->info().is_cpu()) x.data = allocate(memory, x);
  return {x, on_device};
}

void Workload::start_copy(const Matrix& from, const Matrix& to) {
  if (from.data != to.data) queue_->copy({.to = to.data, .from = from.data, .bytes = span_bytes(from)});
}

/// Uploads `pattern` once, then doubles it on the device.
void Workload::fill(const Mirrored& x, std::span<const std::byte> pattern) {
  auto* const data = static_cast<std::byte*>(x.on_device.data);
  const Index total = span_bytes(x.on_device);
  Index filled = std::min<Index>(total, std::ssize(pattern));
  queue_->copy({.to = data, .from = pattern.data(), .bytes = filled});
  for (; filled < total; filled *= 2) {
    queue_->copy({.to = data + filled, .from = data, .bytes = std::min(filled, total - filled)});
  }
  start_copy(x.on_device, x.given);
  finish();
}

/// Column-major, with rows of zeros below up to a multiple of the alignment.
Matrix Workload::aligned_copy(const Matrix& x) {
  Matrix copy = dense_like({.type = x.type, .rows = round_up(x.rows, kInt8Alignment), .cols = x.cols}, nullptr);
  copy.data = allocate(Memory::device, copy);
  queue_->add(0, {}, 0, copy);
  queue_->add(1, x, 0, copy.block(0, 0, x.rows, x.cols));
  finish();
  return copy;
}

}  // namespace anygemm::cli
