// Judges every entry of a product, a tile to a block.
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

using residue::kTile;

/// A lane takes four rows, which are one word of bounds, in every eighth column.
__global__ __launch_bounds__(kThreads) void certify(residue::Criteria criteria, residue::Certificate certificate) {
  constexpr int kLoadsInFlight = 4;
  const auto tiles_down = static_cast<unsigned>(certificate.levels.length / kTile);
  const Index row = blockIdx.x % tiles_down * kTile + Index{threadIdx.x % kLanes} * 4;
  const Index first_col = blockIdx.x / tiles_down * kTile;
  const auto word_at = [&](unsigned j) -> std::uint32_t& {
    return reinterpret_cast<std::uint32_t&>(certificate.level_of(row, first_col + j));
  };

  __shared__ residue::Scale b[kTile];
  if (threadIdx.x < kTile && first_col + threadIdx.x < certificate.n)
    b[threadIdx.x] = certificate.b[first_col + threadIdx.x];
  residue::Scale a[4];
  ANYGEMM_UNROLL
  for (int e = 0; e < 4; ++e) a[e] = certificate.a[row + e < certificate.m ? row + e : 0];
  __syncthreads();

  residue::Verdict verdict{};
  for (unsigned first = threadIdx.x / kLanes; first < kTile; first += kLoadsInFlight * kWarps) {
    std::uint32_t bounds[kLoadsInFlight];
    ANYGEMM_UNROLL
    for (int i = 0; i < kLoadsInFlight; ++i) bounds[i] = word_at(first + i * kWarps);
    ANYGEMM_UNROLL
    for (int i = 0; i < kLoadsInFlight; ++i) {
      const unsigned j = first + i * kWarps;
      if (first_col + j >= certificate.n) break;
      std::uint32_t levels[4] = {};
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) {
        if (row + e < certificate.m) levels[e] = criteria.judge(byte_of(bounds[i], e), a[e], b[j], verdict);
      }
      word_at(j) = pack_bytes(levels[0], levels[1], levels[2], levels[3]);
    }
  }
  verdict = merge_over_block(verdict, threadIdx.x, 1);
  if (threadIdx.x == 0) certificate.verdicts[blockIdx.x] = verdict;
  if (threadIdx.x == 0 && blockIdx.x == 0) *certificate.repair_count = 0;
}

}  // namespace

void launch_certify(Stream stream, const residue::Criteria& criteria, const residue::Certificate& certificate) {
  certify<<<blocks_for(certificate.levels.plane_bytes(), kTile * kTile), kThreads, 0, stream>>>(criteria, certificate);
  check_launch("the certify kernel");
}

}  // namespace anygemm::gpu
