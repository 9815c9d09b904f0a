#include "blocked/panel.hpp"

namespace bench::blocked {
namespace {

constexpr int kThreads = 256;
/// The columns that a thread writes in its row: enough to pay for its divisions and keep many stores in flight.
constexpr int kRun = 16;

/// Threads lie along the rows, so a warp's loads and stores coalesce. P's few columns come from the cache.
__global__ void __launch_bounds__(kThreads) panel_kernel(PanelJob job, unsigned row_blocks) {
  const int row = blockIdx.x % row_blocks * blockDim.x + threadIdx.x;
  const int col = (blockIdx.x / row_blocks * blockDim.y + threadIdx.y) * kRun;
  if (row >= job.rows) return;

  int p = (job.first_col + col) % job.p_cols;
  int j = (job.first_col + col) / job.p_cols;
  // All loads come before the stores, which the compiler must assume to alias them.
  double entries[kRun];
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    entries[i] = col + i < job.cols ? job.p[row + static_cast<long long>(p) * job.p_ld] * job.v[j] : 0;
    if (++p == job.p_cols) {
      p = 0;
      ++j;
    }
  }
  double* out = job.out + row + col * job.out_ld;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    if (col + i < job.cols) out[i * job.out_ld] = entries[i];
  }
}

unsigned blocks_for(int count, int each) { return (count + each - 1) / each; }

}  // namespace

cudaError_t build_panel(const PanelJob& job, cudaStream_t stream) {
  if (job.rows == 0 || job.cols == 0) return cudaSuccess;
  // A flat panel gives its spare threads to more columns.
  int height = kThreads;
  while (height / 2 >= job.rows) height /= 2;
  const int runs = kThreads / height;
  // The grid is one-dimensional, since its other dimensions end at 65535.
  const unsigned row_blocks = blocks_for(job.rows, height);
  panel_kernel<<<row_blocks * blocks_for(job.cols, runs * kRun), dim3(height, runs), 0, stream>>>(job, row_blocks);
  return cudaGetLastError();
}

}  // namespace bench::blocked
