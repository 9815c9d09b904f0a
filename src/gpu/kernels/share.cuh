// How kernels that turn an operand into planes of bytes divide it among their threads.
//
// A block takes 128 positions of a few lines. Lane l holds positions l, l + 32, l + 64 and l + 96 and stores them as
// one word. That shuffles k, alike in both operands, and lets every load and store be contiguous across a warp.
#pragma once

#include "gpu/kernels/common.cuh"
#include "residue/kernels.hpp"

namespace anygemm::gpu {

template <class T>
struct Share {
  static constexpr int kLinesAWarp = 4 / kParts<T>;
  static constexpr int kLines = kWarps * kLinesAWarp;

  __host__ __device__ static unsigned blocks(const residue::Planes& to) {
    return static_cast<unsigned>(to.plane_bytes() / (kLines * residue::kTile));
  }

  __device__ Share(unsigned block, const residue::Planes& to)
      : first_index(block % static_cast<unsigned>(to.length / residue::kTile) * residue::kTile),
        first_line(Index{block / static_cast<unsigned>(to.length / residue::kTile)} * kLines),
        my_lines(threadIdx.x / kLanes * kLinesAWarp),
        words_a_line(to.length / 4),
        words(reinterpret_cast<std::uint32_t*>(to.data + (first_line + my_lines) * to.length + first_index) +
              threadIdx.x % kLanes) {}

  /// `position_of` maps an index along the planes to a position along k. The whole block calls this, once.
  template <class Positions>
  __device__ void load(const residue::Lines& lines, const Positions& position_of) {
    __shared__ T turned[kLines][residue::kTile + 1];
    const bool across = lines.depth_stride != 1;
    if (across) {
      constexpr int kStep = kThreads / kLines;
      const unsigned line = threadIdx.x % kLines;
      const unsigned index = threadIdx.x / kLines;
      T loaded[residue::kTile / kStep];
      ANYGEMM_UNROLL
      for (int i = 0; i < residue::kTile / kStep; ++i) {
        loaded[i] = lines.at<T>(first_line + line, position_of(first_index + index + i * kStep));
      }
      ANYGEMM_UNROLL
      for (int i = 0; i < residue::kTile / kStep; ++i) turned[line][index + i * kStep] = loaded[i];
      __syncthreads();
    }
    ANYGEMM_UNROLL
    for (int r = 0; r < kLinesAWarp; ++r) {
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) {
        const unsigned index = threadIdx.x % kLanes + e * kLanes;
        values[r][e] = across ? turned[my_lines + r][index]
                              : lines.at<T>(first_line + my_lines + r, position_of(first_index + index));
      }
    }
  }

  Index first_index;  ///< Of the block.
  Index first_line;
  unsigned my_lines;  ///< The first of this thread's lines, within the block.
  Index words_a_line;
  std::uint32_t* words;  ///< This thread's word of its first line in the first plane.
  T values[kLinesAWarp][4];
};

}  // namespace anygemm::gpu
