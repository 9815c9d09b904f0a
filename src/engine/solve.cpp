// trsm. The unknowns of one half are found, a product takes them out of the other half, and then those are found.
// Only the vendor's substitution ever sees the diagonal, and nothing is inverted, so the backward error is that of
// substitution.
#include <algorithm>
#include <array>
#include <utility>

#include "core/storage.hpp"
#include "engine/elementwise.hpp"
#include "engine/level3.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"
#include "engine/verify.hpp"
#include "engine/workbench.hpp"

namespace anygemm::engine {
namespace {

/// One panel of B comes, one is solved and one goes.
constexpr Index kSlots = 3;

class Solver {
 public:
  Solver(const Engine& engine, const Solve& whole, const plan::Places& places, const CallOptions& call)
      : places_(places),
        bench_(engine, places, plan::work_of(whole), call),
        cutter_(bench_.cutter(whole.order())),
        stages_a_(!bench_.reaches({whole.a.matrix, places.a})),
        stages_b_(!bench_.reaches({whole.b, places.b})) {
    const plan::Demand demand{whole.b.type, whole.order(), whole.systems(), stages_a_ ? 1 : 0, stages_b_ ? kSlots : 0};
    bench_.claim([&](Index room) { return (staging_ = plan::fit_staging(demand, room)).bytes; });
  }

  Report run(const Solve& whole) {
    return bench_.run([&] { at_home(whole); });
  }

 private:
  void halve(const Solve& s, void (Solver::*each_half)(const Solve&)) {
    Run early{0, plan::first_half(s.order())};
    Run late{early.count, s.order() - early.count};
    if (!s.forward()) std::swap(early, late);
    const Solve known = s.block(early.first, early.count);
    Solve rest = s.block(late.first, late.count);
    (this->*each_half)(known);
    if (s.side == Side::left) {
      bench_.gemm({-1, s.a.matrix.block(late.first, early.first, late.count, early.count), known.b, s.alpha, rest.b});
    } else {
      bench_.gemm({-1, known.b, s.a.matrix.block(early.first, late.first, early.count, late.count), s.alpha, rest.b});
    }
    rest.alpha = 1;
    (this->*each_half)(rest);
  }

  void at_home(const Solve& s) {
    if (s.order() > staging_.order) return halve(s, &Solver::at_home);
    Solve staged = s;
    if (stages_a_) {
      const Placed copy = bench_.in_workspace(s.a.matrix, 0);
      bench_.wait(bench_.send(copy, {s.a.matrix, places_.a}, s.a));
      staged.a.matrix = copy.matrix;
    }
    stages_b_ ? by_panels(staged) : on_device(staged);
  }

  void by_panels(const Solve& s) {
    const Index panels = ceil_div(s.systems(), staging_.length);
    std::array<Ticket, kSlots> latest;
    const auto home_of = [&](Index panel) {
      const Index first = panel * staging_.length;
      return Placed{s.some_systems(first, std::min(staging_.length, s.systems() - first)).b, places_.b};
    };
    const auto copy_of = [&](Index panel) {
      return bench_.in_workspace(home_of(panel).matrix,
                                 staging_.triangle_bytes + panel % kSlots * staging_.panel_bytes);
    };
    const auto load = [&](Index panel) {
      if (panel < panels) latest[panel % kSlots] = bench_.send(copy_of(panel), home_of(panel), latest[panel % kSlots]);
    };

    load(0);
    for (Index panel = 0; panel < panels; ++panel) {
      load(panel + 1);
      bench_.wait(latest[panel % kSlots]);
      on_device({s.side, s.alpha, s.a, copy_of(panel).matrix});
      latest[panel % kSlots] = bench_.send(home_of(panel), copy_of(panel));
    }
    for (const Ticket& ticket : latest) {
      if (ticket) bench_.wait(ticket);
    }
  }

  void on_device(const Solve& s) {
    if (s.a.matrix.conjugated && !s.a.matrix.row_major) {
      // No BLAS conjugates without transposing, so solve for the conjugate of X.
      bench_.queue().add(1, s.b.conj(), 0, s.b);
      on_device({s.side, std::conj(s.alpha), s.a.conj(), s.b});
      bench_.queue().add(1, s.b.conj(), 0, s.b);
    } else if (cutter_.cut(s) == plan::Cut::halves) {
      halve(s, &Solver::on_device);
    } else {
      bench_.queue().solve(s);
    }
  }

  plan::Places places_;
  Workbench bench_;
  plan::Cutter cutter_;
  bool stages_a_;
  bool stages_b_;
  plan::Staging staging_;
};

}  // namespace

Report solve_triangle(const Engine& engine, Solve solve, const CallOptions& call) {
  if (is_empty(solve.b)) return {.reason = kNothingToDo};
  if (solve.alpha == 0.0) {
    add(engine, 0, dense_like(solve.b, nullptr), 0, solve.b, call);
    return {.reason = "with alpha = 0, B is only cleared"};
  }
  redirect_to_copy(solve.a.matrix, 'A');
  redirect_to_copy(solve.b, 'B');
  const Location b = locate(solve.b);
  const plan::Places places{locate(solve.a.matrix), b, b};
  return verified(engine, solve, places, call, [&] { return Solver(engine, solve, places, call).run(solve); });
}

}  // namespace anygemm::engine
