// The vendor's BLAS. Every call needs the device's context current.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/triangular.hpp"
#include "gpu/vendor.hpp"

namespace anygemm::gpu {

/// A handle, which the vendor's folder defines. It has a workspace of its own, and gives repeatable bits only on one
/// busy stream at a time.
class Blas {
 public:
  virtual ~Blas() = default;

  virtual void set_stream(Stream stream) = 0;
  virtual void gemm(const Product& product) = 0;
  virtual void quick_gemm(const Product& product) { gemm(product); }
  virtual void rank_update(const Update& update) = 0;
  virtual void solve(const Solve& solve) = 0;
};

std::unique_ptr<Blas> make_blas();

/// Some of cuBLAS's kernels read C unless all bits of beta are zero, and conjugation leaves a zero with a sign.
inline Scalar with_plain_zero(Scalar beta) { return beta == 0.0 ? Scalar{} : beta; }

/// A handle, and what tells when another stream may have it.
class PooledBlas {
 public:
  PooledBlas();
  PooledBlas(const PooledBlas&) = delete;
  PooledBlas& operator=(const PooledBlas&) = delete;
  ~PooledBlas();

  [[nodiscard]] Blas& get() const { return *blas_; }

 private:
  friend class BlasPool;

  std::unique_ptr<Blas> blas_ = make_blas();
  Stream stream_ = nullptr;
  Index thread_ = 0;  ///< The one that set `stream_`.
  EventHandle last_use_ = nullptr;
  bool busy_ = false;  ///< Whether `last_use_` may still be ahead.
};

class BlasPool {
 public:
  /// A handle set to `stream` that no other stream is using.
  std::unique_ptr<PooledBlas> take(Stream stream, bool capturing);
  /// What became of the work that a handle was taken for. After a capture its earlier work may still be running.
  enum class Work { done, queued, captured };
  void give_back(std::unique_ptr<PooledBlas> blas, Work work) noexcept;

 private:
  std::unique_ptr<PooledBlas> find(Stream stream);
  /// A full card has no room for another handle. The stream then waits for one that is still busy.
  std::unique_ptr<PooledBlas> make_or_share(bool capturing);

  std::mutex mutex_;
  std::vector<std::unique_ptr<PooledBlas>> spare_;
};

}  // namespace anygemm::gpu
