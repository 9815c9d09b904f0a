#include "plan/triangles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "plan/arena.hpp"
#include "plan/cost.hpp"

namespace anygemm::plan {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
/// A GPU's syrk takes as long as a product over half the square and this many more columns, since tiles on the diagonal
/// are computed whole and a small triangle leaves multiprocessors idle.
constexpr Index kIdleColumns = 256;
/// Each product of a level-3 call has its own plan, launches and wait.
constexpr double kSecondsAProduct = 25e-6;
/// Panels this long reach a product's full rate; shorter ones would only overlap better.
constexpr Index kFullRateLength = 4096;
constexpr Index kPanelsToOverlap = 8;

[[noreturn]] void no_room(Index room) {
  throw Error(Status::out_of_memory, fmt::format("a workspace of {} is too small", format_bytes(2 * room)));
}

}  // namespace

Index buffer_bytes(Type type, Index rows, Index cols) {
  return round_up(rows * cols * size_of(type), kBufferAlignment);
}

Index first_half(Index order) { return round_up(ceil_div(order, 2), order >= 4 * kProductRows ? kProductRows : 1); }

Plan Cutter::product_plan(Type type, const Extent& size) const {
  return make_plan({.input = type, .size = size, .reads_c = true}, rates_, policy_);
}

bool Cutter::must_halve(Type type, Index order) const {
  constexpr Index kLeastBlocks = 8;
  return policy_.route == Route::residue && is_blas_type(type) && order > ceil_div(whole_order_, kLeastBlocks);
}

Cutter::Choice Cutter::weigh(const Update& update, Index most_square) const {
  const Type type = update.product.c.type;
  const Index n = update.order();
  const Index k = update.depth();
  const auto product_seconds = [&](Index rows, Index cols) {
    return product_plan(type, {rows, cols, k, 1}).seconds() + kSecondsAProduct;
  };

  Choice best{Cut::halves, kNever, 0};
  if (update.is_rank_update() && k > 0 && !shun_vendor_ && policy_.route != Route::residue) {
    best = {Cut::vendor, vendor_seconds(rates_, type, {n, std::min(n, n / 2 + kIdleColumns), k, 1}), 0};
    const Plan whole = product_plan(type, {n, n, k, 1});
    if (whole.route != Route::residue) return best;
  }
  if (n <= most_square && !must_halve(type, n)) {
    const double seconds = product_seconds(n, n) + 4 * static_cast<double>(buffer_bytes(type, n, n)) / rates_.memory;
    if (seconds < best.seconds) best = {Cut::square, seconds, n};
  }
  if (n == 1 || best.seconds < 4 * kSecondsAProduct) return best;
  const Index first = first_half(n);
  const Choice half = weigh(update.block(0, first, 0, k), most_square);
  const double seconds =
      product_seconds(n - first, first) +
      half.seconds * (1 + static_cast<double>((n - first) * (n - first)) / static_cast<double>(first * first));
  return seconds < best.seconds ? Choice{Cut::halves, seconds, half.square} : best;
}

Index Cutter::wanted_square(const Update& update, Index room) const {
  const Index entries = room / kBufferAlignment * kBufferAlignment / size_of(update.product.c.type);
  const Choice choice = weigh(update, static_cast<Index>(std::sqrt(entries)));
  if (choice.seconds == kNever) no_room(room);
  return choice.square;
}

Cut Cutter::cut(const Solve& solve) const {
  const Index first = first_half(solve.order());
  const Index second = solve.order() - first;
  if (second == 0) return Cut::vendor;
  if (policy_.route == Route::residue) return must_halve(solve.b.type, solve.order()) ? Cut::halves : Cut::vendor;
  const bool gains = product_plan(solve.b.type, {second, solve.systems(), first, 1}).route == Route::residue;
  return gains ? Cut::halves : Cut::vendor;
}

Staging fit_staging(const Demand& demand, Index room) {
  const auto staging = [&](Index order, Index length) {
    const Index triangle = demand.triangles == 0 ? 0 : buffer_bytes(demand.type, order, order);
    const Index panel = demand.panels == 0 ? 0 : buffer_bytes(demand.type, order, length);
    return Staging{order, length, triangle, panel, demand.triangles * triangle + demand.panels * panel};
  };
  const Index wanted = demand.panels == 0
                           ? demand.length
                           : std::min(demand.length, std::max(kFullRateLength, demand.length / kPanelsToOverlap));
  Staging result = staging(demand.order, wanted);
  while (result.bytes > room) {
    if (demand.panels > 0 && result.length > ceil_div(result.order, 4)) {
      result = staging(result.order, ceil_div(result.length, 2));
    } else if (result.order > 1) {
      result = staging(first_half(result.order), wanted);
    } else {
      no_room(room);
    }
  }
  return result;
}

bool gains_from_residues(const Product& product, const Rates& gpu, const Policy& policy) {
  return make_plan({.input = product.a.type, .size = product.size()}, gpu, policy).route == Route::residue;
}

bool gains_from_residues(const Update& update, const Rates& gpu, const Policy& policy) {
  const Cutter cutter(gpu, policy, update.order(), false);
  return cutter.cut(update, cutter.wanted_square(update, policy.budget / 2)) != Cut::vendor;
}

bool gains_from_residues(const Solve& solve, const Rates& gpu, const Policy& policy) {
  return Cutter(gpu, policy, solve.order(), false).cut(solve) != Cut::vendor;
}

}  // namespace anygemm::plan
