// A warp's product of a few rows and columns, from global memory straight into the registers of the FP64 tensor cores.
// Its loads cover whole sectors whichever way an operand runs, so one loop serves every layout, with no shared memory.
#pragma once

#include <type_traits>

#include "gpu/kernels/common.cuh"

namespace anygemm::gpu {

/// Of each 8 x 4 factor a lane holds the entry (`lane_line`, `lane_step`); of each 8 x 8 sum, the row `lane_line` in
/// the columns 2 `lane_step` and the next.
__device__ inline int lane_line() { return threadIdx.x % kLanes / 4; }
__device__ inline int lane_step() { return threadIdx.x % 4; }

__device__ inline double from_lane(double x, int lane) {
#ifdef __HIPCC__
  return __shfl(x, lane, kLanes);
#else
  return __shfl_sync(~0U, x, lane);
#endif
}

template <int Down, int Across>
struct WarpSums {
  double at[Down][Across][2] = {};

  __device__ void add_products(const double (&a)[Down], const double (&b)[Across]) {
#if __CUDA_ARCH__ >= 800
    constexpr int kPaired = __CUDA_ARCH__ >= 900 ? Down / 2 * 2 : 0;  // Hopper has its full rate only on 16 rows.
    ANYGEMM_UNROLL
    for (int j = 0; j < Across; ++j) {
      ANYGEMM_UNROLL
      for (int i = 0; i < kPaired; i += 2) {
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+d"(at[i][j][0]), "+d"(at[i][j][1]), "+d"(at[i + 1][j][0]), "+d"(at[i + 1][j][1])
            : "d"(a[i]), "d"(a[i + 1]), "d"(b[j]));
      }
      ANYGEMM_UNROLL
      for (int i = kPaired; i < Down; ++i) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(at[i][j][0]), "+d"(at[i][j][1])
            : "d"(a[i]), "d"(b[j]));
      }
    }
#else
#pragma unroll 1
    for (int step = 0; step < 4; ++step) {
      double column[Down];
      ANYGEMM_UNROLL
      for (int i = 0; i < Down; ++i) column[i] = from_lane(a[i], 4 * lane_line() + step);
      ANYGEMM_UNROLL
      for (int j = 0; j < 2 * Across; ++j) {
        const double factor = from_lane(b[j / 2], 4 * (2 * lane_step() + j % 2) + step);
        ANYGEMM_UNROLL
        for (int i = 0; i < Down; ++i) at[i][j / 2][j % 2] += column[i] * factor;
      }
    }
#endif
  }
};

/// Addresses move only by additions. Given multiples of a stride, the compiler would work each out anew for every load.
template <class T>
__device__ void move_by(T*& address, Index bytes) {
  address = reinterpret_cast<T*>(reinterpret_cast<std::conditional_t<std::is_const_v<T>, const char, char>*>(address) +
                                 bytes);
}

/// A lane's place in each of its lines of one operand.
template <class Real, int Count>
struct Cursor {
  const Real* at[Count];
  Index bytes;  ///< From one position along k to the next.

  __device__ void advance(Index positions) {
    ANYGEMM_UNROLL
    for (const Real*& line : at) move_by(line, positions * bytes);
  }

  /// Past the end of k both operands give zeros, so no NaN arises there.
  __device__ void load(Real (&values)[Count], bool inside, Index then_advance) {
    ANYGEMM_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = inside ? __ldg(at[i]) : 0;
    advance(then_advance);
  }
};

/// The stretches of k that one warp sums.
struct Stretches {
  Index first;
  Index pitch;
  Index end;
  bool adjacent;  ///< Each lane takes adjacent positions, so that its first load asks for whole cache lines.
};

/// Each stretch has 4 `Steps` positions. If `EagerB`, B's loads are in flight with A's; otherwise B should be cached.
template <int Steps, bool EagerB, class Real, int Down, int Across>
__device__ WarpSums<Down, Across> warp_product(Cursor<Real, Down> a, Cursor<Real, Across> b, const Stretches& k) {
  // A lane's adjacent positions fill a sector of memory. More would spread each load over more cache lines.
  constexpr int kInSector = 32 / sizeof(Real);
  constexpr int kRun = Steps % kInSector == 0 ? kInSector : Steps;
  const int gap = k.adjacent ? 1 : 4;
  const int own = lane_step() * (k.adjacent ? kRun : 1);
  const auto offset = [gap](int step) { return step / kRun * 4 * kRun + step % kRun * gap; };
  const auto to_next = [&](int step) { return (step + 1 < Steps ? offset(step + 1) : k.pitch) - offset(step); };
  a.advance(k.first + own);
  b.advance(k.first + own);
  WarpSums<Down, Across> sums;
#pragma unroll 1
  for (Index first = k.first; first < k.end; first += k.pitch) {
    const int length = k.end - first < 4 * Steps ? static_cast<int>(k.end - first) : 4 * Steps;
    Real from_a[Steps][Down];
    Real from_b[Steps][Across];
    ANYGEMM_UNROLL
    for (int step = 0; step < Steps; ++step) {
      a.load(from_a[step], own + offset(step) < length, to_next(step));
      if (EagerB) b.load(from_b[step], own + offset(step) < length, to_next(step));
    }
    ANYGEMM_UNROLL
    for (int step = 0; step < Steps; ++step) {
      if (offset(step) >= length) break;
      if (!EagerB) b.load(from_b[step], own + offset(step) < length, to_next(step));
      double wide_a[Down];
      double wide_b[Across];
      ANYGEMM_UNROLL
      for (int i = 0; i < Down; ++i) wide_a[i] = from_a[step][i];
      ANYGEMM_UNROLL
      for (int j = 0; j < Across; ++j) wide_b[j] = from_b[step][j];
      sums.add_products(wide_a, wide_b);
    }
  }
  return sums;
}

}  // namespace anygemm::gpu
