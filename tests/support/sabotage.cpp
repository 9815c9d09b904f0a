#include "support/sabotage.hpp"

#include <vector>

#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

using sim::Operation;

/// For each card, with all queued work done.
std::vector<Index> free_bytes() {
  simulator().drain();
  std::vector<Index> bytes;
  for (const DeviceInfo& info : inventory().devices) {
    if (!info.is_cpu()) bytes.push_back(gpu_at(info.index).available_bytes());
  }
  return bytes;
}

/// Runs the attempt unharmed, and counts its operations of one kind.
Index count_steps(const ExactProduct& exact, const Attempt& attempt, Operation operation, std::uint64_t seed = 0) {
  const PlacedProduct placed(exact);
  simulator().reset(seed);
  attempt(placed);
  const Index steps = simulator().count(operation);
  EXPECT_TRUE(placed.is_right()) << "seed " << seed;
  return steps;
}

}  // namespace

bool fail_step(const ExactProduct& exact, const Attempt& attempt, const std::string& word, Operation operation,
               Index nth) {
  SCOPED_TRACE(testing::Message() << "operation " << static_cast<int>(operation) << ", number " << nth);
  const std::vector<Index> free_before = free_bytes();
  std::optional<Error> error;
  {
    const PlacedProduct placed(exact);
    simulator().reset(nth);
    simulator().sabotage(operation, nth);
    error = error_of([&] { attempt(placed); });
    simulator().sabotage(operation, 0);
    if (!error) {
      EXPECT_TRUE(placed.is_right());
    } else if (error->status() == Status::out_of_memory) {
      EXPECT_TRUE(placed.is_untouched()) << error->what();
    } else {
      EXPECT_TRUE(error->status() == Status::device_failure || error->status() == Status::callback_failed)
          << error->what();
      EXPECT_PRED_FORMAT2(testing::IsSubstring, word, error->what());
    }
  }
  // Work that outlived the call would now touch freed operands.
  EXPECT_EQ(free_bytes(), free_before);
  EXPECT_EQ(simulator().take_violations(), std::vector<std::string>());
  return error.has_value();
}

void fail_every_step(const ExactProduct& exact, const Attempt& attempt, const std::string& word) {
  Index errors = 0;
  for (const Operation operation : {Operation::acquire, Operation::allocate, Operation::copy, Operation::launch}) {
    const Index steps = count_steps(exact, attempt, operation);
    for (Index nth = 1; nth <= steps && !testing::Test::HasFailure(); ++nth) {
      errors += fail_step(exact, attempt, word, operation, nth) ? 1 : 0;
    }
  }
  EXPECT_GT(errors, 0);
  shuffle_queues(exact, attempt, 1);
}

void fail_every_step(const Context& context, const Case& spec, Route route) {
  const ExactProduct exact(spec);
  expect_exact(context, exact, route);
  fail_every_step(exact, [&](const PlacedProduct& placed) { placed.run(context); });
}

void shuffle_queues(const ExactProduct& exact, const Attempt& attempt, int seeds) {
  for (int seed = 0; seed < seeds; ++seed) count_steps(exact, attempt, Operation::launch, seed);
}

Index count_missed(const ExactProduct& exact, const Attempt& attempt, Operation operation) {
  const Index steps = count_steps(exact, attempt, operation);
  Index missed = 0;
  for (Index nth = 1; nth <= steps; ++nth) {
    const PlacedProduct placed(exact);
    simulator().reset(nth);
    simulator().sabotage(operation, nth);
    const bool failed = error_of([&] { attempt(placed); }).has_value();
    simulator().sabotage(operation, 0);
    const bool wrong = failed || !placed.is_right();
    simulator().drain();
    missed += !simulator().take_violations().empty() || wrong ? 1 : 0;
  }
  return missed;
}

}  // namespace anygemm::test
