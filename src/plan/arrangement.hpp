// From a block size and a choice of what to keep, to a schedule and its buffers.
#pragma once

#include "plan/plan.hpp"

namespace anygemm::plan {

struct Caching {
  bool n_before_m = false;
  bool keep_a = false;  ///< Hold its blocks for as long as later steps use them, instead of loading them again.
  bool keep_b = false;
  Index spare_slots = 1;  ///< Beyond those in use, to load into meanwhile.
};

Schedule make_schedule(const Problem& problem, const Extent& block, const Caching& caching);

/// With no room for the residue route yet.
Workspace lay_out_buffers(const Problem& problem, const Schedule& schedule);

/// Whether the slots hold at most half of each generated operand. One of a few dozen entries is exempt.
bool holds_little_generated(const Problem& problem, const Schedule& schedule, Index Extent::* lines);

/// The bytes that pass through each operand's slots in all; C's one way.
struct Volumes {
  Index a = 0;
  Index b = 0;
  Index c = 0;
};
Volumes volumes_of(const Problem& problem, const Schedule& schedule);

}  // namespace anygemm::plan
