#include "core/triangular.hpp"
#include "core/types.hpp"
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

/// A block takes a column.
template <class T>
__global__ __launch_bounds__(kThreads) void copy_triangle(AnyTriangle x, Matrix to) {
  const Index col = blockIdx.x;
  const auto [first, count] = run_in(x, col);
  for (Index row = first + threadIdx.x; row < first + count; row += kThreads) {
    element<T>(to.data, col * to.ld + row) = element<T>(x.matrix.data, col * x.matrix.ld + row);
  }
}

}  // namespace

void launch_copy_triangle(Stream stream, const AnyTriangle& x, const Matrix& to) {
  visit_type(to.type, [&]<class T>(T) { copy_triangle<T><<<blocks_for(to.cols, 1), kThreads, 0, stream>>>(x, to); });
  check_launch("the triangle kernel");
}

}  // namespace anygemm::gpu
