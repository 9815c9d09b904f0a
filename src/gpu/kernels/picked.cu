#include <algorithm>

#include "core/types.hpp"
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

/// Threads run down the columns and on into the next, so that short columns fill a warp too.
template <class T>
__global__ __launch_bounds__(kThreads) void copy_picked(Picked from, Picked to, bool adds) {
  for (Index at = Index{blockIdx.x} * kThreads + threadIdx.x; at < to.entries(); at += Index{gridDim.x} * kThreads) {
    const Index col = at / to.rows.count;
    const Index row = at - col * to.rows.count;
    const T x = static_cast<const T*>(from.matrix.data)[from.cols[col] * from.matrix.ld + from.rows[row]];
    T& y = static_cast<T*>(to.matrix.data)[to.cols[col] * to.matrix.ld + to.rows[row]];
    y = adds ? static_cast<T>(y + x) : x;
  }
}

}  // namespace

void launch_copy_picked(Stream stream, const Picked& from, const Picked& to, bool adds) {
  const unsigned blocks = blocks_for(std::min(to.entries(), Index{1} << 28), kThreads);
  visit_type(to.matrix.type, [&]<class T>(T) { copy_picked<T><<<blocks, kThreads, 0, stream>>>(from, to, adds); });
  check_launch("the picking kernel");
}

}  // namespace anygemm::gpu
