#include "distributed/cublasmp.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace bench {
namespace {

void require(cublasMpStatus_t status, const char* operation) {
  if (status == CUBLASMP_STATUS_SUCCESS) return;
  throw std::runtime_error(fmt::format("{} failed with status {}", operation, static_cast<int>(status)));
}

}  // namespace

CublasMp::CublasMp() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  stream_.reset(stream, cudaStreamDestroy);

  int device = 0;
  check(cudaGetDevice(&device));
  ncclComm_t communicator = nullptr;
  if (const ncclResult_t status = ncclCommInitAll(&communicator, 1, &device); status != ncclSuccess) {
    throw std::runtime_error(fmt::format("ncclCommInitAll failed: {}", ncclGetErrorString(status)));
  }
  communicator_.reset(communicator, ncclCommDestroy);

  cublasMpHandle_t handle = nullptr;
  require(cublasMpCreate(&handle, stream), "cublasMpCreate");
  handle_.reset(handle, cublasMpDestroy);
  cublasMpGrid_t grid = nullptr;
  require(cublasMpGridCreate(1, 1, CUBLASMP_GRID_LAYOUT_COL_MAJOR, communicator, &grid), "cublasMpGridCreate");
  grid_.reset(grid, cublasMpGridDestroy);
}

std::string CublasMp::version() {
  return fmt::format("{}.{}.{}", CUBLASMP_VER_MAJOR, CUBLASMP_VER_MINOR, CUBLASMP_VER_PATCH);
}

/// cublasMpGemm and its query differ only in the last arguments.
template <class Routine, class... Workspace>
void CublasMp::Plan::call(Routine routine, Workspace... workspace) const {
  const double one = 1;
  const double zero = 0;
  const auto& [a, b, c] = descriptors_;
  require(routine(library_->handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, x_.c.rows(), x_.c.cols(), x_.a.cols(), &one,
                  x_.a.data(), 1, 1, a.get(), x_.b.data(), 1, 1, b.get(), &zero, x_.c.data(), 1, 1, c.get(),
                  CUBLAS_COMPUTE_64F, workspace...),
          "cublasMpGemm");
}

CublasMp::Plan::Plan(const CublasMp& library, const Product<double>& x, const std::array<Index, 3>& blocks)
    : library_(&library), x_(x) {
  const auto describe = [&](const auto& matrix, Index block_rows, Index block_cols) {
    cublasMpMatrixDescriptor_t descriptor = nullptr;
    require(cublasMpMatrixDescriptorCreate(matrix.rows(), matrix.cols(), block_rows, block_cols, 0, 0, matrix.ld(),
                                           CUDA_R_64F, library.grid_.get(), &descriptor),
            "cublasMpMatrixDescriptorCreate");
    return Owned<cublasMpMatrixDescriptor_t>(descriptor, cublasMpMatrixDescriptorDestroy);
  };
  const auto [m, n, k] = blocks;
  descriptors_ = {describe(x.a, m, k), describe(x.b, k, n), describe(x.c, m, n)};

  std::size_t host_bytes = 0;
  call(cublasMpGemm_bufferSize, &device_bytes_, &host_bytes);
  on_device_.emplace(static_cast<Index>(device_bytes_ / sizeof(double) + 1));
  on_host_.resize(host_bytes);
}

void CublasMp::Plan::gemm() {
  call(cublasMpGemm, on_device_->view(1, 1).data(), device_bytes_, on_host_.data(), on_host_.size());
  check(cudaStreamSynchronize(library_->stream_.get()));
}

}  // namespace bench
