// gemmt, syrk and herk. A triangle is two smaller ones and the rectangle between them, which is a product.
#include <algorithm>
#include <array>
#include <utility>

#include "core/storage.hpp"
#include "engine/level3.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"
#include "engine/workbench.hpp"

namespace anygemm::engine {
namespace {

Matrix imaginary_diagonal(const Matrix& x) {
  const Type real = x.type == Type::c64 ? Type::f32 : Type::f64;
  return {static_cast<char*>(x.data) + size_of(real), real, 1, x.cols, 2 * (x.ld + 1)};
}

class Updater {
 public:
  Updater(const Engine& engine, const Update& whole, const plan::Places& places, const CallOptions& call)
      : places_(places),
        bench_(engine, places, plan::work_of(whole), call),
        cutter_(bench_.cutter(whole.order())),
        stages_a_(!bench_.reaches({whole.product.a, places.a})),
        stages_b_(whole.symmetry == Symmetry::none && !bench_.reaches({whole.product.b, places.b})),
        stages_c_(!bench_.reaches({whole.product.c, places.c})),
        clears_squares_(engine.settings().verify) {
    bench_.claim([&](Index room) { return lay_out(whole, room); });
  }

  Report run(const Update& whole) {
    return bench_.run([&] { at_home(whole); });
  }

 private:
  /// The workspace starts with a square: the copy of C, or else scratch. Two slots for each staged input follow.
  Index lay_out(const Update& whole, Index room) {
    const Type type = whole.product.c.type;
    const Index panels = (stages_a_ ? 2 : 0) + (stages_b_ ? 2 : 0);
    staging_ = plan::fit_staging({type, whole.order(), whole.depth(), stages_c_ ? 1 : 0, panels},
                                 stages_c_ || panels == 0 ? room : room / 2);
    const Update block = whole.block(0, staging_.order, 0, staging_.length);
    square_ = stages_c_ ? staging_.order : cutter_.wanted_square(block, room - staging_.bytes);
    square_bytes_ = plan::buffer_bytes(type, square_, square_);
    return square_bytes_ + panels * staging_.panel_bytes;
  }

  void halve(const Update& u, void (Updater::*each_half)(const Update&)) {
    const Index first = plan::first_half(u.order());
    const Index second = u.order() - first;
    (this->*each_half)(u.block(0, first, 0, u.depth()));
    bench_.gemm(u.lower ? u.product.block({first, 0, 0, 0}, {second, first, u.depth(), 1})
                        : u.product.block({0, first, 0, 0}, {first, second, u.depth(), 1}));
    (this->*each_half)(u.block(first, second, 0, u.depth()));
  }

  void at_home(const Update& u) {
    if (u.order() > staging_.order) return halve(u, &Updater::at_home);
    if (!stages_c_) return by_panels(u);
    const Placed home{u.product.c, places_.c};
    const Placed copy = bench_.in_workspace(home.matrix, 0);
    const AnyTriangle shape{home.matrix, u.lower};
    if (clears_squares_) bench_.queue().add(0, {}, 0, copy.matrix);
    if (u.product.beta != 0.0) bench_.wait(bench_.send(copy, home, shape));
    Update staged = u;
    staged.product.c = copy.matrix;
    by_panels(staged);
    bench_.wait(bench_.send(home, copy, shape));
  }

  /// The next range of k is on its way while one is multiplied.
  void by_panels(const Update& u) {
    if (!stages_a_ && !stages_b_) return on_device(u);
    struct Panel {
      Update update;
      std::array<Ticket, 2> tickets = {};
    };
    const auto load = [&](Index k) {
      Panel panel{u.block(0, u.order(), k, std::min(staging_.length, u.depth() - k))};
      Product& p = panel.update.product;
      Index slot = k / staging_.length % 2;
      const auto stage = [&](Matrix& x, Location place) {
        const Placed copy =
            bench_.in_workspace(x, square_bytes_ + std::exchange(slot, slot + 2) * staging_.panel_bytes);
        return bench_.send(copy, {std::exchange(x, copy.matrix), place});
      };
      if (stages_a_) panel.tickets[0] = stage(p.a, places_.a);
      if (stages_b_) panel.tickets[1] = stage(p.b, places_.b);
      if (u.symmetry != Symmetry::none) p.b = u.symmetry == Symmetry::hermitian ? p.a.t().conj() : p.a.t();
      return panel;
    };

    Panel next = load(0);
    for (Index k = 0; k < u.depth(); k += staging_.length) {
      const Panel panel = next;
      if (k + staging_.length < u.depth()) next = load(k + staging_.length);
      for (const Ticket& ticket : panel.tickets) {
        if (ticket) bench_.wait(ticket);
      }
      on_device(panel.update);
    }
  }

  void on_device(const Update& u) {
    switch (cutter_.cut(u, square_)) {
      case plan::Cut::vendor: return bench_.queue().rank_update(u);
      case plan::Cut::halves: return halve(u, &Updater::on_device);
      case plan::Cut::square: return by_square(u);
    }
  }

  /// In a copy of C, the other triangle is ours to spoil.
  void by_square(const Update& u) {
    const Matrix& c = u.product.c;
    Product square = u.product;
    const auto make_diagonal_real = [&] {
      if (u.symmetry == Symmetry::hermitian) bench_.queue().add(0, {}, 0, imaginary_diagonal(square.c));
    };
    if (!stages_c_) square.c = bench_.in_workspace(c, 0).matrix;
    if (square.beta != 0.0) {
      if (!stages_c_ && clears_squares_) bench_.queue().add(0, {}, 0, square.c);
      if (!stages_c_) bench_.queue().copy_triangle({c, u.lower}, square.c);
      make_diagonal_real();
    }
    bench_.gemm(square);
    make_diagonal_real();
    if (!stages_c_) bench_.queue().copy_triangle({square.c, u.lower}, c);
  }

  plan::Places places_;
  Workbench bench_;
  plan::Cutter cutter_;
  bool stages_a_;
  bool stages_b_;
  bool stages_c_;
  bool clears_squares_;  ///< A check passes over rows with a NaN, which an unused triangle may hold.
  plan::Staging staging_;
  Index square_ = 0;
  Index square_bytes_ = 0;
};

}  // namespace

Report update_triangle(const Engine& engine, Update update, const CallOptions& call) {
  Product& p = update.product;
  if (update.order() == 0 || (update.depth() == 0 && p.beta == 1.0)) return {.reason = kNothingToDo};
  redirect_to_copy(p.a, 'A');
  redirect_to_copy(p.b, 'B');
  redirect_to_copy(p.c, 'C');
  return Updater(engine, update, {locate(p.a), locate(p.b), locate(p.c)}, call).run(update);
}

}  // namespace anygemm::engine
