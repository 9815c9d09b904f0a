// The vendor's constants are fitted to 10,000 random products on an H200. Ours are fitted to 12,000 on an H100, timed
// in each likely tiling and in cuBLAS 13.1, so as to gain most with the fewest choices that lose.
#include "plan/skinny.hpp"

#include <algorithm>
#include <cmath>

#include "plan/blocking.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

constexpr double kMicrosecond = 1e-6;
/// HIP counts a grid's threads in 32 bits.
constexpr Index kMostBlocks = (Index{1} << 25) - 1;
/// Elsewhere the kernel may have no tensor cores, and neither it nor the vendor's library was measured.
constexpr double kUnmeasuredSlowdown = 2.5;
/// Up to this, a side is short for the vendor's tiles.
constexpr Index kShortSide = 96;

double real(Index x) { return static_cast<double>(x); }

double memory_seconds(const Problem& problem, const Extent& size, const Rates& rates) {
  const double entries = real(size.m + size.n) * real(size.k) + real(size.m) * real(size.n) * (problem.reads_c ? 2 : 1);
  return entries * real(size.batch * size_of(problem.input)) / rates.memory;
}

/// With a conjugated vector, or a conjugated matrix on its right, the vendor's routine for vectors does not divide k.
bool vendor_walks_all_of_k(const Problem& problem, const Extent& size) {
  const auto conjugates = [](const Feed& feed) { return feed.conjugated && !feed.packed; };
  return std::min(size.m, size.n) == 1 && (conjugates(problem.b) || (size.m == 1 && conjugates(problem.a)));
}

/// Otherwise that routine sums in a tree. Where terms share a sign, our chains of additions stay as close, within one
/// rounding, only if they are short or have twice the precision.
bool errs_more_than_vendor(const Problem& problem, const Extent& size, const SkinnyTiling& tiling) {
  const Index chains = tiling.warp_tile().deep ? Index{kSkinnyWarps} * tiling.splits : 1;
  return !is_single(problem.input) && std::min(size.m, size.n) == 1 && !vendor_walks_all_of_k(problem, size) &&
         size.k > 4 * chains * chains;
}

/// On the low side, since its times scatter widely and a call should leave it only for a sure gain. It pads every side
/// to its tiles, except where it has a routine for vectors.
double least_vendor_seconds(const Problem& problem, const Extent& size, const Rates& rates) {
  const Type type = problem.input;
  const auto [narrow, wide] = std::minmax(size.m, size.n);
  const double memory = memory_seconds(problem, size, rates);
  const double walk = std::sqrt(real(std::min<Index>(size.k, 4096))) * kMicrosecond;
  double seconds = 0;
  if (vendor_walks_all_of_k(problem, size)) {
    seconds = memory + 0.05 * kMicrosecond * real(size.k);
  } else if (narrow == 1 || size.k == 1) {
    seconds = 0.8 * memory + 0.04 * walk;
  } else {
    const double padded = real(round_up(wide, 32)) * real(round_up(narrow, type == Type::c128 ? 16 : 32)) *
                          real(round_up(size.k, type == Type::c64 ? 16 : 32)) * real(size.batch);
    const double rate = type == Type::f32 ? 0.85 * rates.fp32 : type == Type::c64 ? rates.fp32 : 1.05 * rates.fp64;
    const bool streams_well = std::min(wide, size.k) > kShortSide;
    seconds = std::hypot(padded * (is_complex(type) ? 8 : 2) / rate, memory * (streams_well ? 0.3 : 1)) + 0.14 * walk;
  }
  return std::max(2.5 * kMicrosecond + seconds, 6.5 * kMicrosecond);  // The host takes that long to make its call.
}

struct Choice {
  SkinnyTiling tiling;
  double seconds = HUGE_VAL;
};

class Tiler {
 public:
  Tiler(const Problem& problem, const Extent& size, const Rates& rates)
      : type_(problem.input),
        size_(size),
        rates_(rates),
        parts_(is_complex(type_) ? 2 : 1),
        rows_(std::max(size.m, size.n) * parts_),
        cols_(std::min(size.m, size.n) * parts_),
        runs_along_k_(size.n > size.m ? !problem.b.row_major : problem.a.row_major),
        reads_c_(problem.reads_c),
        memory_(memory_seconds(problem, size, rates)) {}

  /// With at most `room` bytes of partial sums.
  [[nodiscard]] Choice best(Index room) const {
    Choice best;
    for (int index = 0; index < std::ssize(kWarpTiles); ++index) {
      const SkinnyTiling whole{index, size_.n > size_.m};
      const WarpTile& tile = whole.warp_tile();
      if (!suits(whole)) continue;
      const Extent grid = whole.grid(type_, size_);
      if (real(grid.m) * real(grid.n) * real(grid.batch) > kMostBlocks) continue;
      const auto weigh = [&](Index splits, bool clustered) {
        const SkinnyTiling tiling{index, whole.transposed, static_cast<int>(splits), clustered};
        if (const double time = seconds(tiling, grid); time < best.seconds) best = {tiling, time};
      };
      weigh(1, false);
      if (!tile.deep) continue;
      // As many as are resident at once, and have a stretch of k for each warp.
      const Index most = std::min(Index{rates_.processors} * tile.resident / (grid.m * grid.n * grid.batch),
                                  ceil_div(size_.k, 4 * kSkinnyWarps * steps_of(tile)));
      if (most <= 1) continue;
      if (rates_.is_hopper) weigh(std::min<Index>(most, kMostClusterBlocks), true);
      const Index fitting = room / SkinnyTiling::bytes_a_split(type_, size_);
      if (fitting > 1) weigh(std::min(most, fitting), false);
    }
    return best;
  }

 private:
  /// In microseconds.
  struct Bounds {
    double busy;     ///< By a multiprocessor's instructions.
    double latency;  ///< By its warps' waits for their loads.
  };

  [[nodiscard]] bool suits(const SkinnyTiling& tiling) const {
    const WarpTile& tile = tiling.warp_tile();
    if (tile.holds_rows) return tiling.takes(size_.k, runs_along_k_) && size_.k > 8 && cols_ > 16;
    return 4 * tile.across < cols_ + 8 && (!tile.deep || 4 * tile.down < rows_ + 8);
  }

  /// Whether C's columns, if dense, end inside a sector of memory.
  [[nodiscard]] bool splits_sectors() const { return size_.m * size_of(type_) % 32 != 0; }

  /// Stores are dearer across C's columns, above all long ones, into parts of sectors, and where they wait for loads.
  [[nodiscard]] double store_penalty() const {
    const double across = size_.n <= size_.m ? 0 : cols_ <= 16 ? 0.31 : 1.34;
    return (1 + across + (splits_sectors() ? 0.52 : 0) + (reads_c_ ? 2.1 : 0)) / real(parts_);
  }

  [[nodiscard]] Index steps_of(const WarpTile& tile) const { return tile.steps_with(size_of(type_) / parts_); }

  /// What a block takes for one step on one square in each warp.
  [[nodiscard]] double square_microseconds() const { return 2800.0 * rates_.processors / rates_.fp64 / kMicrosecond; }

  /// These patterns of access were measured to fall short of the memory's rate.
  [[nodiscard]] double streaming_seconds(const SkinnyTiling& tiling, const Extent& grid) const {
    const WarpTile& tile = tiling.warp_tile();
    double share = 1;
    if (tile.steps == 1 && runs_along_k_ && size_.k > 8) share += 0.3;
    if (!tile.deep && !tile.holds_rows && size_.k > 32) share += 0.16;
    if (tiling.splits > 1 && grid.m > 1) share += 0.12;
    const double c_seconds = real(size_.m) * real(size_.n) * real(size_.batch * size_of(type_)) / rates_.memory;
    return share * memory_ + (splits_sectors() ? 0.12 * c_seconds : 0);
  }

  /// Each block reads its tile's lines from the shared cache. The warps of tall tiles find B in their own.
  [[nodiscard]] double cache_seconds(const WarpTile& tile, const Extent& grid) const {
    const double lines = real(rows_) * real(grid.n) + (tile.deep ? real(cols_) * real(grid.m) : 0);
    return 0.645 * lines * real(size_.k) * real(size_.batch * size_of(type_) / parts_) / rates_.memory;
  }

  /// For a multiprocessor with this many `blocks`.
  [[nodiscard]] Bounds streaming_bounds(const SkinnyTiling& tiling, const Extent& grid, double blocks) const {
    const WarpTile& tile = tiling.warp_tile();
    const double steps = real(ceil_div(size_.k, tile.deep ? 4 * kSkinnyWarps * tiling.splits : 4));
    const double squares = tile.down * tile.across;
    const double down = real(rows_) / real(8 * grid.m * (tile.deep ? 1 : kSkinnyWarps));
    const double across = real(cols_) / real(8 * grid.n);
    const double each_step = 0.0054 * (down + across) + square_microseconds() * squares;
    const double busy = blocks * (0.12 + 0.032 * store_penalty() * down * across + steps * each_step);

    const double in_flight = real(steps_of(tile));
    const double round = 0.147 + in_flight * (0.019 * tile.down + (tile.deep ? 0.019 : 0.071) * tile.across);
    const double latency = std::max(blocks / tile.resident, 1.0) *
                           (std::ceil(steps / in_flight) * round + (tile.deep ? 0.24 * squares : 0));
    return {busy, latency};
  }

  [[nodiscard]] Bounds holding_bounds(const WarpTile& tile, const Extent& grid, double blocks) const {
    const double across = real(ceil_div(cols_, 8)) / real(grid.n);
    const double each_step = 6 * square_microseconds();
    return {blocks * across * (0.103 * store_penalty() + each_step * real(ceil_div(size_.k, 4))),
            std::max(blocks / tile.resident, 1.0) * (1.34 + across * (reads_c_ ? 0.58 : 0.42))};
  }

  [[nodiscard]] double seconds(const SkinnyTiling& tiling, const Extent& grid) const {
    const WarpTile& tile = tiling.warp_tile();
    const double blocks = real(ceil_div(grid.m * grid.n * grid.batch * tiling.splits, rates_.processors));
    const auto [busy, latency] =
        tile.holds_rows ? holding_bounds(tile, grid, blocks) : streaming_bounds(tiling, grid, blocks);
    const double memory = streaming_seconds(tiling, grid) / kMicrosecond;
    const double cache = cache_seconds(tile, grid) / kMicrosecond;
    const auto fourth = [](double x) { return x * x * x * x; };
    const double work = std::sqrt(std::sqrt(fourth(busy) + fourth(latency) + fourth(cache) + fourth(memory)));
    const double adding = tiling.splits == 1 ? 0 : tiling.clustered ? 1 : 2.6;  // A second launch, and its workspace.
    return (2.2 + adding + work) * (rates_.is_hopper ? 1 : kUnmeasuredSlowdown) * kMicrosecond;
  }

  Type type_;
  const Extent& size_;
  const Rates& rates_;
  Index parts_;
  Index rows_;  ///< Real lines, as the tiles count them.
  Index cols_;
  bool runs_along_k_;  ///< The operand of the rows does.
  bool reads_c_;
  double memory_;
};

}  // namespace

bool is_small_or_skinny(const Extent& size) {
  return std::min(size.m, size.n) <= kShortSide || real(size.m) * real(size.n) * real(size.k) < 1e8;
}

std::optional<Plan> skinny_plan(const Problem& problem, const Rates& rates, const Policy& policy) {
  if (rates.is_cpu || problem.size.k == 0 || !is_blas_type(problem.input)) return {};
  const bool requested = policy.route == Route::skinny;
  const bool weighed = policy.route == Route::automatic && is_small_or_skinny(problem.size);
  if (!requested && !weighed) return {};

  Problem unpacked = problem;
  unpacked.a.packed = unpacked.b.packed = false;
  const std::optional<Blocking> blocking = best_blocking(unpacked, rates, policy, std::nullopt);
  if (!blocking) return {};
  // Copies that overlap the product would hide any gain.
  if (!requested && problem.stages() && !stages_on_own_queue(problem, blocking->schedule, rates)) return {};
  const Extent& block = blocking->schedule.block;
  const Choice own = Tiler(problem, block, rates).best(policy.budget - blocking->workspace.bytes);
  const double vendor = least_vendor_seconds(problem, block, rates);
  if (own.seconds >= (requested ? HUGE_VAL : vendor)) return {};
  if (!requested && errs_more_than_vendor(problem, block, own.tiling)) return {};

  const auto in_all = [&](double each) {
    const double products = each * real(blocking->schedule.steps());
    return problem.stages() ? pipeline_seconds(problem, blocking->schedule, rates, products) : products;
  };
  Plan plan{.problem = problem,
            .route = Route::skinny,
            .reason = requested ? Reason::skinny_requested : Reason::skinny_faster,
            .schedule = blocking->schedule,
            .workspace = blocking->workspace,
            .vendor_seconds = in_all(vendor),
            .skinny_seconds = in_all(own.seconds),
            .tiling = own.tiling};
  plan.workspace.bytes += own.tiling.partial_bytes(problem.input, block);
  return plan;
}

bool gains_much_from_skinny(const Plan& plan) {
  return plan.route == Route::skinny && plan.skinny_seconds + 4 * kMicrosecond < plan.vendor_seconds;
}

}  // namespace anygemm::plan
