#pragma once

#include <cublasLt.h>

#include <array>
#include <cstddef>
#include <map>
#include <memory>

#include "core/product.hpp"
#include "gpu/vendor.hpp"

namespace anygemm::gpu {

/// cuBLAS looks for a kernel at each call, which takes as long as all our checks. This asks cuBLASLt once for
/// each shape, and keeps the answer. It has a workspace, so it serves one busy stream at a time.
class Recipes {
 public:
  /// It stays out of use on a full card, and on all but Hopper, where it is known to give the bits that cuBLAS gives.
  void start();

  /// Whether it has queued the product.
  bool launch(cublasLtHandle_t handle, const Product& product, Stream stream);

 private:
  struct Recipe {
    Recipe(cublasLtHandle_t handle, const Product& product);

    cublasLtMatmulDescOpaque_t operation{};
    std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts{};
    cublasLtMatmulHeuristicResult_t kernel{};
    bool usable = false;
  };
  /// All that cuBLASLt is told.
  using Key = std::array<Index, 12>;

  struct Free {
    void operator()(void* data) const { ignore(free_device(data)); }
  };

  std::map<Key, Recipe> known_;
  std::unique_ptr<void, Free> workspace_;
};

}  // namespace anygemm::gpu
