// A plan says how one device will run a product. It is a value, made by pure functions.
#pragma once

#include "anygemm/options.hpp"
#include "core/skinny.hpp"
#include "plan/problem.hpp"
#include "plan/rates.hpp"
#include "plan/residue_layout.hpp"
#include "plan/schedule.hpp"

namespace anygemm::plan {

struct Policy {
  Index budget = 0;
  Route route = Route::automatic;
  Int8Kernel int8 = Int8Kernel::automatic;
  bool paced = false;  ///< Keep blocks short enough to report progress between them.

  bool operator==(const Policy&) const = default;
};

enum class Reason {
  other_type,
  no_product,
  no_int8_units,
  vendor_requested,
  budget_too_small,
  vendor_faster,
  certificate_too_costly,
  residue_requested,
  residue_faster,
  skinny_requested,
  skinny_faster,
};

/// An operand's part of the workspace, in bytes.
struct Buffers {
  Index first_slot = 0;
  Index slot_bytes = 0;
  Index packed = 0;
};

/// Offsets into the one allocation of a call. The route's own scratch runs from `residue` to `bytes`.
struct Workspace {
  Buffers a;
  Buffers b;
  Buffers c;
  Index residue = 0;
  Index bytes = 0;
};

struct Plan {
  Problem problem;
  Route route = Route::vendor;  ///< Never `automatic`.
  Reason reason = Reason::other_type;
  ByteKernel kernel;
  Schedule schedule;
  Workspace workspace;
  Panels panels{};             ///< Of a whole block on the residue route, for ordinary input.
  double vendor_seconds = 0;   ///< The model's estimates, staging included.
  double residue_seconds = 0;  ///< For ordinary input; 0 if the route was not weighed.
  double skinny_seconds = 0;   ///< 0 unless the route is taken.
  SkinnyTiling tiling{};

  /// Our own kernel takes every form of an operand.
  [[nodiscard]] bool packs(const Feed& feed) const { return feed.packed && route != Route::skinny; }
  [[nodiscard]] double seconds() const {
    return route == Route::residue ? residue_seconds : route == Route::skinny ? skinny_seconds : vendor_seconds;
  }
};

/// Throws `Error` if operands must be staged and the budget cannot hold the smallest blocks.
/// The latest plans are remembered, since making one takes as long as launching a small product.
Plan make_plan(const Problem& problem, const Rates& rates, const Policy& policy);

/// The bytes that running the plan copies, both ways.
Index staged_bytes(const Plan& plan);

}  // namespace anygemm::plan
