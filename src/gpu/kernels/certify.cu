// Judges every entry of a product, a tile to a block.
#include "gpu/kernels/common.cuh"
#include "gpu/kernels/launch.hpp"

namespace anygemm::gpu {
namespace {

using residue::kTile;

/// A lane takes four rows, which are one word of bounds, in every eighth column. Mostly either all of a thread's
/// entries pass at the lowest level or none can pass at all, so a first round without branches looks for those cases.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): the two rounds share their registers.
__global__ __launch_bounds__(kThreads) void certify(residue::Criteria criteria, residue::Certificate certificate) {
  constexpr int kColumns = kTile / kWarps;
  const auto tiles_down = static_cast<unsigned>(certificate.levels.length / kTile);
  const Index row = blockIdx.x % tiles_down * kTile + Index{threadIdx.x % kLanes} * 4;
  const Index first_col = blockIdx.x / tiles_down * kTile;
  const unsigned warp = threadIdx.x / kLanes;
  const auto word_at = [&](int i) -> std::uint32_t& {
    return reinterpret_cast<std::uint32_t&>(certificate.level_of(row, first_col + warp + i * kWarps));
  };

  __shared__ residue::Scale b[kTile];
  if (threadIdx.x < kTile) b[threadIdx.x] = certificate.b[min(first_col + threadIdx.x, certificate.n - 1)];
  residue::Scale a[4];
  ANYGEMM_UNROLL
  for (int e = 0; e < 4; ++e) a[e] = certificate.a[min(row + e, certificate.m - 1)];
  std::uint32_t bounds[kColumns];
  ANYGEMM_UNROLL
  for (int i = 0; i < kColumns; ++i) bounds[i] = word_at(i);
  __syncthreads();

  residue::Criteria::Measures worst{HUGE_VALF, 0};
  residue::Criteria::Measures best{0, HUGE_VALF};
  bool has_zeros = a[0].is_zero() || a[1].is_zero() || a[2].is_zero() || a[3].is_zero();
  float noise = 0;
  ANYGEMM_UNROLL
  for (int i = 0; i < kColumns; ++i) {
    const residue::Scale& column = b[warp + i * kWarps];
    has_zeros = has_zeros || column.is_zero();
    ANYGEMM_UNROLL
    for (int e = 0; e < 4; ++e) {
      const auto entry = criteria.measure(byte_of(bounds[i], e), a[e], column);
      worst = {fminf(worst.cosine, entry.cosine), fmaxf(worst.noise, entry.noise)};
      best = {fmaxf(best.cosine, entry.cosine), fminf(best.noise, entry.noise)};
      noise += entry.noise;
    }
  }

  residue::Verdict verdict{};
  const bool all_pass = criteria.passes(worst, 0);
  const bool all_fail = !has_zeros && !criteria.passes(best, residue::kLevels - 1);
  if (row + 4 <= certificate.m && first_col + kTile <= certificate.n && (all_pass || all_fail)) {
    ANYGEMM_UNROLL
    for (int level = 0; level < residue::kLevels; ++level) {
      verdict.failures[level] = all_pass ? 0 : 4 * kColumns;
      verdict.noise[level] = all_pass ? noise : 0;
    }
    ANYGEMM_UNROLL
    for (int i = 0; i < kColumns; ++i) word_at(i) = all_pass ? 0 : residue::kLevels * 0x01010101U;
  } else {
#pragma unroll 2
    for (int i = 0; i < kColumns && first_col + warp + i * kWarps < certificate.n; ++i) {
      const std::uint32_t word = word_at(i);
      std::uint32_t levels[4] = {};
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) {
        if (row + e < certificate.m) levels[e] = criteria.judge(byte_of(word, e), a[e], b[warp + i * kWarps], verdict);
      }
      word_at(i) = pack_bytes(levels[0], levels[1], levels[2], levels[3]);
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
