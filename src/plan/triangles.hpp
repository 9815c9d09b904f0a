// How the level-3 routines are cut into products, and how their operands pass through the workspace.
#pragma once

#include "core/triangular.hpp"
#include "plan/plan.hpp"

namespace anygemm::plan {

/// What to do with a block on the diagonal whose operands are on the device.
enum class Cut {
  vendor,  ///< The vendor's own routine.
  square,  ///< A product over the whole square, of which a triangle is kept.
  halves,  ///< Two smaller blocks, and a product for the rectangle between them.
};

Index buffer_bytes(Type type, Index rows, Index cols);

/// The order of the first of two halves.
Index first_half(Index order);

/// Chooses cuts by the cost model.
class Cutter {
 public:
  /// With `shun_vendor`, updates use only products. `whole_order` is that of the caller's problem.
  Cutter(const Rates& rates, const Policy& policy, Index whole_order, bool shun_vendor)
      : rates_(rates), policy_(policy), whole_order_(whole_order), shun_vendor_(shun_vendor) {}

  /// Never a square of an order above `most_square`, which is at least `wanted_square`.
  [[nodiscard]] Cut cut(const Update& update, Index most_square) const { return weigh(update, most_square).cut; }
  /// The order of the largest square that `update` would use, of those that fit into `room` bytes; 0 for none.
  /// Throws `Error` if it needs one and none fits.
  [[nodiscard]] Index wanted_square(const Update& update, Index room) const;
  [[nodiscard]] Cut cut(const Solve& solve) const;

 private:
  struct Choice {
    Cut cut;
    double seconds;
    Index square;
  };

  [[nodiscard]] Choice weigh(const Update& update, Index most_square) const;
  [[nodiscard]] Plan product_plan(Type type, const Extent& size) const;
  /// Whether the residue route was asked for, and a block of this order still holds much of the work.
  [[nodiscard]] bool must_halve(Type type, Index order) const;

  const Rates& rates_;
  Policy policy_;
  Index whole_order_;
  bool shun_vendor_;
};

/// A triangle of `order` and panels of `order` x `length`, of which the workspace must hold so many copies.
struct Demand {
  Type type = Type::f64;
  Index order = 0;
  Index length = 0;
  Index triangles = 0;
  Index panels = 0;
};

/// Blocks on the diagonal up to `order` are staged whole, and their panels pass in pieces of `length`.
struct Staging {
  Index order = 0;
  Index length = 0;
  Index triangle_bytes = 0;
  Index panel_bytes = 0;
  Index bytes = 0;  ///< For all copies.
};

/// Throws `Error` if not even single entries fit into `room`.
Staging fit_staging(const Demand& demand, Index room);

/// Whether any part would take the residue route, with operands in the memory of `gpu`.
bool gains_from_residues(const Product& product, const Rates& gpu, const Policy& policy);
bool gains_from_residues(const Update& update, const Rates& gpu, const Policy& policy);
bool gains_from_residues(const Solve& solve, const Rates& gpu, const Policy& policy);

}  // namespace anygemm::plan
