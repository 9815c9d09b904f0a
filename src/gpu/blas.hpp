// The vendor's BLAS. Every call needs the device's context current.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/triangular.hpp"
#include "gpu/vendor.hpp"

namespace anygemm::gpu {

/// A cuBLAS handle. It has a workspace of its own, and gives repeatable bits only on one busy stream at a time.
class Blas {
 public:
  Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas();

  void gemm(const Product& product);
  void rank_update(const Update& update);
  void solve(const Solve& solve);

 private:
  friend class BlasPool;

  cublasHandle_t handle_ = nullptr;
  Stream stream_ = nullptr;
  cudaEvent_t last_use_ = nullptr;
  bool busy_ = false;  ///< Whether `last_use_` may still be ahead.
};

class BlasPool {
 public:
  /// A handle set to `stream` that no other stream is using.
  std::unique_ptr<Blas> take(Stream stream, bool capturing);
  /// `busy` says that its work may still be running.
  void give_back(std::unique_ptr<Blas> blas, bool busy) noexcept;

 private:
  std::unique_ptr<Blas> find(Stream stream);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Blas>> spare_;
};

}  // namespace anygemm::gpu
