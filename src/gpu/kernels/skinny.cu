// Small and skinny products. A complex one is the real product of its operands' parts, whose four sums for an entry are
// combined at the end. All sums are in double precision, and are added in a fixed order.
#include <array>
#include <type_traits>
#include <utility>

#include "gpu/kernels/cluster.cuh"
#include "gpu/kernels/skinny.hpp"
#include "gpu/kernels/warp_product.cuh"

namespace anygemm::gpu {
namespace {

constexpr int kBlockThreads = kSkinnyWarps * kLanes;

/// The rows of A or the columns of B. Strides count real numbers.
struct Lines {
  const void* data;
  Index count;
  Index stride;
  Index k_stride;
  Index batch_stride;
  double sign;  ///< Of the imaginary parts.
};

struct Job {
  Lines a;
  Lines b;
  Index k;
  Matrix c;
  Complex<double> alpha;
  Complex<double> beta;
  void* partial_sums;  ///< Null unless the blocks of a split k leave their sums there.
  unsigned splits;
  unsigned blocks_down;
  unsigned blocks_across;
  int is_complex;
};

template <class T>
using Wide = std::conditional_t<kParts<T> == 2, Complex<double>, double>;

template <class To, class From>
__device__ To converted(From x) {
  return make_scalar<To>(part_of(x, 0), part_of(x, 1));
}

struct Place {
  unsigned down;
  unsigned across;
  unsigned member;
};

__device__ Place place_of(const Job& job, unsigned tile) {
  const unsigned row = tile / job.blocks_across;
  return {row % job.blocks_down, tile % job.blocks_across, row / job.blocks_down};
}

/// How many of `most` lines from `first` on exist.
__device__ int lines_from(const Lines& x, Index first, int most) {
  return x.count - first < most ? static_cast<int>(x.count - first) : most;
}

/// `real_line(i)` counts from the line `first`. Lanes past the last of `lines` repeat that one: their sums are never
/// stored, and their loads need no test.
template <class Real, int Count, class RealLine>
__device__ Cursor<Real, Count> cursor_at(const Job& job, const Lines& x, unsigned member, Index first, int lines,
                                         const RealLine& real_line) {
  const Real* origin = static_cast<const Real*>(x.data) + member * x.batch_stride + first * x.stride;
  Cursor<Real, Count> cursor{{}, x.k_stride * Index{sizeof(Real)}};
  ANYGEMM_UNROLL
  for (int i = 0; i < Count; ++i) {
    const int line = real_line(i);
    cursor.at[i] = origin + min(line >> job.is_complex, lines - 1) * x.stride + (line & job.is_complex);
  }
  return cursor;
}

__device__ bool runs_along_k(const Job& job) { return job.a.k_stride == 1 + job.is_complex; }

/// From the sums of the products of A's and B's parts.
__device__ Complex<double> combined(const Job& job, double re_re, double re_im, double im_re, double im_im) {
  return {re_re - job.a.sign * job.b.sign * im_im, job.a.sign * im_re + job.b.sign * re_im};
}

template <class T>
__device__ T* entry_of(const Job& job, unsigned member, Index row, Index col) {
  return static_cast<T*>(job.c.data) + member * job.c.batch_stride + row * job.c.row_stride() +
         col * job.c.col_stride();
}

template <class T>
__device__ void store(const Job& job, Wide<T> sum, T* entry) {
  update(converted<T>(job.alpha), converted<T>(sum), converted<T>(job.beta), element<T>(entry, 0));
}

/// Stores a lane's entries (8 i, 4 j) from `first` on, where `sum_at(i, j)` has one. C is read a few columns at a time,
/// since the compiler cannot move a load ahead of a store.
template <class T, int Down, int Across, int Together, class SumAt>
__device__ void store_tile(const Job& job, T* first, Index row_stride, int rows, int cols, const SumAt& sum_at) {
  const T alpha = converted<T>(job.alpha);
  const T beta = converted<T>(job.beta);
  const Index down = 8 * row_stride * Index{sizeof(T)};
  const Index across = 4 * job.c.col_stride() * Index{sizeof(T)};
  // Calls `visit` for the next columns, and moves `column` past them.
  const auto each_entry = [&](T*& column, int col, const auto& visit) {
    ANYGEMM_UNROLL
    for (int j = col; j < col + Together; ++j, move_by(column, across)) {
      const int present = 4 * j < cols ? rows : 0;
      T* entry = column;
      ANYGEMM_UNROLL
      for (int i = 0; i < Down; ++i, move_by(entry, down)) visit((j - col) * Down + i, i, j, 8 * i < present, entry);
    }
  };
  const bool reads = !(beta == T{});
  T* read_from = first;
  ANYGEMM_UNROLL
  for (int col = 0; col < Across; col += Together) {
    T values[Down * Together] = {};
    if (reads) {
      each_entry(read_from, col, [&](int e, int, int, bool inside, T* entry) {
        if (inside) values[e] = element<T>(entry, 0);
      });
    }
    each_entry(first, col, [&](int e, int i, int j, bool inside, T* entry) {
      const T product = converted<T>(sum_at(i, j));
      if constexpr (kParts<T> == 1) {
        values[e] = alpha * product + beta * values[e];
      } else {
        update(alpha, product, beta, values[e]);
      }
      if (inside) element<T>(entry, 0) = values[e];
    });
  }
}

// A warp with a tile of its own orders the real lines so that a lane gets all four sums of a complex entry, and so that
// neighbouring lanes store neighbouring entries in either direction.
__device__ int real_row(int i, bool is_complex) {
  return is_complex ? i / 2 * 16 + 2 * lane_line() + i % 2 : 8 * i + lane_line();
}
__device__ int real_col(int j, bool is_complex) {
  return 8 * j + (is_complex ? lane_line() : lane_line() / 2 + lane_line() % 2 * 4);
}

/// Stores such a tile, of `rows` x `cols`. `first` is the lane's first entry.
template <class T, int Down, int Across>
__device__ void store_sums(const Job& job, const WarpSums<Down, Across>& sums, T* first, Index row_stride, int rows,
                           int cols) {
  rows -= lane_line();
  cols -= lane_step();
  if constexpr (kParts<T> == 2) {
    store_tile<T, Down / 2, Across, 1>(job, first, row_stride, rows, cols, [&](int i, int j) {
      return combined(job, sums.at[2 * i][j][0], sums.at[2 * i][j][1], sums.at[2 * i + 1][j][0],
                      sums.at[2 * i + 1][j][1]);
    });
  } else {
    store_tile<T, Down, 2 * Across, 2>(job, first, row_stride, rows, cols,
                                       [&](int i, int j) { return sums.at[i][j / 2][j % 2]; });
  }
}

/// Each warp takes a tile of its own.
template <class Real, int Down, int Across, int Steps, int Resident>
__global__ __launch_bounds__(kBlockThreads, Resident) void tall(const Job job) {
  const Place place = place_of(job, blockIdx.x);
  const Index row = (Index{place.down} * kSkinnyWarps + threadIdx.x / kLanes) * (8 * Down >> job.is_complex);
  const Index col = Index{place.across} * (8 * Across >> job.is_complex);
  if (row >= job.a.count) return;
  const int rows = lines_from(job.a, row, 8 * Down);
  const int cols = lines_from(job.b, col, 8 * Across);
  const auto a =
      cursor_at<Real, Down>(job, job.a, place.member, row, rows, [&](int i) { return real_row(i, job.is_complex); });
  const auto b =
      cursor_at<Real, Across>(job, job.b, place.member, col, cols, [&](int j) { return real_col(j, job.is_complex); });
  const auto sums = warp_product<Steps, false>(a, b, {0, 4 * Steps, job.k, runs_along_k(job) && job.k > 3 * Steps});

  const auto store_as = [&](auto type) {
    store_sums(job, sums, entry_of<decltype(type)>(job, place.member, row + lane_line(), col + lane_step()),
               job.c.row_stride(), rows, cols);
  };
  job.is_complex ? store_as(Complex<Real>{}) : store_as(Real{});
}

/// Each warp holds all of its rows in registers, and takes eight real columns at a time. It needs far fewer
/// instructions than `tall`, also since the columns of A and C are dense.
template <class T, class Real, int Down, int Across, int Steps, int Resident>
__global__ __launch_bounds__(kBlockThreads, Resident) void holding(const Job job) {
  constexpr bool kComplex = kParts<T> == 2;
  constexpr int kWidth = 8 / kParts<T>;
  const Place place = place_of(job, blockIdx.x);
  const Index row = (Index{place.down} * kSkinnyWarps + threadIdx.x / kLanes) * (kWidth * Down);
  const Index col = Index{place.across} * (kWidth * Across);
  if (row >= job.a.count) return;
  const int rows = lines_from(job.a, row, kWidth * Down);
  const int depth = static_cast<int>(job.k);
  const auto start_of = [&](const Lines& x, Index offset) {
    return static_cast<const Real*>(x.data) + place.member * x.batch_stride + lane_step() * x.k_stride + offset;
  };

  double held[Steps][Down];
  const Real* a = start_of(job.a, kParts<T> * row + real_row(0, kComplex));
  ANYGEMM_UNROLL
  for (int step = 0; step < Steps; ++step, move_by(a, 4 * job.a.k_stride * Index{sizeof(Real)})) {
    const int present = 4 * step < depth - lane_step() ? kParts<T> * rows - real_row(0, kComplex) : 0;
    ANYGEMM_UNROLL
    for (int i = 0; i < Down; ++i) {
      const int offset = real_row(i, kComplex) - real_row(0, kComplex);
      held[step][i] = offset < present ? __ldg(a + offset) : 0;
    }
  }

  const int own_col = real_col(0, kComplex) / kParts<T>;
  const Real* column = start_of(job.b, (col + own_col) * job.b.stride + real_col(0, kComplex) % kParts<T>);
  T* c = entry_of<T>(job, place.member, row + lane_line(), col + lane_step());
#pragma unroll 1
  for (int cols = lines_from(job.b, col, kWidth * Across); cols > 0; cols -= kWidth) {
    const int present = own_col < cols ? depth - lane_step() : 0;
    double factors[Steps][1];
    const Real* b = column;
    ANYGEMM_UNROLL
    for (int step = 0; step < Steps; ++step, move_by(b, 4 * job.b.k_stride * Index{sizeof(Real)})) {
      factors[step][0] = 4 * step < present ? __ldg(b) : 0;
    }
    WarpSums<Down, 1> sums;
    ANYGEMM_UNROLL
    for (int step = 0; step < Steps; ++step) {
      if (4 * step >= depth) break;
      sums.add_products(held[step], factors[step]);
    }
    store_sums(job, sums, c, 1, rows, cols);
    column += kWidth * job.b.stride;
    c += kWidth * job.c.ld;
  }
}

/// Takes a block's sums, column-major in shared memory, to C or to the workspace. A cluster's blocks divide the
/// entries.
template <class T>
__device__ void deliver(const Job& job, const double* tile, int pitch, unsigned member, Index row, Index col, int rows,
                        int cols) {
  const unsigned split = blockIdx.x % job.splits;
  const unsigned peers = job.partial_sums == nullptr ? job.splits : 1;
#pragma unroll 1
  for (int e = split % peers * kBlockThreads + threadIdx.x; e < rows * cols; e += peers * kBlockThreads) {
    const int i = e % rows;
    const int j = e / rows;
    Wide<T> sum{};
    for (unsigned peer = 0; peer < peers; ++peer) {
      const double* x = (peers == 1 ? tile : in_block_of_cluster(tile, peer)) + kParts<T> * (j * pitch + i);
      if constexpr (kParts<T> == 1) {
        sum += x[0];
      } else {
        sum = sum + combined(job, x[0], x[pitch], x[1], x[pitch + 1]);
      }
    }
    if (job.partial_sums == nullptr) {
      store(job, sum, entry_of<T>(job, member, row + i, col + j));
    } else {
      const Index column = (Index{split} * job.c.batch + member) * job.b.count + col + j;
      element<Wide<T>>(job.partial_sums, column * job.a.count + row + i) = sum;
    }
  }
}

/// The warps of `job.splits` blocks share a tile, and take stretches of k in turn.
template <class Real, int Down, int Across, int Steps, int Resident>
__global__ __launch_bounds__(kBlockThreads, Resident) void deep(const Job job) {
  constexpr int kPitch = 8 * Down + 2;  // Spreads a warp's sums over all banks.
  const Place place = place_of(job, blockIdx.x / job.splits);
  const Index row = Index{place.down} * (8 * Down >> job.is_complex);
  const Index col = Index{place.across} * (8 * Across >> job.is_complex);
  const int rows = lines_from(job.a, row, 8 * Down >> job.is_complex);
  const int cols = lines_from(job.b, col, 8 * Across >> job.is_complex);
  const int warp = threadIdx.x / kLanes;
  const auto in_order = [](int i) { return 8 * i + lane_line(); };
  const auto sums = warp_product<Steps, true>(cursor_at<Real, Down>(job, job.a, place.member, row, rows, in_order),
                                              cursor_at<Real, Across>(job, job.b, place.member, col, cols, in_order),
                                              {Index{blockIdx.x % job.splits * kSkinnyWarps + warp} * 4 * Steps,
                                               Index{job.splits} * kSkinnyWarps * 4 * Steps, job.k, runs_along_k(job)});

  __shared__ double tile[8 * Across * kPitch];
#pragma unroll 1
  for (int turn = 0; turn < kSkinnyWarps; ++turn) {
    if (turn == warp) {
      ANYGEMM_UNROLL
      for (int e = 0; e < 2 * Down * Across; ++e) {
        const int i = e / 2 % Down;
        const int j = e / 2 / Down;
        double& total = tile[(8 * j + 2 * lane_step() + e % 2) * kPitch + in_order(i)];
        total = (turn == 0 ? 0 : total) + sums.at[i][j][e % 2];
      }
    }
    __syncthreads();
  }
  const bool clustered = job.splits > 1 && job.partial_sums == nullptr;
  if (clustered) sync_cluster();
  if (job.is_complex) {
    deliver<Complex<Real>>(job, tile, kPitch, place.member, row, col, rows, cols);
  } else {
    deliver<Real>(job, tile, kPitch, place.member, row, col, rows, cols);
  }
  if (clustered) sync_cluster();  // Shared memory ends with its block.
}

/// A block takes `width` entries, a power of two, and divides their partial sums among its threads.
template <class T>
__global__ __launch_bounds__(kThreads) void add_partial_sums(const Job job, unsigned width) {
  const Index entries = job.c.rows * job.c.cols * job.c.batch;
  const Index entry = Index{blockIdx.x} * width + threadIdx.x % width;
  Sum<Wide<T>> total{};
  if (entry < entries) {
#pragma unroll 8
    for (unsigned split = threadIdx.x / width; split < job.splits; split += kThreads / width) {
      total.merge({element<Wide<T>>(job.partial_sums, split * entries + entry)});
    }
  }
  total = merge_over_block(total, threadIdx.x, width);
  if (threadIdx.x >= width || entry >= entries) return;
  const Index column = entry / job.c.rows;
  store(job, total.value, entry_of<T>(job, column / job.c.cols, entry % job.c.rows, column % job.c.cols));
}

using Kernel = void (*)(Job);

template <class Real, std::size_t Tile>
Kernel kernel_for(bool is_complex) {
  constexpr WarpTile kTile = kWarpTiles[Tile];
  if constexpr (kTile.deep) {
    return deep<Real, kTile.down, kTile.across, kTile.steps_with(sizeof(Real)), kTile.resident>;
  } else if constexpr (kTile.holds_rows) {
    return is_complex ? holding<Complex<Real>, Real, kTile.down, kTile.across, kTile.steps, kTile.resident>
                      : holding<Real, Real, kTile.down, kTile.across, kTile.steps, kTile.resident>;
  } else {
    return tall<Real, kTile.down, kTile.across, kTile.steps, kTile.resident>;
  }
}

template <class Real, std::size_t... Tiles>
Kernel kernel_for(int tile, bool is_complex, std::index_sequence<Tiles...> /*all*/) {
  return std::array{kernel_for<Real, Tiles>(is_complex)...}.at(tile);
}

Lines rows_of(const Matrix& x) {
  const int parts = is_complex(x.type) ? 2 : 1;
  return {x.data,
          x.rows,
          parts * x.row_stride(),
          parts * x.col_stride(),
          parts * x.batch_stride,
          x.conjugated ? -1.0 : 1.0};
}

template <class T>
void launch_add_partial_sums(Stream stream, const Job& job) {
  const unsigned width = job.splits > 128 ? 4 : job.splits > 32 ? 16 : 64;
  add_partial_sums<T><<<blocks_for(job.c.rows * job.c.cols * job.c.batch, width), kThreads, 0, stream>>>(job, width);
  check_launch("the kernel that adds partial sums");
}

template <class Real>
void launch(Stream stream, Job job, const SkinnyTiling& tiling) {
  const Kernel kernel = kernel_for<Real>(tiling.tile, job.is_complex, std::make_index_sequence<kWarpTiles.size()>{});
  const unsigned tiles = job.blocks_down * job.blocks_across * job.c.batch;
  if (tiling.clustered) {
    if (launch_in_clusters(kernel, tiles, job.splits, kBlockThreads, stream, job)) return;
    job.splits = 1;
  }
  kernel<<<tiles * job.splits, kBlockThreads, 0, stream>>>(job);
  check_launch("the skinny kernel");
  if (job.splits == 1) return;
  job.is_complex ? launch_add_partial_sums<Complex<Real>>(stream, job) : launch_add_partial_sums<Real>(stream, job);
}

}  // namespace

void launch_skinny_gemm(Stream stream, const Product& product, const SkinnyTiling& tiling, void* partial_sums) {
  if (!tiling.takes(product.a.cols, product.a.row_major))
    fail("the skinny kernel", "its tile does not take the product");
  const Type type = product.c.type;
  const Extent grid = tiling.grid(type, product.size());
  Job job{.a = rows_of(product.a),
          .b = rows_of(product.b.t()),
          .k = product.a.cols,
          .c = tiling.transposed ? product.c.t() : product.c,
          .alpha = scalar_as<Complex<double>>(product.alpha),
          .beta = scalar_as<Complex<double>>(product.beta),
          .partial_sums = tiling.partial_bytes(type, product.size()) > 0 ? partial_sums : nullptr,
          .splits = static_cast<unsigned>(grid.k),
          .blocks_down = static_cast<unsigned>(grid.m),
          .blocks_across = static_cast<unsigned>(grid.n),
          .is_complex = is_complex(type) ? 1 : 0};
  if (tiling.transposed) std::swap(job.a, job.b);
  is_single(type) ? launch<float>(stream, job, tiling) : launch<double>(stream, job, tiling);
}

}  // namespace anygemm::gpu
