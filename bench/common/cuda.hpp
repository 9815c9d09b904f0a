// CUDA and cuBLAS as a program without anygemm would use them, with every call checked.
#pragma once

#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <source_location>

#include "common/basics.hpp"

namespace bench {

void check(cudaError_t status, std::source_location where = std::source_location::current());
void check(cublasStatus_t status, std::source_location where = std::source_location::current());

/// Makes the context's first device the current one, on which all that follows works.
void use_device_of(const ag::Context& context);

class DeviceArray {
 public:
  explicit DeviceArray(Index doubles);

  /// The start of the array as a matrix of doubles or complex doubles.
  template <class T = double>
  [[nodiscard]] ag::View<T> view(Index rows, Index cols) const {
    return ag::col_major(static_cast<T*>(data_.get()), rows, cols);
  }

 private:
  std::unique_ptr<void, decltype(&cudaFree)> data_{nullptr, cudaFree};
};

template <class T>
Index bytes_of(const ag::View<T>& x) {
  return x.rows() * x.cols() * static_cast<Index>(sizeof(T));
}

/// Both views are of one shape and have no gaps. The copy is ordered on the null stream.
template <class From, class T>
void cuda_copy(const ag::View<From>& from, const ag::View<T>& to) {
  check(cudaMemcpy(to.data(), from.data(), bytes_of(to), cudaMemcpyDefault));
}

/// Fills a view without gaps with NaN, and waits.
template <class T>
void cuda_poison(const ag::View<T>& x) {
  check(cudaMemset(x.data(), 0xff, bytes_of(x)));
  check(cudaDeviceSynchronize());
}

/// Queues products of device memory on the null stream.
class Cublas {
 public:
  Cublas();
  void gemm(const Product<double>& x) const;
  void gemm(const Product<Complex>& x) const;
  [[nodiscard]] cublasHandle_t handle() const { return handle_.get(); }

 private:
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> handle_{nullptr, cublasDestroy};
};

/// Multiplies host memory in square tiles, and waits.
class CublasXt {
 public:
  explicit CublasXt(int tile);
  void gemm(const Product<double>& x) const;
  void gemm(const Product<Complex>& x) const;
  [[nodiscard]] int tile() const { return tile_; }

 private:
  std::unique_ptr<cublasXtContext, decltype(&cublasXtDestroy)> handle_{nullptr, cublasXtDestroy};
  int tile_;
};

}  // namespace bench
