#include <fmt/core.h>

#include <algorithm>

#include "blocked/race.hpp"
#include "blocked/rows.hpp"
#include "common/cpu_blas.hpp"
#include "common/parallel.hpp"
#include "common/timing.hpp"

namespace bench::blocked {
namespace {

void build_column(const Step& step, const ag::Panel<double>& panel, Index j) {
  const Index col = panel.col + j;
  const double* from = &at(step.p, panel.row, col % kWidth);
  const double factor = at(step.v, col / kWidth, 0);
  std::transform(from, from + panel.rows, &panel(0, j), [factor](double x) { return x * factor; });
}

struct Effort {
  Index steps;
  Index rows;
};

/// Whole steps if two fit in `seconds`, so that the first can stand apart; else whole blocks of rows, at least one.
Effort effort_within(double seconds, const Problem& problem, const HostArray& scratch) {
  const Sizes& sizes = problem.sizes();
  const Step block = problem.step(0).rows(0, std::min(kPlainRows, sizes.m));
  const Index depth = std::min<Index>(sizes.k(), 500);
  const Product<double> probe{scratch.view(block.c.rows(), depth), block.b.block(0, 0, depth, sizes.n), block.c};
  blas_gemm(probe);
  const double block_seconds = seconds_of([&] { blas_gemm(probe); }) * sizes.k() / depth;

  const auto rows = static_cast<Index>(seconds / block_seconds) * block.c.rows();
  if (rows >= 2 * sizes.m) return {std::min(sizes.steps(), rows / sizes.m), sizes.m};
  if (rows >= 2 * kPlainRows) return {std::min<Index>(sizes.steps(), 2), rows / (2 * kPlainRows) * kPlainRows};
  return {1, block.c.rows()};
}

bool run_case(const Table& table, const ag::Context& context, const Sizes& sizes, double seconds) {
  const Problem problem = make_problem(sizes);
  const HostArray scratch(kPlainRows * sizes.k(), 0);
  const Effort effort = effort_within(seconds, problem, scratch);

  const auto plain = [&](Index number) {
    const auto build = [](const Step& part, const ag::Panel<double>& panel) {
      parallel_for(panel.cols, [&](Index j) { build_column(part, panel, j); });
    };
    multiply_by_blocks(problem.step(number).rows(0, effort.rows), scratch, build,
                       [](const Product<double>& x) { blas_gemm(x); });
    return std::nullopt;
  };
  const auto generated = [&](Index number) {
    const Step step = problem.step(number).rows(0, effort.rows);
    const auto a = ag::generated<double>(effort.rows, sizes.k(), [&](const ag::Panel<double>& panel) {
      for (Index j = 0; j < panel.cols; ++j) build_column(step, panel, j);
    });
    return ag::gemm(context, 1.0, a.concurrent(), step.b, 0.0, step.c);
  };
  // Its time is not proportional to the rows, and it can afford them all.
  const auto structured = [&](Index number) {
    const Step step = problem.step(number);
    return ag::gemm(context, 1.0, ag::kron(step.v, step.p), step.b, 0.0, step.c);
  };
  const int threads = usable_threads();
  return race(
      table, fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"), problem, effort.steps,
      {{"BLAS", plain, effort.rows}, {"generated", generated, effort.rows}, {"structured", structured, sizes.m}});
}

}  // namespace

bool run_cpu_rows(const std::vector<Sizes>& cases, double seconds) {
  const ag::Context context("cpu");
  const Table table = race_table(
      fmt::format("On {}, for about {} s a variant. Times of fewer than {} rows are scaled up; their sums are not.",
                  context.device().name, seconds, cases.front().m));
  bool right = true;
  for (const Sizes& sizes : cases) right &= run_case(table, context, sizes, seconds);
  return right;
}

}  // namespace bench::blocked
