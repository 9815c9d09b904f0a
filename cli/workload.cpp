#include "workload.hpp"

#include <utility>

#include "core/storage.hpp"
#include "entries.hpp"
#include "plan/problem.hpp"

namespace anygemm::cli {

Workload::Workload(Device& device, const BenchCase& product, const Inputs& inputs, bool queues)
    : device_(&device),
      product_(product),
      first_c_(product.beta == 0.0 ? spoilt_entries() : inputs.c.bytes()),
      queue_(device.open_side_queue()),
      queues_(queues && product.operands == Memory::device && !device.info().is_cpu()) {
  const auto [a, b, c] = product.matrices();
  a_ = make_operand(product.memory_of(0), a);
  b_ = make_operand(product.memory_of(1), b);
  c_ = make_operand(product.memory_of(2), c);
  fill(a_, inputs.a.bytes());
  fill(b_, inputs.b.bytes());
  // No first call should pay for C's page faults.
  reset_c();

  vendor_product_ = make_product(product.alpha, a_.on_device, b_.on_device, product.beta, c_.on_device);
  // A GPU's int8 GEMM takes only one layout. The vendor's caller must repack just the operands that anygemm must.
  const Location here{Memory::device, 0};
  const plan::Problem problem = plan::classify(vendor_product_, {here, here, here}, {device.info().is_cpu(), 0});
  if (problem.a.packed) vendor_product_.a = plan_repacking(vendor_product_.a.t()).t();
  if (problem.b.packed) vendor_product_.b = plan_repacking(vendor_product_.b);
}

void Workload::with_stream(const std::function<void(std::optional<void*>)>& call) const {
  queues_ ? queue_->lend_stream([&](void* stream) { call(stream); }) : call(std::nullopt);
}

void Workload::start_vendor_gemm() {
  start_copy(a_.given, a_.on_device);
  start_copy(b_.given, b_.on_device);
  if (product_.beta != 0.0) start_copy(c_.given, c_.on_device);
  if (!repackings_.empty()) queue_->repack(repackings_);
  queue_->gemm(vendor_product_);
  start_copy(c_.on_device, c_.given);
  if (!queues_) finish();
}

Contender Workload::contender(std::function<void()> start_call) {
  return {std::move(start_call), [this](const Stopwatch& stopwatch) {
            finish();
            return stopwatch.seconds();
          }};
}

void Workload::reset_c() { fill(c_, first_c_); }

std::vector<Scalar> Workload::result_of(const Contender& contender, const SampleGrid& grid) {
  if (product_.beta != 0.0) {  // The turn's calls have added up.
    reset_c();
    contender.start_call();
  }
  return read_entries(*queue_, c(), grid.positions());
}

void* Workload::allocate(Memory memory, const Matrix& x) {
  return allocations_.emplace_back(device_->allocate(memory, span_bytes(x))).get();
}

Workload::Mirrored Workload::make_operand(Memory memory, Matrix x) {
  x.data = allocate(Memory::device, x);
  const Matrix on_device = x;
  if (memory != Memory::device && !device_->info().is_cpu()) x.data = allocate(memory, x);
  return {x, on_device};
}

void Workload::start_copy(const Matrix& from, const Matrix& to) {
  if (from.data == to.data) return;
  const Index entry = size_of(to.type);
  queue_->copy({to.data, from.data, run_length(to) * entry, run_count(to), to.ld * entry, from.ld * entry});
}

void Workload::fill(const Mirrored& x, std::span<const std::byte> pattern) {
  start_repeating(*queue_, pattern, x.on_device);
  if (x.given.data != x.on_device.data) queue_->copy({x.given.data, x.on_device.data, span_bytes(x.given)});
  finish();
}

/// Returns where `x` will be: column-major, with rows of zeros below up to a multiple of the alignment.
Matrix Workload::plan_repacking(const Matrix& x) {
  Matrix copy = dense_like({.type = x.type, .rows = round_up(x.rows, kInt8Alignment), .cols = x.cols}, nullptr);
  copy.data = allocate(Memory::device, copy);
  repackings_.push_back({x, copy});
  return copy;
}

}  // namespace anygemm::cli
