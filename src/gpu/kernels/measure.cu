// The norms of an operand's lines, in one pass whichever way it is stored.
#include <algorithm>

#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

using residue::Lines;
using residue::Tally;

/// A warp reads adjacent memory: along one line if that runs along k, else across 32 lines.
__host__ __device__ int lines_a_block(const Lines& lines) { return lines.depth_stride == 1 ? kWarps : kLanes; }

/// Block (x, y) tallies positions [y slice, (y + 1) slice) of its lines.
template <class T>
__global__ __launch_bounds__(kThreads) void tally_slices(Lines lines, int slice, Tally* tallies) {
  constexpr int kLoadsInFlight = 8 / kParts<T>;
  const int group = lines_a_block(lines);
  const int phases = kThreads / group;
  const auto lane = static_cast<int>(threadIdx.x % kLanes);
  const auto warp = static_cast<int>(threadIdx.x / kLanes);
  const int member = group == kWarps ? warp : lane;
  const int phase = group == kWarps ? lane : warp;
  const Index first_line = Index{blockIdx.x} * group;
  const auto begin = static_cast<int>(blockIdx.y) * slice;
  const int end = min(begin + slice, static_cast<int>(lines.depth));

  Tally tally{};
  if (first_line + member < lines.count) {
    const Index line = (first_line + member) * lines.line_stride;
    for (int base = begin + phase; base < end; base += kLoadsInFlight * phases) {
      T values[kLoadsInFlight];
      ANYGEMM_UNROLL
      for (int i = 0; i < kLoadsInFlight; ++i) {
        const int position = base + i * phases;
        values[i] = position < end ? element<const T>(lines.data, line + position * lines.depth_stride) : T{};
      }
      ANYGEMM_UNROLL
      for (const T value : values) tally.add(value);
    }
  }
  tally = merge_over_block(tally, phase * group + member, group);
  if (static_cast<int>(threadIdx.x) < group && first_line + threadIdx.x < lines.count) {
    tallies[blockIdx.y * lines.count + first_line + threadIdx.x] = tally;
  }
}

__global__ void finish_tallies(Lines lines, int slices, const Tally* tallies, residue::Scale* scales) {
  const Index line = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (line >= lines.count) return;
  Tally tally{};
  ANYGEMM_UNROLL
  for (int slice = 0; slice < residue::kTalliesPerLine; ++slice) {
    if (slice < slices) tally.merge(tallies[slice * lines.count + line]);
  }
  scales[line] = tally.finish(lines.depth, lines.parts);
}

}  // namespace

void launch_measure(Stream stream, const Lines& lines, Tally* scratch, residue::Scale* scales) {
  // At least 32 entries a thread, so that merging is a small part of the work.
  const int group = lines_a_block(lines);
  const auto slice = static_cast<int>(round_up(ceil_div(lines.depth, residue::kTalliesPerLine), 32 * kThreads / group));
  const dim3 grid(blocks_for(lines.count, group), blocks_for(lines.depth, slice));
  visit_parts(lines.parts, [&]<class T>(T) { tally_slices<T><<<grid, kThreads, 0, stream>>>(lines, slice, scratch); });
  check_launch("the tally kernel");
  finish_tallies<<<blocks_for(lines.count, kLanes), kLanes, 0, stream>>>(lines, static_cast<int>(grid.y), scratch,
                                                                         scales);
  check_launch("the scale kernel");
}

}  // namespace anygemm::gpu
