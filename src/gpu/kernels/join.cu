// Residues of the product back to entries of C.
#include <array>

#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

using residue::kTile;

/// A warp takes one column of a tile. Lane l joins rows 4l to 4l + 3, one word of each plane; the results then change
/// lanes in shared memory, so that C is touched in contiguous runs whatever its alignment.
template <class T, int Level>
__global__ __launch_bounds__(kThreads) void join(residue::Panel panel, const __grid_constant__ residue::Joiner joiner,
                                                 residue::Certificate certificate, residue::Output c) {
  constexpr int kModuli = residue::moduli_at(Level, kParts<T>);
  const unsigned lane = threadIdx.x % kLanes;
  const unsigned warp = threadIdx.x / kLanes;
  const unsigned run = blockIdx.x * kWarps + warp;
  const auto tiles_down = static_cast<unsigned>(panel.residues.length / kTile);
  const Index first_row = panel.origin.row + run % tiles_down * kTile;
  const Index col = Index{panel.origin.col} + run / tiles_down;
  if (col >= certificate.n) return;

  std::uint32_t words[kModuli][kParts<T>];
  const std::uint8_t* plane = panel.residues.data + run * kTile + Index{lane} * 4;
  ANYGEMM_UNROLL
  for (auto& modulus : words) {
    ANYGEMM_UNROLL
    for (std::uint32_t& word : modulus) {
      word = __ldcs(reinterpret_cast<const std::uint32_t*>(plane));
      plane += panel.residues.plane_bytes();
    }
  }
  const int failures = certificate.verdicts[certificate.tile_of(first_row, col)].failures[Level];
  const residue::Scale b = certificate.b[col];
  // Every load goes out before the arithmetic; left among the stores, each would wait its turn.
  const auto rows = static_cast<unsigned>(min(certificate.m - first_row, kTile));
  residue::Scale a[4] = {};
  T old[4] = {};
  ANYGEMM_UNROLL
  for (int e = 0; e < 4; ++e) {
    const unsigned i = min(lane + e * kLanes, rows - 1);
    a[e].norm = certificate.a[first_row + i].norm;
    old[e] = c.read<T>(first_row + i, col);
  }

  __shared__ T joined[kWarps][kTile];
  ANYGEMM_UNROLL
  for (int e = 0; e < 4; ++e) {
    residue::Split sums[kParts<T>] = {};
    ANYGEMM_UNROLL
    for (int t = 0; t < kModuli; ++t) {
      std::uint32_t bytes[kParts<T>];
      ANYGEMM_UNROLL
      for (int part = 0; part < kParts<T>; ++part) bytes[part] = byte_of(words[t][part], e);
      joiner.add(t, bytes, sums);
    }
    joined[warp][lane * 4 + e] = make_scalar<T>(joiner.finish(sums[0]), joiner.finish(sums[kParts<T> - 1]));
  }
  __syncwarp();
  if (failures > residue::kMaxRepairs) return;

  ANYGEMM_UNROLL
  for (int e = 0; e < 4; ++e) {
    const unsigned i = lane + e * kLanes;
    const Index row = first_row + i;
    if (i >= rows) break;
    if (failures > 0 && certificate.level_of(row, col) > Level) {
      certificate.repairs[atomicAdd(certificate.repair_count, 1)] = {static_cast<int>(row), static_cast<int>(col)};
    } else {
      c.write(row, col, residue::unscale(joined[warp][i], a[e], b, joiner.radius), old[e]);
    }
  }
}

}  // namespace

void launch_join(Stream stream, const residue::Panel& panel, const residue::Joiner& joiner,
                 const residue::Certificate& certificate, const residue::Output& c) {
  visit_parts(c.parts, [&]<class T>(T) {
    const std::array kernels{join<T, 0>, join<T, 1>, join<T, 2>, join<T, 3>};
    static_assert(kernels.size() == residue::kLevels);
    kernels[joiner.level]<<<blocks_for(panel.residues.plane_bytes(), kWarps * kTile), kThreads, 0, stream>>>(
        panel, joiner, certificate, c);
  });
  check_launch("the join kernel");
}

}  // namespace anygemm::gpu
