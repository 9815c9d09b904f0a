#pragma once

#include <cuda_runtime_api.h>

namespace bench::blocked {

/// A block of A = kron(v^T, P). All pointers are to device memory.
struct PanelJob {
  const double* p;  ///< At the block's first row.
  int p_ld;
  int p_cols;
  const double* v;
  double* out;
  long long out_ld;
  int rows;
  int cols;
  int first_col;
};

/// Queues the kernel that writes the block.
cudaError_t build_panel(const PanelJob& job, cudaStream_t stream);

}  // namespace bench::blocked
