// Planning for cards that need not be here, and for operands that do not exist. No GPU's driver is started.
#pragma once

#include <string>
#include <vector>

#include "anygemm/options.hpp"
#include "commands.hpp"
#include "plan/decision.hpp"

namespace anygemm::cli {

/// This machine's CPU, and cards from a data sheet.
struct Cards {
  /// An unknown name is a usage `Failure`.
  Cards(const Options& options, const std::string& name, int count);

  [[nodiscard]] plan::Decision decide(const Product& product, const plan::Places& places) const {
    return plan::decide(product, places, cpu, gpus, offload, policy);
  }

  std::vector<DeviceInfo> devices;
  plan::Candidate cpu;
  std::vector<plan::Candidate> gpus;
  Offload offload;
  plan::Policy policy;
};

/// Dense column-major operands whose addresses are aligned, far apart and never followed.
Product product_of(const ExplainRequest& request);

}  // namespace anygemm::cli
