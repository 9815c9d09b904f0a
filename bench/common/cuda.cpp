#include "common/cuda.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace bench {
namespace {

[[noreturn]] void fail(const char* reason, const std::source_location& where) {
  throw std::runtime_error(fmt::format("{}:{}: {}", where.file_name(), where.line(), reason));
}

/// cuBLAS and cuBLASXt take the same arguments. `Scalar` is their name for T.
template <class Scalar, class Routine, class Handle, class T>
void call(Routine routine, Handle handle, const Product<T>& x) {
  const Scalar one{1};
  const Scalar zero{};
  check(routine(handle, CUBLAS_OP_N, CUBLAS_OP_N, x.c.rows(), x.c.cols(), x.a.cols(), &one,
                reinterpret_cast<const Scalar*>(x.a.data()), x.a.ld(), reinterpret_cast<const Scalar*>(x.b.data()),
                x.b.ld(), &zero, reinterpret_cast<Scalar*>(x.c.data()), x.c.ld()));
}

}  // namespace

void check(cudaError_t status, std::source_location where) {
  if (status != cudaSuccess) fail(cudaGetErrorString(status), where);
}

void check(cublasStatus_t status, std::source_location where) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(cublasGetStatusString(status), where);
}

void use_device_of(const ag::Context& context) { check(cudaSetDevice(context.device().index)); }

DeviceArray::DeviceArray(Index doubles) {
  void* data = nullptr;
  check(cudaMalloc(&data, doubles * sizeof(double)));
  data_.reset(data);
}

Cublas::Cublas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  handle_.reset(handle);
}

void Cublas::gemm(const Product<double>& x) const { call<double>(cublasDgemm, handle_.get(), x); }
void Cublas::gemm(const Product<Complex>& x) const { call<cuDoubleComplex>(cublasZgemm, handle_.get(), x); }

CublasXt::CublasXt(int tile) : tile_(tile) {
  cublasXtHandle_t handle = nullptr;
  check(cublasXtCreate(&handle));
  handle_.reset(handle);
  int device = 0;
  check(cudaGetDevice(&device));
  check(cublasXtDeviceSelect(handle, 1, &device));
  check(cublasXtSetBlockDim(handle, tile));
}

void CublasXt::gemm(const Product<double>& x) const { call<double>(cublasXtDgemm, handle_.get(), x); }
void CublasXt::gemm(const Product<Complex>& x) const { call<cuDoubleComplex>(cublasXtZgemm, handle_.get(), x); }

}  // namespace bench
