#include <fmt/core.h>

#include "common/check.hpp"
#include "common/cpu_blas.hpp"
#include "common/table.hpp"
#include "common/timing.hpp"
#include "host_memory/parts.hpp"

namespace bench::host_memory {
namespace {

constexpr double kTurnSeconds = 500e-6;

template <class T>
bool run_case(const Table& table, const ag::Context& context, const Product<T>& x, double seconds) {
  ag::Report report;
  const auto blas = [&] { blas_gemm(x); };
  const auto ours = [&] { report = multiply(context, x); };

  const Samples samples = Samples::of(x);
  Verdict verdict;
  blas();
  samples.check_and_poison(x.c, verdict);
  const double first = seconds_of(ours);
  samples.check_and_poison(x.c, verdict);

  const auto [blas_seconds, our_seconds] = alternate(blas, ours, kTurnSeconds, seconds);
  poison(x.c);
  ours();
  verdict.require(all_finite(x.c));
  samples.check_and_poison(x.c, verdict);

  table.row({kRoutine<T>, std::to_string(x.c.rows()), microseconds(blas_seconds), microseconds(our_seconds),
             speedup(our_seconds, blas_seconds), microseconds(our_seconds - blas_seconds), microseconds(first),
             route_of(report), verdict.text()});
  return verdict.passed();
}

}  // namespace

bool run_small(const ag::Context& context, const Flags& flags) {
  const std::vector<Shape> shapes = squares(flags.small_sizes);
  const Operands<HostArray> host(flags.types, shapes);
  const Table table(
      fmt::format("Small pageable squares, beside the CPU's BLAS with {} CPUs.", usable_threads()),
      {"type ", "n   ", "BLAS, us ", "ours, us ", "to BLAS", "ours - BLAS", "first, us", "route         ", "error"});
  return run_cases(flags.types, shapes, [&]<class T>(T, const Shape& shape) {
    return run_case(table, context, host.product<T>(shape), flags.seconds);
  });
}

}  // namespace bench::host_memory
