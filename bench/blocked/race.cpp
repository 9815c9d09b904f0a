#include "blocked/race.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/timing.hpp"

namespace bench::blocked {
namespace {

struct Outcome {
  Times times;
  std::optional<ag::Report> report;
  Index bytes = 0;
  Verdict verdict;
};

void take_turn(const Variant& variant, const Sizes& sizes, Index first, Index end, Outcome& outcome) {
  for (Index number = first; number < end; ++number) {
    const Index moved_before = ag::bytes_moved();
    const double seconds = seconds_of([&] { outcome.report = variant.step(number); });
    outcome.times.seconds.push_back(seconds * sizes.m / variant.rows);
    outcome.bytes = variant.own_bytes + ag::bytes_moved() - moved_before;
  }
}

}  // namespace

Table race_table(const std::string& title) {
  return {title,
          {"k    ", "setting    ", "variant   ", "ms a step", "first, ms", "to plain  ", "route         ", "MB a step",
           "steps x rows", "sum of C         ", "error"}};
}

bool race(const Table& table, const std::string& setting, const Problem& problem, Index steps,
          const std::vector<Variant>& variants) {
  const Sizes& sizes = problem.sizes();
  const Step last = problem.step(steps - 1);
  const Reference reference(last);
  const Index last_turn = (steps - 1) / sizes.inner * sizes.inner;

  std::vector<Outcome> outcomes(variants.size());
  for (Index first = 0; first < last_turn; first += sizes.inner) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      take_turn(variants[i], sizes, first, first + sizes.inner, outcomes[i]);
    }
  }
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Variant& variant = variants[i];
    Outcome& outcome = outcomes[i];
    const ag::View<double> c = last.rows(0, variant.rows).c;
    poison(c);
    if (variant.poison) variant.poison();
    take_turn(variant, sizes, last_turn, steps, outcome);
    if (variant.fetch) variant.fetch();
    const double sum = reference.check(c, outcome.verdict);

    const double seconds = outcome.times.steady();
    table.row({std::to_string(sizes.k()), setting, variant.name, milliseconds(seconds),
               milliseconds(outcome.times.first()), speedup(seconds, outcomes.front().times.steady()),
               outcome.report ? route_of(*outcome.report) : "", megabytes(outcome.bytes),
               fmt::format("{} x {}", steps, variant.rows), fmt::format("{:.10e}", sum), outcome.verdict.text()});
  }
  return std::ranges::all_of(outcomes, [](const Outcome& outcome) { return outcome.verdict.passed(); });
}

}  // namespace bench::blocked
