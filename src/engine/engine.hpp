#pragma once

#include "anygemm/call.hpp"
#include "anygemm/export.h"
#include "core/device.hpp"
#include "core/product.hpp"
#include "core/settings.hpp"
#include "plan/plan.hpp"

namespace anygemm::engine {

class Station;

/// The state behind a `Context`: it classifies a product's operands, makes a plan and runs it.
class ANYGEMM_API Engine {
 public:
  explicit Engine(const Options& options);

  Report gemm(const Product& product, const CallOptions& call) const;

  [[nodiscard]] Device& device() const;
  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// The workspace that a call may use now.
  [[nodiscard]] Index budget() const;

 private:
  [[nodiscard]] Station& station() const;

  Settings settings_;
  Station* gpu_ = nullptr;
  Index ranks_on_device_ = 1;
};

}  // namespace anygemm::engine
