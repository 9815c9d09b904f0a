// Operands to planes of bytes: their residues, or their sampled magnitudes.
//
// A block takes 128 positions of a few lines. Lane l holds positions l, l + 32, l + 64 and l + 96 and stores them as
// one word. That shuffles k, alike in both operands, and lets every load and store be contiguous across a warp.
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

using residue::kTile;
using residue::Lines;
using residue::Planes;
using residue::Scale;

template <class T>
constexpr int kLinesAWarp = 4 / kParts<T>;
template <class T>
constexpr int kLinesABlock = kWarps * kLinesAWarp<T>;

/// One thread's entries, their lines' scales, and where its words go in the first plane.
template <class T>
struct Share {
  T values[kLinesAWarp<T>][4];
  Scale scales[kLinesAWarp<T>];
  std::uint32_t* words;
  Index words_a_line;
};

/// `position_of` maps an index along the planes to a position along k.
template <class T, class Positions>
__device__ Share<T> load_share(const Lines& lines, const Scale* scales, const Planes& to,
                               const Positions& position_of) {
  const auto tiles_along = static_cast<unsigned>(to.length / kTile);
  const Index first_index = blockIdx.x % tiles_along * kTile;
  const Index first_line = Index{blockIdx.x / tiles_along} * kLinesABlock<T>;
  const unsigned lane = threadIdx.x % kLanes;
  const unsigned my_lines = threadIdx.x / kLanes * kLinesAWarp<T>;

  Share<T> share;
  share.words_a_line = to.length / 4;
  share.words = reinterpret_cast<std::uint32_t*>(to.data + (first_line + my_lines) * to.length + first_index) + lane;
  ANYGEMM_UNROLL
  for (int r = 0; r < kLinesAWarp<T>; ++r) {
    share.scales[r] = first_line + my_lines + r < lines.count ? scales[first_line + my_lines + r] : Scale{};
  }

  __shared__ T turned[kLinesABlock<T>][kTile + 1];
  const bool across = lines.depth_stride != 1;
  if (across) {
    const unsigned line = threadIdx.x % kLinesABlock<T>;
    constexpr int kStep = kThreads / kLinesABlock<T>;
    T loaded[kTile / kStep];
    ANYGEMM_UNROLL
    for (int i = 0; i < kTile / kStep; ++i) {
      loaded[i] = lines.at<T>(first_line + line, position_of(first_index + threadIdx.x / kLinesABlock<T> + i * kStep));
    }
    ANYGEMM_UNROLL
    for (int i = 0; i < kTile / kStep; ++i) turned[line][threadIdx.x / kLinesABlock<T> + i * kStep] = loaded[i];
    __syncthreads();
  }
  ANYGEMM_UNROLL
  for (int r = 0; r < kLinesAWarp<T>; ++r) {
    ANYGEMM_UNROLL
    for (int e = 0; e < 4; ++e) {
      const unsigned index = lane + e * kLanes;
      share.values[r][e] = across ? turned[my_lines + r][index]
                                  : lines.at<T>(first_line + my_lines + r, position_of(first_index + index));
    }
  }
  return share;
}

template <class T>
__global__ __launch_bounds__(kThreads) void sample(Lines lines, const Scale* scales, residue::Sample positions,
                                                   Planes to) {
  const Share<T> share = load_share<T>(lines, scales, to, [&](Index i) { return positions.position(i); });
  ANYGEMM_UNROLL
  for (int r = 0; r < kLinesAWarp<T>; ++r) {
    const auto byte = [&](int e) { return residue::magnitude_byte(share.values[r][e], share.scales[r]); };
    share.words[r * share.words_a_line] = pack_bytes(byte(0), byte(1), byte(2), byte(3));
  }
}

template <class T, int Words>
__global__ __launch_bounds__(kThreads) void split(Lines lines, const Scale* scales,
                                                  const __grid_constant__ residue::Splitter splitter, Planes to) {
  constexpr int kPlanes = kParts<T>;
  const Share<T> share = load_share<T>(lines, scales, to, [](Index i) { return i; });
  residue::Biased<Words> integers[kLinesAWarp<T>][4][kPlanes];
  ANYGEMM_UNROLL
  for (int r = 0; r < kLinesAWarp<T>; ++r) {
    ANYGEMM_UNROLL
    for (int e = 0; e < 4; ++e)
      residue::to_integers(share.values[r][e], share.scales[r], splitter.radius, integers[r][e]);
  }

  const Index words_a_plane = to.plane_bytes() / 4;
  std::uint32_t* words = share.words;
  for (int t = 0; t < splitter.count; ++t, words += kPlanes * words_a_plane) {
    ANYGEMM_UNROLL
    for (int r = 0; r < kLinesAWarp<T>; ++r) {
      std::uint32_t bytes[4][kPlanes];
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) splitter.split(t, integers[r][e], bytes[e]);
      ANYGEMM_UNROLL
      for (int part = 0; part < kPlanes; ++part) {
        words[part * words_a_plane + r * share.words_a_line] =
            pack_bytes(bytes[0][part], bytes[1][part], bytes[2][part], bytes[3][part]) ^ splitter.flip;
      }
    }
  }
}

template <class T>
unsigned grid_for(const Planes& to) {
  return blocks_for(to.plane_bytes(), kLinesABlock<T> * kTile);
}

}  // namespace

void launch_sample(Stream stream, const Lines& lines, const Scale* scales, const Planes& to) {
  const auto positions = residue::Sample::of_depth(lines.depth);
  visit_parts(lines.parts,
              [&]<class T>(T) { sample<T><<<grid_for<T>(to), kThreads, 0, stream>>>(lines, scales, positions, to); });
  check_launch("the sample kernel");
}

void launch_split(Stream stream, const Lines& lines, const Scale* scales, const residue::Splitter& splitter,
                  const Planes& to) {
  visit_parts(lines.parts, [&]<class T>(T) {
    const auto kernel = residue::words_at(splitter.level) == 2 ? split<T, 2> : split<T, 3>;
    kernel<<<grid_for<T>(to), kThreads, 0, stream>>>(lines, scales, splitter, to);
  });
  check_launch("the split kernel");
}

}  // namespace anygemm::gpu
