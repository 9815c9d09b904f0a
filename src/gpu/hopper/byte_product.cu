// The byte product on Hopper's tensor cores, folded back to bytes before it leaves the registers.
//
// The kernel is persistent. A cluster of two blocks takes 256 x 256 entries of one plane at a time: each block has 128
// of the columns, and loads half of the 256 rows for both, which cuts the traffic from L2 by a third. In a block, one
// thread keeps four stages of 128 bytes of k in flight, and two warpgroups multiply 64 columns each. A tile at the edge
// may have only 128 rows or columns; the columns alternate between the blocks, so that both then have half the work.
#include "gpu/hopper/byte_product.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "gpu/hopper/instructions.cuh"
#include "gpu/kernels/common.cuh"

namespace anygemm::gpu::hopper {
namespace {

constexpr int kSide = 256;
constexpr int kBox = 128;  // Lines, and bytes of k, in one copy.
constexpr int kBoxBytes = kBox * kBox;
constexpr int kStages = 4;
constexpr int kStageBytes = 3 * kBoxBytes;
constexpr int kSharedBytes = kStages * kStageBytes + 2048;  // With the barriers, and room to align for the swizzle.
constexpr int kGroupThreads = 128;
constexpr int kGroupCols = 64;
constexpr int kRowGroup = 64;  // Rows that the copy shuffles among themselves.
constexpr int kMostLeadSteps = 8;
constexpr int kStepsThatL2Holds = 40;
static_assert(kBox == residue::kTile);

struct Tile {
  int plane;
  int row;
  int col;
  bool full_height;
  bool full_width;
};

struct Grid {
  int planes;
  int rows;  ///< Of a plane, in whole boxes.
  int cols;
  int steps;
  unsigned* tiles_ending;  ///< Counts the tiles that have come near their end; null where clusters may drift.

  [[nodiscard]] __host__ __device__ int down() const { return (rows + kSide - 1) / kSide; }
  [[nodiscard]] __host__ __device__ int across() const { return (cols + kSide - 1) / kSide; }
  [[nodiscard]] __host__ __device__ int tiles() const { return planes * down() * across(); }

  /// Tiles go down bands of eight, so that those in flight form a square and share their operands in L2.
  [[nodiscard]] __device__ Tile tile(int index) const {
    constexpr int kBand = 8;
    const int in_plane = index % (down() * across());
    const int top = in_plane / (kBand * across()) * kBand;
    const int in_band = in_plane - top * across();
    const int height = min(kBand, down() - top);
    const int row = (top + in_band % height) * kSide;
    const int col = in_band / height * kSide;
    return {index / (down() * across()), row, col, row + kSide <= rows, col + kSide <= cols};
  }
};

/// A position in the ring of stages. A stage holds the block's columns of B, then the tile's rows of A.
struct Stage {
  Shared ring;
  std::uint32_t count;

  [[nodiscard]] __device__ Shared b(int group) const {
    return ring + count % kStages * kStageBytes + group * kGroupCols * kBox;
  }
  [[nodiscard]] __device__ Shared a() const { return b(2); }
  [[nodiscard]] __device__ Barrier full() const { return {ring + kStages * kStageBytes + count % kStages * 16}; }
  [[nodiscard]] __device__ Barrier empty() const { return {full().address + 8}; }
  [[nodiscard]] __device__ std::uint32_t parity() const { return count / kStages % 2; }
};

__device__ int rank_in_cluster() { return static_cast<int>(blockIdx.x % 2); }

/// Clusters share operands through L2 only while they are at about the same k. Left alone they drift apart and read
/// three times the bytes from memory, on a card that is short of power. So none starts a tile before all are near the
/// end of their last. It gives up in time, as on a shared card the others may not be running.
__device__ bool await_wave(const Grid& grid, unsigned tiles_before) {
  const long long deadline = clock64() + 4096LL * grid.steps;
  while (*static_cast<volatile unsigned*>(grid.tiles_ending) < tiles_before) {
    if (clock64() > deadline) return false;
    __nanosleep(200);
  }
  return true;
}

__device__ void load_tiles(const CUtensorMap& a, const CUtensorMap& b, const Grid& grid, Stage stage) {
  const int rank = rank_in_cluster();
  const bool signals = rank == 0 && grid.tiles_ending != nullptr;
  bool waits = signals;
  for (auto index = static_cast<int>(blockIdx.x / 2); index < grid.tiles(); index += static_cast<int>(gridDim.x / 2)) {
    const Tile tile = grid.tile(index);
    const int row = tile.plane * grid.rows + tile.row + rank * kBox;
    const int col = tile.plane * grid.cols + tile.col + rank * kGroupCols;
    const int bytes = kStageBytes - (tile.full_height ? 0 : kBoxBytes) - (tile.full_width ? 0 : kBoxBytes / 2);
    if (waits) waits = await_wave(grid, index - blockIdx.x / 2);
#pragma unroll 1
    for (int k = 0; k < grid.steps * kBox; k += kBox, ++stage.count) {
      if (signals && k == (grid.steps - kMostLeadSteps) * kBox) atomicAdd(grid.tiles_ending, 1);
      stage.empty().wait(stage.parity() ^ 1);
      stage.full().expect(bytes);
      if (rank == 0 || tile.full_height)
        load_box_for_both(stage.a() + rank * kBoxBytes, a, k, row / kRowGroup, stage.full());
      load_box(stage.b(0), b, k, col, stage.full());
      if (tile.full_width) load_box(stage.b(1), b, k, col + kBox, stage.full());
    }
  }
}

/// Thanks to the shuffled rows, a thread holds 16 adjacent rows of each group of 64, in two columns 8 apart.
template <int Rows, class Fold>
__device__ void store_tile(const Sums& sums, const Fold& fold, std::uint8_t* first, Index column_bytes) {
  ANYGEMM_UNROLL
  for (int group = 0; group < Rows / kRowGroup; ++group) {
    ANYGEMM_UNROLL
    for (int h = 0; h < 2; ++h) {
      const auto word = [&](int w) {
        const int at = 32 * group + 8 * w + 2 * h;
        return pack_bytes(fold(sums[at]), fold(sums[at + 1]), fold(sums[at + 4]), fold(sums[at + 5]));
      };
      __stcs(reinterpret_cast<uint4*>(first + column_bytes * 8 * h + Index{group} * kRowGroup),
             make_uint4(word(0), word(1), word(2), word(3)));
    }
  }
}

/// Both blocks write into a stage, so each hears from all four warpgroups before it refills one.
__device__ void free_stage(Stage stage) {
  if (threadIdx.x % kGroupThreads < 2) stage.empty().arrive_at(threadIdx.x % kGroupThreads);
}

template <int Rows>
__device__ void multiply_tile(const Grid& grid, const Tile& tile, int group, const residue::Folding& folding,
                              std::uint8_t* product, Stage stage) {
  Sums sums;
  for (int step = 0; step < grid.steps; ++step, ++stage.count) {
    stage.full().wait(stage.parity());
    begin_products();
    ANYGEMM_UNROLL
    for (int offset = 0; offset < kBox / 16; offset += 2) {
      multiply<Rows>(sums, describe_rows(stage.b(group)) + offset, describe_rows(stage.a()) + offset,
                     step > 0 || offset > 0);
    }
    commit_products();
    wait_for_products<1>();
    if (step > 0) free_stage({stage.ring, stage.count - 1});
  }
  wait_for_products<0>();
  pin(sums);
  free_stage({stage.ring, stage.count - 1});

  const auto thread = static_cast<int>(threadIdx.x % kGroupThreads);
  const int col = tile.col + group * kBox + rank_in_cluster() * kGroupCols + thread / kLanes * 16 + thread % kLanes / 4;
  std::uint8_t* first = product + (Index{tile.plane} * grid.cols + col) * grid.rows + tile.row + Index{thread % 4} * 16;
  if (folding.parts == 0) {
    store_tile<Rows>(sums, [](std::uint32_t sum) { return residue::encode_bound(sum); }, first, grid.rows);
  } else {
    const residue::Modulus modulus = folding.moduli[tile.plane / folding.parts];
    store_tile<Rows>(sums, [=](std::uint32_t sum) { return modulus.reduce(sum); }, first, grid.rows);
  }
}

__device__ void multiply_tiles(const Grid& grid, const residue::Folding& folding, std::uint8_t* product, Stage stage) {
  // The shuffle tells the compiler that a warp agrees on its group, so the descriptors stay in uniform registers.
  const int group = __shfl_sync(~0U, static_cast<int>(threadIdx.x / kGroupThreads) - 1, 0);
  for (auto index = static_cast<int>(blockIdx.x / 2); index < grid.tiles(); index += static_cast<int>(gridDim.x / 2)) {
    const Tile tile = grid.tile(index);
    if (group == 1 && !tile.full_width) {
      for (Stage idle = stage; idle.count != stage.count + grid.steps; ++idle.count) {
        idle.full().wait(idle.parity());
        sync_group();  // Or a slow warp could miss a whole phase of the barrier.
        free_stage(idle);
      }
    } else if (tile.full_height) {
      multiply_tile<kSide>(grid, tile, group, folding, product, stage);
    } else {
      multiply_tile<kBox>(grid, tile, group, folding, product, stage);
    }
    stage.count += grid.steps;
  }
}

__global__ __cluster_dims__(2)
    __launch_bounds__(3 * kGroupThreads, 1) void byte_product(const __grid_constant__ CUtensorMap a,
                                                              const __grid_constant__ CUtensorMap b, Grid grid,
                                                              const __grid_constant__ residue::Folding folding,
                                                              std::uint8_t* product) {
  extern __shared__ char shared[];
  const auto ring = static_cast<Shared>((__cvta_generic_to_shared(shared) + 1023) / 1024 * 1024);
  if (threadIdx.x < kStages) {
    Stage{ring, threadIdx.x}.full().init(1);
    Stage{ring, threadIdx.x}.empty().init(4);
  }
  sync_cluster();
  if (threadIdx.x < kGroupThreads) {
    shrink_registers<40>();
    if (threadIdx.x == 0) load_tiles(a, b, grid, {ring, 0});
  } else {
    grow_registers<232>();
    multiply_tiles(grid, folding, product, {ring, 0});
  }
  sync_cluster();  // Neither block may leave while the other can still signal it.
}

/// `strides` are in lines, for the dimensions after k.
template <std::size_t Rank>
CUtensorMap map_of(const residue::Planes& planes, std::array<cuuint32_t, Rank> box,
                   std::array<cuuint64_t, Rank - 1> strides) {
  std::array<cuuint64_t, Rank> sizes{};
  std::array<cuuint32_t, Rank> every_element{};
  std::copy(box.begin(), box.end(), sizes.begin());
  sizes.front() = planes.length;
  sizes.back() = planes.count * planes.lines / strides.back();
  every_element.fill(1);
  for (cuuint64_t& stride : strides) stride *= planes.length;
  CUtensorMap map;
  check(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, Rank, planes.data, sizes.data(), strides.data(),
                               box.data(), every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                               CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "cuTensorMapEncodeTiled");
  return map;
}

}  // namespace

void launch_byte_product(Stream stream, const residue::ByteProduct& product, int processors) {
  Grid grid{product.product.count, static_cast<int>(product.a.lines), static_cast<int>(product.b.lines),
            static_cast<int>(product.a.length / kBox), nullptr};
  if (grid.steps > kStepsThatL2Holds) {
    grid.tiles_ending = reinterpret_cast<unsigned*>(product.sums);
    check(cudaMemsetAsync(grid.tiles_ending, 0, sizeof(unsigned), stream), "cudaMemsetAsync");
  }
  // The copy puts row 16 q + 2 j + e of each group at place 8 j + 2 q + e, which undoes the tensor cores' spreading of
  // rows over lanes at no cost.
  const CUtensorMap a = map_of<5>(product.a, {kBox, 2, 4, 8, kBox / kRowGroup}, {1, 16, 2, kRowGroup});
  const CUtensorMap b = map_of<2>(product.b, {kBox, kGroupCols}, {1});
  check(cudaFuncSetAttribute(byte_product, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes),
        "cudaFuncSetAttribute");
  byte_product<<<2 * std::min(processors / 2, grid.tiles()), 3 * kGroupThreads, kSharedBytes, stream>>>(
      a, b, grid, product.folding, product.product.data);
  check_launch("the byte product kernel");
}

}  // namespace anygemm::gpu::hopper
