#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "contest.hpp"
#include "core/device.hpp"
#include "random_pool.hpp"
#include "reference.hpp"
#include "results.hpp"

namespace anygemm::cli {

/// The operands of one benchmark, and the vendor's way to multiply them on a device.
class Workload {
 public:
  Workload(Device& device, const BenchCase& product, const RandomPool& pool_a, const RandomPool& pool_b);

  /// In the memory that the case asks for.
  [[nodiscard]] const Matrix& a() const { return a_.given; }
  [[nodiscard]] const Matrix& b() const { return b_.given; }
  [[nodiscard]] const Matrix& c() const { return c_.given; }

  /// For host operands, with the copies to and from buffers that exist already.
  void start_vendor_gemm();
  /// One whose calls work on these operands.
  [[nodiscard]] Contender contender(std::function<void()> start_call);

  /// Fills C with NaN, or -1 for integers, so that an entry that is never written shows.
  void spoil_c();
  [[nodiscard]] std::vector<Scalar> sample_c(const SampleGrid& grid);

 private:
  /// The two are one unless a GPU is given host memory.
  struct Mirrored {
    Matrix given;
    Matrix on_device;
  };

  void finish() { queue_->finish(); }
  void* allocate(Memory memory, const Matrix& x);
  Mirrored make_operand(Memory memory, const Matrix& shape, char transposition);
  void start_copy(const Matrix& from, const Matrix& to);
  void fill(const Mirrored& x, std::span<const std::byte> pattern);
  Matrix aligned_copy(const Matrix& x);

  Device* device_;
  std::vector<Allocation> allocations_;
  std::unique_ptr<Queue> queue_;
  Mirrored a_;
  Mirrored b_;
  Mirrored c_;
  Product vendor_product_;
};

}  // namespace anygemm::cli
