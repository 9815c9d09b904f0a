#include "plan/offload.hpp"

#include <algorithm>

#include "plan/cost.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

/// After a call, a threaded BLAS spins on every core for some milliseconds. Our copying threads then get half their
/// time, in whole slices of the scheduler, and a product leaves the CPU only if it would gain even so.
constexpr double kCrowdedSlowdown = 3;
constexpr double kLeastCrowdedSeconds = 4.5e-3;
constexpr double kMostCrowdedSeconds = 15e-3;
/// A CPU's BLAS often takes this many times its estimate.
constexpr double kCpuShortfall = 1.5;

/// In floating point, since a generated operand need not fit any memory.
double bytes_in(const Matrix& x) {
  return static_cast<double>(x.rows) * static_cast<double>(x.cols) * static_cast<double>(x.batch * size_of(x.type));
}

double result_bytes(const Product& product) { return bytes_in(product.c) * (product.beta == 0.0 ? 1 : 2); }

}  // namespace

Work work_of(const Product& product) {
  return {product.a.type, product.size(), bytes_in(product.a) + bytes_in(product.b) + result_bytes(product), true};
}

Work work_of(const Update& update) {
  const Product& p = update.product;
  const Index n = update.order();
  return {p.c.type,
          {n, ceil_div(n, 2), update.depth(), 1},
          bytes_in(p.a) * (update.symmetry == Symmetry::none ? 2 : 1) + result_bytes(p) / 2};
}

Work work_of(const Solve& solve) {
  const Index n = solve.order();
  return {solve.b.type, {n, solve.systems(), ceil_div(n, 2), 1}, bytes_in(solve.a.matrix) / 2 + 2 * bytes_in(solve.b)};
}

double offloaded_seconds(const Work& work, const Rates& cpu, const Rates& gpu) {
  return kLeastOffloadSeconds + work.bytes / std::min(cpu.host_copy, gpu.link) +
         vendor_seconds(gpu, work.type, work.product);
}

double offload_cost(const Work& work, bool pageable, const Rates& cpu, const Rates& gpu) {
  const double seconds = offloaded_seconds(work, cpu, gpu);
  const double aided = pageable ? handicapped(seconds, cpu_cost(cpu, work.type, work.product), cpu) : seconds;
  if (!work.is_product) return aided;
  const double product = vendor_seconds(gpu, work.type, work.product);
  if (!pageable) return std::min(own_queue_seconds(0, work.bytes, gpu) + product, seconds);
  return std::clamp(own_queue_seconds(work.bytes, 0, gpu) + product, seconds, aided);
}

bool gains_on_gpu(const Work& work, bool pageable, const Rates& cpu, const Rates& gpu) {
  return offload_cost(work, pageable, cpu, gpu) < cpu_cost(cpu, work.type, work.product).seconds;
}

// With pageable operands the GPU's time is as unsure as the CPU's.
double seconds_to_beat(double cpu_seconds, const Places& places) {
  return places.any_pageable() ? cpu_seconds : kCpuShortfall * cpu_seconds;
}

double handicapped(double seconds, const CpuCost& rival, const Rates& cpu) {
  if (cpu.processors == 1) return seconds;
  const double handicap = std::clamp(kCrowdedSlowdown * seconds, kLeastCrowdedSeconds, kMostCrowdedSeconds);
  // A loop of calls that the BLAS would run on few threads leaves most cores free. The program's other calls may not,
  // so the gain must still be twofold.
  return seconds + (rival.crowds ? handicap : std::min(handicap, seconds));
}

bool too_small_to_offload(const Product& product, const Places& places, const Rates& cpu) {
  const CpuCost rival = cpu_cost(cpu, product.a.type, product.size());
  const double to_beat = seconds_to_beat(rival.seconds, places);
  if (to_beat < kOwnQueueSeconds) return true;
  double pageable = 0;
  double direct = 0;
  const auto count = [&](Location place, double bytes) {
    (place.memory == Memory::pageable ? pageable : direct) += bytes;
  };
  count(places.a, bytes_in(product.a));
  count(places.b, bytes_in(product.b));
  count(places.c, result_bytes(product));
  const double threaded = least_threaded_seconds(pageable + direct, cpu);
  return to_beat < own_queue_seconds(pageable, direct, cpu) &&
         to_beat < (places.any_pageable() ? handicapped(threaded, rival, cpu) : threaded);
}

}  // namespace anygemm::plan
