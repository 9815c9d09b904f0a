#include "gpu/cuda/recipes.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "gpu/blas.hpp"
#include "gpu/cuda/cublas_terms.hpp"

namespace anygemm::gpu {
namespace {

/// What cuBLAS counts on when it picks a kernel on Hopper.
constexpr std::size_t kOfferedBytes = std::size_t{32} << 20;
/// All but 2% of short products need no more.
constexpr std::size_t kWorkspaceBytes = std::size_t{8} << 20;
constexpr std::size_t kMostRecipes = 4096;

std::uint32_t alignment_of(const Matrix& x) {
  return std::uint32_t{1} << std::countr_zero(reinterpret_cast<std::uintptr_t>(x.data) | 256);
}

bool is_short(const Product& product) {
  const auto [m, n, k, batch] = product.size();
  return batch == 1 && static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) <= 0x1p33 &&
         std::max({span_bytes(product.a), span_bytes(product.b), span_bytes(product.c)}) < Index{1} << 30;
}

}  // namespace

void Recipes::start() {
  int device = 0;
  int generation = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, device), "cudaDeviceGetAttribute");
  if (generation != 9) return;
  void* data = nullptr;
  ignore(allocate_device(&data, kWorkspaceBytes));
  workspace_.reset(data);
}

Recipes::Recipe::Recipe(cublasLtHandle_t handle, const Product& product) {
  const auto describe = [&](cublasLtMatmulDescAttributes_t attribute, const auto& value) {
    check(cublasLtMatmulDescSetAttribute(&operation, attribute, &value, sizeof value), "describing a product");
  };
  check(cublasLtMatmulDescInit(&operation, compute_type(product.c.type), data_type(product.c.type)),
        "describing a product");
  describe(CUBLASLT_MATMUL_DESC_TRANSA, operation_on(product.a));
  describe(CUBLASLT_MATMUL_DESC_TRANSB, operation_on(product.b));

  auto& [a, b, c] = layouts;
  for (const auto& [layout, x] : {std::pair{&a, &product.a}, {&b, &product.b}, {&c, &product.c}}) {
    check(cublasLtMatrixLayoutInit(layout, data_type(x->type), run_length(*x), run_count(*x), x->ld),
          "describing a matrix");
  }

  cublasLtMatmulPreferenceOpaque_t terms;
  const auto require = [&](cublasLtMatmulPreferenceAttributes_t attribute, const auto& value) {
    check(cublasLtMatmulPreferenceSetAttribute(&terms, attribute, &value, sizeof value), "describing a kernel");
  };
  check(cublasLtMatmulPreferenceInit(&terms), "describing a kernel");
  require(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kOfferedBytes);
  // Unlike cuBLAS, it would otherwise multiply complex numbers with three products, which is less accurate.
  require(CUBLASLT_MATMUL_PREF_IMPL_MASK, ~cublasLtNumericalImplFlags_t{CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN});
  require(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(product.a));
  require(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(product.b));
  require(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(product.c));
  require(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(product.c));

  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &operation, &a, &b, &c, &c, &terms, 1, &kernel, &found);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "cublasLtMatmulAlgoGetHeuristic");
  usable = found > 0 && kernel.workspaceSize <= kWorkspaceBytes;
}

bool Recipes::launch(cublasLtHandle_t handle, const Product& product, Stream stream) {
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  const Matrix& c = product.c;
  if (!workspace_ || !is_short(product)) return false;
  const Key key{c.rows,
                c.cols,
                a.cols,
                a.ld,
                b.ld,
                c.ld,
                operation_on(a),
                operation_on(b),
                alignment_of(a),
                alignment_of(b),
                alignment_of(c),
                static_cast<Index>(a.type)};
  auto entry = known_.find(key);
  if (entry == known_.end()) {
    if (known_.size() == kMostRecipes) known_.clear();
    entry = known_.try_emplace(key, handle, product).first;
  }
  Recipe& recipe = entry->second;
  if (!recipe.usable) return false;
  visit_type(c.type, [&]<class T>(T) {
    alignas(sizeof(T)) const T alpha = scalar_as<T>(product.alpha);
    alignas(sizeof(T)) const T beta = scalar_as<T>(with_plain_zero(product.beta));
    auto& [of_a, of_b, of_c] = recipe.layouts;
    check(cublasLtMatmul(handle, &recipe.operation, &alpha, a.data, &of_a, b.data, &of_b, &beta, c.data, &of_c, c.data,
                         &of_c, &recipe.kernel.algo, workspace_.get(), recipe.kernel.workspaceSize, stream),
          "cublasLtMatmul");
  });
  return true;
}

}  // namespace anygemm::gpu
