#include "dropin/scalapack/dispatch.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "dropin/gate.hpp"
#include "dropin/gateway.hpp"
#include "dropin/once.hpp"
#include "dropin/passing.hpp"
#include "dropin/scalapack/grid.hpp"
#include "dropin/scalapack/own_routine.hpp"

namespace anygemm::dropin::scalapack {
namespace {

/// In real multiply-adds a rank. Below it, the ranks' agreements and the planning cost more than wide panels save.
constexpr double kLeastVolume = 16e6;
/// With a shorter side, ScaLAPACK's narrow panels lose nothing on a CPU, unless its blocks are shorter still.
constexpr std::int64_t kLeastSideOnCpus = 64;

/// The BLAS calls that ScaLAPACK makes meanwhile are part of this one, and are not counted again.
void pass_on(const Arguments& arguments, const Call& call, const char* why) {
  const Passing passing(Interface::scalapack, call, why);
  const bool was_inside = std::exchange(inside_engine, true);
  call_own_routine(call.c.type, arguments);
  inside_engine = was_inside;
}

const char* why_no_gain_on_cpus(const Grid& grid, bool is_thin) {
  if (grid.place().shape.ranks() == 1) return "on one rank it is a single BLAS call";
  return is_thin ? "it is too thin to gain" : nullptr;
}

/// About what one rank multiplies, for the cost model: the ranks share the longest sides.
Call share_of(Call call, int ranks) {
  std::array sides = {static_cast<double>(call.c.rows), static_cast<double>(call.c.cols),
                      static_cast<double>(call.depth())};
  for (std::int64_t parts = 1; parts < ranks; parts *= 2)
    *std::ranges::max_element(sides) /= std::min(ranks / static_cast<double>(parts), 2.0);
  call.a.op = call.b.op = ANYGEMM_NO_TRANS;
  call.a.rows = call.c.rows = static_cast<std::int64_t>(sides[0]);
  call.b.cols = call.c.cols = static_cast<std::int64_t>(sides[1]);
  call.a.cols = call.b.rows = static_cast<std::int64_t>(sides[2]);
  return call;
}

/// A call whose arguments are good on this rank.
class Pgemm final : public Runner {
 public:
  Pgemm(const Arguments& x, const Call& call, Grid& grid)
      : call_(call), grid_(grid), a_(x.a, call.a), b_(x.b, call.b), c_(x.c, call.c) {}

  /// As `Whereabouts::gpu`, for this rank's parts.
  [[nodiscard]] int gpu() const {
    const Place& place = grid_.place();
    return whereabouts({.alpha = call_.alpha, .a = a_.part_at(place), .b = b_.part_at(place), .c = c_.part_at(place)})
        .gpu;
  }

  [[nodiscard]] bool is_thin() const {
    const std::int64_t block = std::max({a_.longest_block(), b_.longest_block(), c_.longest_block()});
    return std::min({call_.c.rows, call_.c.cols, call_.depth()}) < std::min(kLeastSideOnCpus, 2 * block);
  }

  anygemm_status run(const anygemm_context* context, anygemm_report* report) const override {
    const anygemm_grid* grid = grid_.for_engine();
    const std::array operands = {a_.on(grid), b_.on(grid), c_.on(grid)};
    const auto& [a, b, c] = operands;
    return engine().pgemm(context, call_.alpha, &a, &b, call_.beta, &c, nullptr, report);
  }

 private:
  const Call& call_;
  Grid& grid_;
  Submatrix a_;
  Submatrix b_;
  Submatrix c_;
};

/// Collective. As `serve`, and with the same outcome on all ranks.
const char* serve_together(const Pgemm& pgemm, const Call& call, Grid& grid, Venue venue) {
  const char* why = grid.for_engine() == nullptr ? "the distributed engine did not start" : why_unready(venue);
  if (grid.largest(why == nullptr ? 0 : 1) == 0) {
    venue.runner = &pgemm;
    return serve(Interface::scalapack, call, venue);
  }
  if (why == nullptr) why = "the engine did not start on another rank";
  if (venue.last_resort) give_up(ANYGEMM_NO_DEVICE, std::string("p?gemm has a local part on a GPU, but ") + why);
  return why;
}

/// Collective. What only some ranks can know is shared first.
void confer_and_run(const Arguments& arguments, const Call& call, Grid& grid) {
  static constinit Once<Gate> process_gate;
  Gate& gate = process_gate.get([] { return Gate(); });
  const Call share = share_of(call, grid.place().shape.ranks());
  const char* why = objection_of(grid.wish());

  struct Findings {
    int first_bad;
    int has_gpu_part;
    int gains_on_gpu;
    int is_thin;
  };
  const int bad = first_bad(arguments, call, grid.place());
  const int gpu = bad == 0 ? Pgemm(arguments, call, grid).gpu() : kOnHost;
  const bool is_weighed = bad == 0 && why == nullptr && gate.turns_away(share) == nullptr;
  const Ruling ruling = is_weighed ? gate.rule(share) : Ruling{};
  const Findings all = grid.largest(Findings{bad, gpu != kOnHost, is_weighed && ruling.why_not == nullptr,
                                             bad == 0 && Pgemm(arguments, call, grid).is_thin()});
  if (all.first_bad != 0) return reject(call.c.type, grid.place().context, bad != 0 ? bad : all.first_bad);
  if (why != nullptr && all.has_gpu_part == 0) return pass_on(arguments, call, why);

  // One rank that stayed on its CPU would hold up the others.
  const bool on_cpus = all.has_gpu_part == 0 && all.gains_on_gpu == 0;
  const Venue venue{.device = gpu == kOnHost ? std::nullopt : std::optional(gpu),
                    .offload = on_cpus ? ANYGEMM_OFFLOAD_NEVER : ruling.offload,
                    .last_resort = all.has_gpu_part != 0};
  const auto start = std::chrono::steady_clock::now();
  why = on_cpus && grid.wish() != Wish::always ? why_no_gain_on_cpus(grid, all.is_thin != 0) : nullptr;
  if (why == nullptr) why = serve_together(Pgemm(arguments, call, grid), call, grid, venue);
  if (why != nullptr) pass_on(arguments, call, why);
  if (on_cpus && is_weighed)
    gate.learn(share, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

/// Telling the other ranks would cost every small call a collective, and ScaLAPACK would crash or use stale data.
void refuse_gpu_parts(const Arguments& arguments, const Call& call, Grid& grid) {
  if (first_bad(arguments, call, grid.place()) != 0 || Pgemm(arguments, call, grid).gpu() == kOnHost) return;
  give_up(ANYGEMM_INVALID_SETTING, "a small p?gemm with a local part on a GPU needs ANYGEMM_OFFLOAD=always");
}

}  // namespace

void dispatch(anygemm_type type, const Arguments& arguments) noexcept {
  Call call = outline_of(arguments, type);
  const bool has_sizes = std::min({*arguments.m, *arguments.n, *arguments.k}) >= 0;
  if (const char* why = blacs().obstacle) {
    // The BLAS drop-in can still take its local products, and so it is they that carry the time.
    call.share = 0;
    if (has_sizes) static_cast<void>(Passing(Interface::scalapack, call, why));
    return call_own_routine(type, arguments);
  }

  Grid* grid = Grid::of(arguments.context());
  if (grid == nullptr) return call_own_routine(type, arguments);
  call.share = 1.0 / grid->place().shape.ranks();
  if (grid->wish() == Wish::always || call.volume() * call.share >= kLeastVolume)
    return confer_and_run(arguments, call, *grid);

  if (!has_sizes) return call_own_routine(type, arguments);
  if (may_meet_gpu_memory()) refuse_gpu_parts(arguments, call, *grid);
  const char* why = objection_of(grid->wish());
  pass_on(arguments, call, why != nullptr ? why : "it is too small to gain");
}

}  // namespace anygemm::dropin::scalapack
