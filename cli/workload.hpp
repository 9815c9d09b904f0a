#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "random_pool.hpp"
#include "reference.hpp"
#include "results.hpp"

namespace anygemm::cli {

/// The operands of one benchmark in a device's memory, and the vendor's GEMM on them.
class Workload {
 public:
  Workload(Device& device, const BenchCase& product, const RandomPool& pool_a, const RandomPool& pool_b);

  [[nodiscard]] const Matrix& a() const { return a_; }
  [[nodiscard]] const Matrix& b() const { return b_; }
  [[nodiscard]] const Matrix& c() const { return c_; }

  void start_vendor_gemm() { queue_->gemm(vendor_product_); }
  void finish() { queue_->finish(); }

  /// Fills C with NaN, or -1 for integers, so that an entry that is never written shows.
  void spoil_c();
  [[nodiscard]] std::vector<Scalar> sample_c(const SampleGrid& grid);

 private:
  Matrix allocate(Type type, Index rows, Index cols, Index ld_multiple = 1);
  void fill(const Matrix& x, std::span<const std::byte> pattern);
  Matrix make_operand(Type type, Index rows, Index cols, char transposition, const RandomPool& pool);
  Matrix aligned_copy(const Matrix& x);

  Device* device_;
  std::vector<Allocation> allocations_;
  std::unique_ptr<Queue> queue_;
  Matrix a_;
  Matrix b_;
  Matrix c_;
  Product vendor_product_;
};

}  // namespace anygemm::cli
