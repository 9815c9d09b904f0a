// The sum of a matrix's entries, as one partial sum a block.
#include <algorithm>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

constexpr int kLoadsInFlight = 8;
constexpr int kPiece = kLanes * kLoadsInFlight;

/// Warps take pieces of columns in a fixed order.
template <class T>
__global__ __launch_bounds__(kThreads) void sum(Matrix x, Complex<double>* partial_sums) {
  const Index down = ceil_div(x.rows, kPiece);
  Sum<Complex<double>> total{};
  for (Index piece = blockIdx.x * kWarps + threadIdx.x / kLanes; piece < down * x.cols * x.batch;
       piece += gridDim.x * kWarps) {
    const Index column = piece / down % x.cols * x.ld + piece / down / x.cols * x.batch_stride;
    const Index first = piece % down * kPiece + threadIdx.x % kLanes;
    T values[kLoadsInFlight];
    ANYGEMM_UNROLL
    for (int i = 0; i < kLoadsInFlight; ++i) {
      values[i] = first + i * kLanes < x.rows ? element<T>(x.data, column + first + i * kLanes) : T{};
    }
    ANYGEMM_UNROLL
    for (const T value : values) total.merge({widened(value)});
  }
  total = merge_over_block(total, threadIdx.x, 1);
  if (threadIdx.x == 0) partial_sums[blockIdx.x] = total.value;
}

}  // namespace

void launch_sum(Stream stream, const Matrix& x, Complex<double>* partial_sums, Index count) {
  Matrix stored = as_stored(x);
  // Without gaps it is one long column, which keeps every lane busy however short the real ones are.
  if (stored.ld == stored.rows) stored = {x.data, x.type, x.rows * x.cols, 1, 0, false, false, x.batch, x.batch_stride};
  visit_type(x.type, [&]<class T>(T) { sum<T><<<blocks_for(count, 1), kThreads, 0, stream>>>(stored, partial_sums); });
  check_launch("the sum kernel");
}

}  // namespace anygemm::gpu
