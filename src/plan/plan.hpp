// A plan says how one product will run. It is a value, made by pure functions.
#pragma once

#include <algorithm>
#include <string>

#include "anygemm/options.hpp"
#include "core/product.hpp"
#include "plan/rates.hpp"
#include "residue/basis.hpp"

namespace anygemm::plan {

/// How an operand reaches the device's GEMM.
struct Feed {
  bool staged = false;  ///< Copied into the workspace; C is also copied back.
  bool packed = false;  ///< Rewritten there in a form that the vendor's GEMM takes. Never C.
  bool shared = false;  ///< One matrix serves the whole batch.
};

struct Problem {
  Type input = Type::f64;
  Extent size;  ///< With k = 0, C is only scaled. The other sizes are at least 1.
  Feed a;
  Feed b;
  Feed c;
  bool reads_c = false;
};

struct Policy {
  Index budget = 0;
  Route route = Route::automatic;
  Int8Kernel int8 = Int8Kernel::automatic;
  bool paced = false;  ///< Keep blocks short enough to report progress between them.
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
};

/// Byte offsets into the one allocation of a call. The residue route's scratch runs from `residue` to `bytes`.
struct Workspace {
  Index staged_a = 0;
  Index packed_a = 0;
  Index staged_b = 0;
  Index packed_b = 0;
  Index staged_c = 0;
  Index residue = 0;
  Index bytes = 0;
};

struct Plan {
  Problem problem;
  Route route = Route::vendor;  ///< Never `automatic`.
  Reason reason = Reason::other_type;
  residue::Bytes bytes = residue::Bytes::unsigned_bytes;
  Extent block;  ///< The largest block; see `for_each_block`.
  Workspace workspace;
  double vendor_seconds = 0;   ///< The model's estimates, staging included.
  double residue_seconds = 0;  ///< For ordinary input; 0 if the route was not weighed.
};

/// Throws `Error` if operands must be staged and the budget cannot hold one entry of each.
Plan make_plan(const Problem& problem, const Rates& rates, const Policy& policy);

/// A clause such as "the residue route is expected to be faster".
const char* describe(Reason reason);

/// Several lines, for people.
std::string to_string(const Plan& plan);

/// Calls `visit(origin, size)` for each block in the order in which they run: k fastest, then m, n and the batch.
template <class Visitor>
void for_each_block(const Extent& whole, const Extent& block, const Visitor& visit) {
  for (Index p = 0; p < whole.batch; p += block.batch) {
    for (Index j = 0; j < whole.n; j += block.n) {
      for (Index i = 0; i < whole.m; i += block.m) {
        Index l = 0;
        do {  // Runs once for k = 0.
          visit(Extent{i, j, l, p}, Extent{std::min(block.m, whole.m - i), std::min(block.n, whole.n - j),
                                           std::min(block.k, whole.k - l), std::min(block.batch, whole.batch - p)});
          l += block.k;
        } while (l < whole.k);
      }
    }
  }
}

}  // namespace anygemm::plan
