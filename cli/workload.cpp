#include "workload.hpp"

#include <utility>

#include "core/storage.hpp"
#include "entries.hpp"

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

Contender Workload::contender(std::function<void()> start_call) {
  return {std::move(start_call), [this](const Stopwatch& stopwatch) {
            finish();
            return stopwatch.seconds();
          }};
}

void Workload::spoil_c() { fill(c_, spoilt_entries()); }

std::vector<Scalar> Workload::sample_c(const SampleGrid& grid) { return read_entries(*queue_, c(), grid.positions()); }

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

void Workload::fill(const Mirrored& x, std::span<const std::byte> pattern) {
  start_repeating(*queue_, pattern, x.on_device);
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
