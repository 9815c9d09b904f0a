#pragma once

#include <span>
#include <vector>

#include "anygemm/call.hpp"
#include "anygemm/export.h"
#include "core/device.hpp"
#include "core/product.hpp"
#include "core/settings.hpp"
#include "plan/decision.hpp"

namespace anygemm::engine {

class Station;

inline constexpr const char* kNothingToDo = "there is nothing to compute";

/// The state behind a `Context`: it finds a product's operands, has it planned and runs it.
class ANYGEMM_API Engine {
 public:
  explicit Engine(const Options& options);

  /// `reserved` bytes of each budget are in use already.
  Report gemm(Product product, const CallOptions& call, Index reserved = 0) const;

  /// What `gemm` would decide now, for operands at `places`. Their addresses count only for alignment.
  [[nodiscard]] plan::Decision decide(const Product& product, const plan::Places& places) const;

  /// The GPUs that calls may use; none if they run on the CPU.
  [[nodiscard]] std::span<Station* const> gpus() const;
  /// The first of them, or the CPU.
  [[nodiscard]] Station& home() const;
  [[nodiscard]] Device& device() const;
  /// The one of them that uses memory at `place` as it lies; null if none does.
  [[nodiscard]] Station* owner_of(Location place) const;

  /// Whether the settings leave it to the cost model who works on host operands.
  [[nodiscard]] bool cpu_competes() const {
    return settings_.offload == Offload::automatic && settings_.route != Route::residue;
  }
  /// For the report of a call that the CPU ran.
  [[nodiscard]] const char* why_on_cpu() const;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// The workspace that a call may use now, on `station` or at home.
  [[nodiscard]] Index budget(const Station& station) const;
  /// The same if the card were empty, which is far cheaper to know.
  [[nodiscard]] Index nominal_budget(const Station& station) const;
  [[nodiscard]] Index budget() const { return budget(home()); }

 private:
  Report run(const Product& product, const plan::Places& places, const CallOptions& call, Index reserved) const;
  /// Without `ask_device`, a card counts as empty.
  [[nodiscard]] plan::Decision decide(const Product& product, const plan::Places& places,
                                      std::span<Station* const> stations, Offload offload, const plan::Policy& policy,
                                      Index reserved, bool ask_device) const;
  [[nodiscard]] bool goes_straight_to_blas(const Product& product, const plan::Places& places,
                                           const CallOptions& call) const;
  [[nodiscard]] Index share_of(const Station& station, Index free_bytes) const;

  Settings settings_;
  std::vector<Station*> gpus_;
  Index ranks_on_device_ = 1;
};

}  // namespace anygemm::engine
