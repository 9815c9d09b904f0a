#pragma once

#include <cublasmp.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "common/cuda.hpp"

namespace bench {

/// Owns one of a C library's handles.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// cuBLASMp on a grid of one rank, with the current device.
class CublasMp {
 public:
  CublasMp();
  [[nodiscard]] static std::string version();

  /// One product of device memory, with its descriptors and workspace made beforehand.
  class Plan {
   public:
    /// `blocks` are the sizes along m, n and k. `library` must outlive the plan.
    Plan(const CublasMp& library, const Product<double>& x, const std::array<Index, 3>& blocks);
    /// Waits for the result.
    void gemm();

   private:
    template <class Routine, class... Workspace>
    void call(Routine routine, Workspace... workspace) const;

    const CublasMp* library_;
    Product<double> x_;
    std::array<Owned<cublasMpMatrixDescriptor_t>, 3> descriptors_;
    std::size_t device_bytes_ = 0;
    std::optional<DeviceArray> on_device_;
    std::vector<char> on_host_;
  };

 private:
  Owned<cudaStream_t> stream_;
  Owned<ncclComm_t> communicator_;
  Owned<cublasMpHandle_t> handle_;
  Owned<cublasMpGrid_t> grid_;
};

}  // namespace bench
