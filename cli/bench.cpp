#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <vector>

#include "anygemm/gemm.hpp"
#include "commands.hpp"
#include "engine/engine.hpp"
#include "json.hpp"
#include "plan/selector.hpp"
#include "progress_bar.hpp"
#include "reference.hpp"
#include "stopwatch.hpp"
#include "text.hpp"
#include "workload.hpp"

namespace anygemm::cli {
namespace {

// Primes, so that no leading dimension lines up with the repeats; two, so that A's do not line up with B's.
constexpr Index kPoolLengthA = 1'000'003;
constexpr Index kPoolLengthB = 1'000'033;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// One side of the comparison.
struct Contender {
  std::function<void()> start_call;
  double first_seconds = 0;
  std::vector<double> seconds = {};  ///< A call, in each turn.
  std::vector<Scalar> samples = {};
};

/// Calls back to back for at least `seconds`, and returns the time of one call.
double take_turn(const Contender& contender, Workload& workload, double seconds) {
  const Stopwatch stopwatch;
  Index calls = 0;
  Index burst = 1;
  while (true) {
    for (Index i = 0; i < burst; ++i) contender.start_call();
    workload.finish();
    calls += burst;
    const double elapsed = stopwatch.seconds();
    const double each = elapsed / static_cast<double>(calls);
    if (elapsed >= seconds) return each;
    // Waiting leaves the device idle, so bursts grow; but only as fast as the estimate can be trusted.
    burst = static_cast<Index>(std::min(8 * static_cast<double>(calls), std::ceil((seconds - elapsed) / each)));
  }
}

/// The largest square up to 8192 whose complex product is brief and leaves room for workspace. It is found by trial,
/// since data sheets say nothing of a slow BLAS or a shared card.
Extent default_shape(Device& device) {
  constexpr double kLongestCall = 0.2;
  const RandomPool pool(Type::c128, 1009, 0, 0);
  const Index room = device.available_bytes() / 4;
  Index n = 64;
  for (; n < 8192 && 3 * (2 * n) * (2 * n) * size_of(Type::c128) <= room; n *= 2) {
    Workload workload(device, {Type::c128, {n, n, n, 1}}, pool, pool);
    const Contender vendor{[&] { workload.start_vendor_gemm(); }};
    const double cold = take_turn(vendor, workload, 0);
    if (8 * std::min(cold, take_turn(vendor, workload, 0)) > kLongestCall) break;
  }
  return {n, n, n, 1};
}

/// A GPU's power controller swings with a period of about a second, which a shorter turn does not average out. The
/// run without arguments is a demonstration, and would rather be brief.
double default_turn(const DeviceInfo& device, const BenchRequest& request) {
  return device.is_cpu() || request.shapes.empty() ? 0.4 : 1;
}

std::string label_of(const BenchCase& product) {
  return fmt::format("{} {} {}", name_of(product.type), format_shape(product.size), product.transpositions.letters());
}

/// On the CPU, allocating too much would succeed, and filling it would get the process killed.
void check_room(Device& device, const BenchCase& product) {
  const Extent& size = product.size;
  const Index bytes =
      (size.m + size.n) * size.k * size_of(product.type) + size.m * size.n * size_of(output_of(product.type));
  if (const Index available = device.available_bytes(); bytes > available) {
    throw Failure(Exit::out_of_memory,
                  fmt::format("the operands of {} take {}, and {} has {} free", label_of(product), format_bytes(bytes),
                              plan::label_of(device.info()), format_bytes(available)));
  }
}

BenchRow measure(const Context& context, const BenchRequest& request, const BenchCase& product,
                 const RandomPool& pool_a, const RandomPool& pool_b) {
  check_room(context.engine().device(), product);
  if (product.operands != Memory::device) check_room(Context("cpu").engine().device(), product);
  ProgressBar bar(label_of(product));
  Workload workload(context.engine().device(), product, pool_a, pool_b);
  const SampleGrid grid = choose_samples(product.size, request.samples, request.seed);

  BenchRow row{.product = product, .samples = grid.count(), .bound = error_bound(workload.c().type, product.size.k)};
  Contender ours{[&] { row.report = gemm(context, 1, workload.a(), workload.b(), 0, workload.c()); }};
  Contender vendor{[&] { workload.start_vendor_gemm(); }};

  // First calls load kernels and allocate workspace.
  for (Contender* contender : {&ours, &vendor}) contender->first_seconds = take_turn(*contender, workload, 0);
  double turns_done = 0;
  for (int round = 1; round <= request.rounds; ++round) {
    for (Contender* contender : {&ours, &vendor}) {
      workload.spoil_c();
      contender->seconds.push_back(take_turn(*contender, workload, *request.seconds));
      if (round == request.rounds) contender->samples = workload.sample_c(grid);
      bar.update(++turns_done / (2 * request.rounds));
    }
  }

  const std::vector<ReferenceEntry> reference =
      reference_product([&](Index i, Index l) { return pool_a.entry(workload.a(), i, l); },
                        [&](Index l, Index j) { return pool_b.entry(workload.b(), l, j); }, product.size.k, grid);
  row.ours = {median(ours.seconds), ours.first_seconds, measure_errors(workload.c().type, ours.samples, reference)};
  row.vendor = {median(vendor.seconds), vendor.first_seconds,
                measure_errors(workload.c().type, vendor.samples, reference)};
  return row;
}

void print_heading(const Context& context, const BenchRequest& request) {
  fmt::print("{}, operands in {} memory\n", describe_devices(context.devices()),
             context.device().is_cpu() ? "host" : word_for(request.operands));
  fmt::print("median of {} x {} s each, phi = {}; errors are rms, in units of u (|A||B|)ij\n\n", request.rounds,
             *request.seconds, request.phi);
  const bool from_host = request.operands != Memory::device;
  fmt::print("{:>56}{:>26}{}\n", "---- TFLOP/s ----", "----- error ----", from_host ? "   - first call, ms -" : "");
  fmt::print("{:11}{:20}{:5}{:>10}{:>10}{:>8}{:>9}{:>9}", "type", "m x n x k", "trans", "anygemm", "vendor", "ratio",
             "anygemm", "vendor");
  if (from_host) fmt::print("{:>11}{:>10}", "anygemm", "vendor");
  fmt::print("  {:9}route\n", "ran on");
}

void print_row(const BenchRow& row) {
  fmt::print("{:11}{:19} {:5} {:9.4g} {:9.4g} {:6.2f}x {:8.3g} {:8.3g}", name_of(row.product.type),
             format_shape(row.product.size), row.product.transpositions.letters(), row.tflops(row.ours),
             row.tflops(row.vendor), row.speedup(), row.ours.errors.rms, row.vendor.errors.rms);
  if (row.product.operands != Memory::device) {
    fmt::print(" {:10.4g} {:9.4g}", row.ours.first_seconds * 1e3, row.vendor.first_seconds * 1e3);
  }
  fmt::print("  {:9}{}{}\n", describe_place(row.report), describe_route(row.report), row.passed() ? "" : "  WRONG");
  (void)std::fflush(stdout);
}

Exit judge(const std::vector<BenchRow>& rows) {
  Exit exit = Exit::success;
  for (const BenchRow& row : rows) {
    if (row.passed()) continue;
    fmt::print(stderr, "anygemm: {}: an entry has an error of {:.3g}, and the classical bound is {:.3g}\n",
               label_of(row.product), row.ours.errors.worst, row.bound);
    exit = Exit::wrong_result;
  }
  return exit;
}

}  // namespace

Exit bench(const Common& common, BenchRequest request) {
  const Context context(common.options);
  if (!request.seconds) request.seconds = default_turn(context.device(), request);
  if (request.shapes.empty()) request.shapes = {default_shape(context.engine().device())};
  Index largest_operand = 0;
  for (const Extent& size : request.shapes)
    largest_operand = std::max(largest_operand, std::max(size.m, size.n) * size.k);

  if (!common.json) print_heading(context, request);
  std::vector<BenchRow> rows;
  for (const Type type : request.types) {
    const std::uint64_t seed = std::uint64_t{request.seed} * 2;
    const RandomPool pool_a(type, std::min(largest_operand, kPoolLengthA), request.phi, seed);
    const RandomPool pool_b(type, std::min(largest_operand, kPoolLengthB), request.phi, seed + 1);
    for (const Extent& size : request.shapes) {
      for (const Transpositions& transpositions : request.transpositions) {
        rows.push_back(measure(context, request, {type, size, transpositions, request.operands}, pool_a, pool_b));
        if (!common.json) print_row(rows.back());
      }
    }
  }
  if (common.json) print_json(context.devices(), request, rows);
  return judge(rows);
}

}  // namespace anygemm::cli
