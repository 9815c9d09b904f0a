// Who runs a product: the CPU, one GPU, or several with a share each.
#pragma once

#include <span>
#include <vector>

#include "anygemm/options.hpp"
#include "plan/plan.hpp"

namespace anygemm::plan {

/// A device that could take part.
struct Candidate {
  Worker worker;
  Rates rates;
  Index budget = 0;
};

/// A slab of C and the plan for it. Shares never cut k, so they need nothing from each other.
struct Share {
  int gpu = -1;  ///< A position in the list of GPUs, or -1 for the CPU.
  Extent origin;
  Rates rates;  ///< With the host's copying divided among the shares.
  Plan plan;
};

struct Decision {
  std::vector<Share> shares;  ///< One for the CPU, or one for each GPU that takes part.
  double cpu_seconds = 0;     ///< The estimates; 0 for what was not weighed.
  double gpu_seconds = 0;
};

/// `policy.budget` is not used. The CPU competes with GPUs only for operands that are all in host memory.
Decision decide(const Product& product, const Places& places, const Candidate& cpu, std::span<const Candidate> gpus,
                Offload offload, const Policy& policy);

}  // namespace anygemm::plan
