// Campaigns that run one product on the simulator many times, with something different going wrong in each.
#pragma once

#include <functional>
#include <string>

#include "sim/control.hpp"
#include "support/placed_product.hpp"

namespace anygemm::test {

/// Computes the product by the calls under test.
using Attempt = std::function<void(const PlacedProduct&)>;

/// Fails the `nth` operation. Expects the right C, or an error that mentions `word` and leaves C as `Status` promises;
/// and no leak. Returns whether there was an error.
bool fail_step(const ExactProduct& exact, const Attempt& attempt, const std::string& word, sim::Operation operation,
               Index nth);
/// The same for every allocation, acquire, copy and launch in turn.
void fail_every_step(const ExactProduct& exact, const Attempt& attempt, const std::string& word = "gemm");
void fail_every_step(const Context& context, const Case& spec, Route route);

/// Expects the right C under many orders of the queued work.
void shuffle_queues(const ExactProduct& exact, const Attempt& attempt, int seeds = 24);

/// Drops each wait or finish in turn. Returns how many of the losses showed, as a wrong C or a violation.
Index count_missed(const ExactProduct& exact, const Attempt& attempt, sim::Operation operation);

}  // namespace anygemm::test
