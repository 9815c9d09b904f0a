#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "anygemm/call.hpp"
#include "engine/pipeline.hpp"
#include "engine/station.hpp"
#include "plan/decision.hpp"

namespace anygemm::engine {

/// Runs a decision's shares, each on its device. All workspace is claimed before any work starts, so that a lack of
/// memory leaves C untouched.
class Dispatch {
 public:
  /// Takes the device's turn and its workspace, and plans again if `policy.budget`, asked for only then, or the free
  /// memory is smaller than planned. Shares are added in the order of their stations' addresses.
  void add(Station& station, std::unique_ptr<Queue> queue, const plan::Share& share,
           const std::function<plan::Policy()>& policy);

  /// Without `wait`, a single share that stages nothing is only queued.
  Report run(Job& job, bool wait, const std::function<void(double)>& progress);

 private:
  struct Part {
    Station& station;
    std::unique_ptr<Queue> queue;
    plan::Share share;
    std::unique_ptr<Turn> turn = nullptr;
    char* workspace = nullptr;
  };

  static Report run_part(Part& part, Job& job, bool wait, const std::function<void(double)>& progress);

  std::vector<Part> parts_;
};

/// Runs a product that `station` can take as it lies and in one launch; or does nothing. At such sizes a decision and
/// a pipeline would take a good part of the time. Without the caller's `queue`, it waits.
std::optional<Report> launch_at_once(Station& station, Queue* queue, const Product& product, const plan::Places& places,
                                     const plan::Policy& policy);

/// Adds up what two parts of one call did.
ANYGEMM_API void merge(Report& total, const Report& part);

}  // namespace anygemm::engine
