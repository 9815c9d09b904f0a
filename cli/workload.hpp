#pragma once

#include <functional>
#include <memory>
#include <optional>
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
  /// With `queues`, calls on device operands follow each other on a stream. Otherwise each is waited for.
  Workload(Device& device, const BenchCase& product, const Inputs& inputs, bool queues);

  [[nodiscard]] const BenchCase& product() const { return product_; }
  [[nodiscard]] Queue& queue() const { return *queue_; }
  /// Calls `call` with the stream of `queue`, or with none if calls are waited for.
  void with_stream(const std::function<void(std::optional<void*>)>& call) const;

  /// In the memory that the case asks for.
  [[nodiscard]] const Matrix& a() const { return a_.given; }
  [[nodiscard]] const Matrix& b() const { return b_.given; }
  [[nodiscard]] const Matrix& c() const { return c_.given; }

  /// With the copies of host operands and any repacking, through buffers that exist already.
  void start_vendor_gemm();
  /// One whose calls work on these operands.
  [[nodiscard]] Contender contender(std::function<void()> start_call);

  /// Gives C its first entries. With a zero beta they are NaN, or -1 for integers, so that one never written shows.
  void reset_c();
  /// Entries of C after one call of `contender`, whose turn has just ended.
  [[nodiscard]] std::vector<Scalar> result_of(const Contender& contender, const SampleGrid& grid);

 private:
  /// The two are one unless a GPU is given host memory.
  struct Mirrored {
    Matrix given;
    Matrix on_device;
  };

  void finish() { queue_->finish(); }
  void* allocate(Memory memory, const Matrix& x);
  Mirrored make_operand(Memory memory, Matrix x);
  void start_copy(const Matrix& from, const Matrix& to);
  void fill(const Mirrored& x, std::span<const std::byte> pattern);
  Matrix plan_repacking(const Matrix& x);

  Device* device_;
  BenchCase product_;
  std::span<const std::byte> first_c_;
  std::vector<Allocation> allocations_;
  std::unique_ptr<Queue> queue_;
  bool queues_;
  Mirrored a_;
  Mirrored b_;
  Mirrored c_;
  std::vector<Addition> repackings_;
  Product vendor_product_;
};

}  // namespace anygemm::cli
