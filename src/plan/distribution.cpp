#include "plan/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "core/types.hpp"
#include "plan/arena.hpp"
#include "plan/meeting.hpp"

namespace anygemm::plan {
namespace {

constexpr Triple<Dimension> kDimensions = {kM, kN, kK};

/// All ranks must reach the same plan, so it rests on a kind of machine and not on their own rates.
struct Machine {
  double operations_a_byte;  ///< What a rank computes while the network carries a byte.
  double copy_cost;          ///< Of packing and unpacking a byte of a tile, against its travel.
  double knee;               ///< A product with a side of this length runs at half its rate.
  Index full_rate_side;      ///< Tiles are halved down to this, to overlap their travel,
  Index modest_bytes;        ///< until the buffers are this small.
};
// Each cut makes a CPU's BLAS pack an operand again, and mostly costs a copy too.
constexpr Machine kCpus{10, 1, 10, 2048, Index{512} << 20};
constexpr Machine kGpus{3000, 0.1, 600, 4096, Index{4} << 20};
/// Dealing one dimension anew moves all three operands, and each rank meets all the others.
constexpr double kLeastGainOfDealingAnew = 1.25;

Dimension missing_from(const Spread& x) {
  return static_cast<Dimension>(kM + kN + kK - x.dimensions[0] - x.dimensions[1]);
}

/// The most of a holder's indices that lie in one tile of all bricks.
Index most_held(const Axis& held, const Axis& brick, Index tile) {
  const bool tile_is_range = brick.is_whole() || brick.length <= brick.first_block + (brick.parts - 1) * brick.block;
  Index each = tile;
  if (tile_is_range && !held.is_whole()) {
    each = std::min(
        tile, ceil_div(tile, held.block * held.parts) * held.block + std::max<Index>(held.first_block - held.block, 0));
  }
  return std::min(most_of(held), each * kinds_of(brick));
}

/// One choice of bricks, and the search for its tiles.
class Scheme {
 public:
  /// `lead` is an input, and `ring` a side of it that `bricks` leave whole.
  Scheme(const Teamwork& work, const char* name, const Triple<Axis>& bricks, const Spread* lead = nullptr, int ring = 0)
      : work_(work), machine_(work.on_gpus ? kGpus : kCpus), name_(name), spans_(bricks), bricks_(bricks) {
    if (lead != nullptr) {
      ring_ = lead->dimensions[ring];
      bricks_[*ring_] = lead->axes[ring];
    }
    for (const Spread& x : work.operands) {
      const bool is_result = &x == &work.operands.back();
      const auto fits = [&](int side) {
        return x.dimensions[side] != ring_ && agree(x.axes[side], bricks[x.dimensions[side]]);
      };
      const bool moves = !fits(0) || !fits(1) || (is_result && !bricks[kK].is_whole());
      traffic_.push_back(moves ? std::optional(traffic_of(x, is_result)) : std::nullopt);
      if (&x == lead && fits(1 - ring)) traffic_.back()->copied = 0;
    }
  }

  struct Priced {
    Distribution distribution;
    double cost;
  };

  [[nodiscard]] std::optional<Priced> best() const {
    Priced now = price({most_of(bricks_[kM]), most_of(bricks_[kN]), most_of(bricks_[kK])});
    while (now.distribution.buffer_bytes() > work_.budget) {
      std::optional<Priced> next = cheapest_cut(now);
      if (!next) return std::nullopt;
      now = std::move(*next);
    }
    // The model knows nothing of overlap, so these cuts keep the price.
    while (now.distribution.buffer_bytes() > machine_.modest_bytes) {
      std::optional<Distribution> next = free_cut(now.distribution);
      if (!next) break;
      now.distribution = std::move(*next);
    }
    return now;
  }

 private:
  /// The bytes of one pass over an operand.
  struct Traffic {
    std::vector<Index> foreign;  ///< For each rank, those that travel.
    Index copied = 0;            ///< The most that a rank copies into tiles, or out of them.
  };

  [[nodiscard]] Index side_of(Dimension d, int rank) const { return spans_[d].count(spans_[d].part_of(rank)); }

  [[nodiscard]] Traffic traffic_of(const Spread& x, bool is_result) const {
    const auto [down, across] = x.dimensions;
    const std::vector<Index> own_rows = common_counts(x.axes[0], spans_[down], work_.ranks);
    const std::vector<Index> own_cols = common_counts(x.axes[1], spans_[across], work_.ranks);
    const Index copies = is_result ? work_.ranks / (kinds_of(x.axes[0]) * kinds_of(x.axes[1])) : 1;
    Traffic traffic{std::vector<Index>(work_.ranks)};
    for (int rank = 0; rank < work_.ranks; ++rank) {
      if (side_of(missing_from(x), rank) == 0) continue;
      const Index spanned = side_of(down, rank) * side_of(across, rank) * size_of(x.type);
      traffic.foreign[rank] = spanned * copies - own_rows[rank] * own_cols[rank] * size_of(x.type);
      traffic.copied = std::max(traffic.copied, spanned);
    }
    return traffic;
  }

  /// How often each tile of `x` travels: again at each turn of a loop that is outside one of its own.
  static Index passes_of(const Spread& x, const Distribution& plan) {
    const Dimension other = missing_from(x);
    if (other == kK) return 1;
    const Dimension middle = plan.n_before_m ? kM : kN;
    const bool changes_inside = plan.tiles[kK] > 1 || (other != middle && plan.tiles[middle] > 1);
    return changes_inside ? plan.tiles[other] : 1;
  }

  [[nodiscard]] Passage passage_of(const Spread& x, const Distribution& plan) const {
    const auto [down, across] = x.dimensions;
    const auto bytes = [&](Index entries) { return round_up(entries * size_of(x.type), kBufferAlignment); };
    const Index tile = bytes(plan.tile[down] * plan.tile[across]);
    const Index senders = &x == &work_.operands.back() ? kinds_of(spans_[kK]) : 1;
    const Index held =
        most_held(x.axes[0], bricks_[down], plan.tile[down]) * most_held(x.axes[1], bricks_[across], plan.tile[across]);
    return {true, tile, plan.tiles[down] * plan.tiles[across] > 1 ? 2 : 1, tile, bytes(held * senders)};
  }

  [[nodiscard]] Priced price(const Triple<Index>& tile, bool n_before_m) const {
    Distribution plan{name_, bricks_, ring_, tile, {}, n_before_m, {}, std::vector<Index>(work_.ranks)};
    double operations = is_complex(work_.operands.front().type) ? 8 : 2;
    double slowdown = 1;
    for (const Dimension d : kDimensions) {
      plan.tiles[d] = ceil_div(most_of(bricks_[d]), tile[d]) * (d == ring_ ? bricks_[d].parts : 1);
      operations *= static_cast<double>(most_of(spans_[d]));
      slowdown += machine_.knee / static_cast<double>(tile[d]);
    }
    double copied = 0;
    for (std::size_t i = 0; i < traffic_.size(); ++i) {
      plan.passages.push_back(traffic_[i] ? passage_of(work_.operands[i], plan) : Passage{});
      if (!traffic_[i]) continue;
      const Index passes = passes_of(work_.operands[i], plan);
      for (int rank = 0; rank < work_.ranks; ++rank) plan.exchanged[rank] += traffic_[i]->foreign[rank] * passes;
      copied += static_cast<double>(traffic_[i]->copied) * static_cast<double>(passes);
    }
    const double bytes = static_cast<double>(std::ranges::max(plan.exchanged)) + machine_.copy_cost * copied;
    return {std::move(plan), operations * slowdown + bytes * machine_.operations_a_byte};
  }

  [[nodiscard]] Priced price(const Triple<Index>& tile) const {
    Priced by_m = price(tile, false);
    if (by_m.distribution.tiles[kM] == 1 || by_m.distribution.tiles[kN] == 1) return by_m;
    Priced by_n = price(tile, true);
    return by_n.cost < by_m.cost ? by_n : by_m;
  }

  /// Even tiles of about half the side, in the multiples that kernels like.
  [[nodiscard]] Priced halved(const Distribution& plan, Dimension d) const {
    Triple<Index> tile = plan.tile;
    const Index side = ceil_div(tile[d], 2);
    tile[d] = round_up(side, side >= 2048 ? 256 : side >= 128 ? 16 : 1);
    return price(tile);
  }

  [[nodiscard]] bool shapes_a_buffer(Dimension d) const {
    for (std::size_t i = 0; i < traffic_.size(); ++i) {
      if (traffic_[i] && missing_from(work_.operands[i]) != d) return true;
    }
    return false;
  }

  /// The cut that frees a byte most cheaply. A first one may free none, since it brings a second slot.
  [[nodiscard]] std::optional<Priced> cheapest_cut(const Priced& now) const {
    std::optional<Priced> best;
    double least = 0;
    for (const Dimension d : kDimensions) {
      if (now.distribution.tile[d] == 1 || !shapes_a_buffer(d)) continue;
      Priced cut = halved(now.distribution, d);
      const Index freed = std::max<Index>(now.distribution.buffer_bytes() - cut.distribution.buffer_bytes(), 1);
      const double cost_a_byte = (cut.cost - now.cost) / static_cast<double>(freed);
      if (best && cost_a_byte >= least) continue;
      best = std::move(cut);
      least = cost_a_byte;
    }
    return best;
  }

  /// Of the longest side that can be cut without moving more.
  [[nodiscard]] std::optional<Distribution> free_cut(const Distribution& now) const {
    Triple<Dimension> longest_first = {kK, kN, kM};
    std::ranges::stable_sort(longest_first, std::greater{}, [&](Dimension d) { return now.tile[d]; });
    for (const Dimension d : longest_first) {
      if (now.tile[d] < 2 * machine_.full_rate_side || !shapes_a_buffer(d)) continue;
      Distribution cut = halved(now, d).distribution;
      if (cut.exchanged == now.exchanged && cut.buffer_bytes() <= now.buffer_bytes()) return cut;
    }
    return std::nullopt;
  }

  const Teamwork& work_;
  Machine machine_;
  const char* name_;
  Triple<Axis> spans_;  ///< What a rank works on in all.
  Triple<Axis> bricks_;
  std::optional<Dimension> ring_;
  std::vector<std::optional<Traffic>> traffic_;  ///< Empty for an operand that stays put.
};

}  // namespace

Spread spread_of(Type type, const Axis& rows, const Axis& cols, Dimension down, Dimension across, bool transposed) {
  return transposed ? Spread{type, {cols, rows}, {across, down}} : Spread{type, {rows, cols}, {down, across}};
}

Triple<Index> Distribution::at(Index step) const {
  const Index outer = step / tiles[kK];
  if (n_before_m) return {outer % tiles[kM], outer / tiles[kM], step % tiles[kK]};
  return {outer / tiles[kN], outer % tiles[kN], step % tiles[kK]};
}

Distribution::Place Distribution::place_of(Dimension d, Index position, int rank) const {
  if (d != ring) return {kind_of(bricks[d], rank), position};
  return {static_cast<int>((bricks[d].part_of(rank) + position / tiles_a_part(d)) % bricks[d].parts),
          position % tiles_a_part(d)};
}

Triple<Index> Distribution::size_at(const Triple<Index>& position, int rank) const {
  Triple<Index> size{};
  for (const Dimension d : kDimensions) {
    const Place place = place_of(d, position[d], rank);
    size[d] = std::clamp<Index>(bricks[d].count(place.kind) - place.tile * tile[d], 0, tile[d]);
  }
  return size;
}

bool Distribution::is_idle(int rank) const {
  return std::ranges::any_of(kDimensions,
                             [&](Dimension d) { return d != ring && bricks[d].count(bricks[d].part_of(rank)) == 0; });
}

Index Distribution::buffer_bytes() const {
  return std::transform_reduce(passages.begin(), passages.end(), Index{0}, std::plus{}, std::mem_fn(&Passage::bytes));
}

Distribution distribute(const Teamwork& work) {
  Triple<Axis> whole = {Axis{1}, Axis{1}, Axis{1}};
  for (const Spread& x : work.operands) {
    for (const int side : {0, 1}) whole[x.dimensions[side]].length = x.axes[side].length;
  }
  std::optional<Scheme::Priced> best;
  const auto weigh = [&](const Scheme& scheme, double least_gain) {
    std::optional<Scheme::Priced> other = scheme.best();
    if (other && (!best || other->cost * least_gain < best->cost)) best = std::move(other);
  };
  const auto weigh_staying = [&](const char* name, const Spread& x) {
    Triple<Axis> bricks = whole;
    for (const int side : {0, 1}) bricks[x.dimensions[side]] = x.axes[side];
    weigh({work, name, bricks}, 1);
    for (const Spread& input : std::span(work.operands).first(work.operands.size() - 1)) {
      for (const int side : {0, 1}) {
        if (input.dimensions[side] == missing_from(x) && !input.axes[side].is_whole())
          weigh({work, name, bricks, &input, side}, 1);
      }
    }
  };

  weigh_staying("C stays put", work.operands.back());
  if (work.operands.size() == 3 && work.ranks > 1) {
    for (const auto& [index, name] : {std::pair{0, "A stays put"}, {1, "B stays put"}}) {
      // Ranks with equal copies of it would add the same terms.
      const Spread& x = work.operands[index];
      if (kinds_of(x.axes[0]) * kinds_of(x.axes[1]) == work.ranks) weigh_staying(name, x);
    }
    for (const auto& [d, name] : {std::pair{kM, "m is dealt over all ranks"},
                                  {kN, "n is dealt over all ranks"},
                                  {kK, "k is dealt over all ranks"}}) {
      Triple<Axis> bricks = whole;
      bricks[d] = GridShape{work.ranks, 1}.deal_rows(whole[d].length, {});
      weigh({work, name, bricks}, kLeastGainOfDealingAnew);
    }
  }
  if (best) return std::move(best->distribution);
  throw Error(Status::out_of_memory, fmt::format("buffers of {} are too small", format_bytes(work.budget)));
}

}  // namespace anygemm::plan
