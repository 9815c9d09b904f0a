// c = alpha x + beta c, which also scales, transposes and conjugates.
#include <algorithm>

#include "core/types.hpp"
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

constexpr int kSide = kLanes;

template <class T>
__device__ T padded_entry(const Matrix& x, Index member, Index row, Index col) {
  if (row >= x.rows || col >= x.cols) return T{};
  return element<T>(x.data, member * x.batch_stride + row * x.row_stride() + col * x.col_stride());
}

__host__ __device__ Index tiles_of(const Matrix& c) {
  return ceil_div(c.rows, kSide) * ceil_div(c.cols, kSide) * c.batch;
}

/// One for each row of the grid.
struct Additions {
  Addition at[kMostAdditions];
};

/// Works in square tiles, so that a row-major `x` is read along its rows and turned in shared memory.
template <class T>
__global__ __launch_bounds__(kThreads) void add(T alpha, T beta, const Additions additions) {
  __shared__ T turned[kSide][kSide + 1];
  const auto [x, c] = additions.at[blockIdx.y];
  const Index tiles = tiles_of(c);
  const Index tiles_down = ceil_div(c.rows, kSide);
  const Index tiles_across = ceil_div(c.cols, kSide);
  const unsigned lane = threadIdx.x % kLanes;
  const unsigned warp = threadIdx.x / kLanes;
  const bool reads_x = x.data != nullptr && !(alpha == T{});

  for (Index tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const Index row = tile % tiles_down * kSide;
    const Index col = tile / tiles_down % tiles_across * kSide;
    const Index member = tile / tiles_down / tiles_across;
    ANYGEMM_UNROLL
    for (unsigned run = warp; run < kSide; run += kWarps) {
      const unsigned i = x.row_major ? run : lane;
      const unsigned j = x.row_major ? lane : run;
      if (reads_x) turned[j][i] = padded_entry<T>(x, member, row + i, col + j);
    }
    __syncthreads();
    ANYGEMM_UNROLL
    for (unsigned j = warp; j < kSide; j += kWarps) {
      if (row + lane >= c.rows || col + j >= c.cols) continue;
      T& entry = element<T>(c.data, member * c.batch_stride + (col + j) * c.ld + row + lane);
      if (reads_x) {
        update(alpha, conjugate_if(x.conjugated, turned[j][lane]), beta, entry);
      } else {
        entry = shifted(alpha, beta, beta == T{} ? T{} : entry);
      }
    }
    __syncthreads();
  }
}

}  // namespace

void launch_add(Stream stream, Complex<double> alpha, Complex<double> beta, std::span<const Addition> additions) {
  Additions all;
  std::copy(additions.begin(), additions.end(), all.at);
  const Index tiles = std::max(tiles_of(additions.front().c), tiles_of(additions.back().c));
  const dim3 blocks(static_cast<unsigned>(std::min<Index>(tiles, 1 << 20)), static_cast<unsigned>(additions.size()));
  visit_type(additions.front().c.type, [&]<class T>(T) {
    add<<<blocks, kThreads, 0, stream>>>(make_scalar<T>(alpha.re, alpha.im), make_scalar<T>(beta.re, beta.im), all);
  });
  check_launch("the add kernel");
}

}  // namespace anygemm::gpu
