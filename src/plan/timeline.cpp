#include "plan/timeline.hpp"

#include <algorithm>
#include <utility>

#include "plan/arrangement.hpp"

namespace anygemm::plan {
namespace {

/// Waking threads and waiting for the device, at the two ends of a call that stages.
constexpr double kStagingSeconds = 200e-6;
constexpr double kSecondsALoad = 30e-6;
/// One thread copies faster while the data fits its core's cache.
constexpr double kOneThreadBytesPerSecond = 7e9;
constexpr double kCachedCopyBytesPerSecond = 10e9;
constexpr double kMostCachedCopyBytes = 2 << 20;
constexpr double kSerialCallbackBytesPerSecond = 3e9;
/// Copies in both directions at once share the host's memory.
constexpr double kDuplexGain = 1.25;
/// Work that is hidden still slows the rest a little.
constexpr double kInterference = 0.15;

/// One operand's loads, or C's stores.
struct Traffic {
  double seconds = 0;
  double each = 0;
};

double bytes_per_second(const Feed& feed, const Rates& rates, double run_bytes) {
  switch (feed.source) {
    case Source::pageable: return std::min(rates.link, rates.host_copy * run_bytes / (run_bytes + 256));
    case Source::host_callback: return feed.serial ? kSerialCallbackBytesPerSecond : rates.host_copy / 2;
    case Source::device_callback: return rates.memory;
    default: return rates.link * run_bytes / (run_bytes + 256);
  }
}

/// `rows` and `cols` are the operand's sides.
Traffic traffic_of(const Feed& feed, const Flow& flow, Index bytes, Type type, const Schedule& schedule,
                   Index Extent::* rows, Index Extent::* cols, const Rates& rates) {
  if (!feed.staged()) return {};
  const auto along = feed.row_major ? cols : rows;
  const bool whole_runs = schedule.block.*along == schedule.whole.*along;
  const double run_bytes = whole_runs ? 1e9 : static_cast<double>(schedule.block.*along * size_of(type));
  const auto loads = static_cast<double>(flow.loads);
  const double seconds = static_cast<double>(bytes) / bytes_per_second(feed, rates, run_bytes) + loads * kSecondsALoad;
  return {seconds, seconds / loads};
}

/// Both ways, for the operands that come from `source`.
double bytes_from(Source source, const Problem& problem, const Volumes& bytes) {
  const auto of = [&](const Feed& feed, Index volume) {
    return feed.source == source ? static_cast<double>(volume) : 0;
  };
  return of(problem.a, bytes.a) + of(problem.b, bytes.b) + of(problem.c, bytes.c) * (problem.reads_c ? 2 : 1);
}

}  // namespace

bool stages_on_own_queue(const Problem& problem, const Schedule& schedule, const Rates& rates) {
  if (rates.is_cpu || schedule.steps() > 1 || problem.a.generated() || problem.b.generated()) return false;
  return problem.unaided || bytes_from(Source::pageable, problem, volumes_of(problem, schedule)) <= kMostUnaidedBytes;
}

bool gains_from_idle_cores(const Problem& problem, const Schedule& schedule) {
  constexpr double kLeastBytesOneWay = 2 << 20;
  const Volumes bytes = volumes_of(problem, schedule);
  const double out = problem.c.source == Source::pageable ? static_cast<double>(bytes.c) : 0;
  return std::max(bytes_from(Source::pageable, problem, bytes) - out, out) >= kLeastBytesOneWay;
}

double own_queue_seconds(double pageable_bytes, double direct_bytes, const Rates& rates) {
  const double rate = pageable_bytes <= kMostCachedCopyBytes ? kCachedCopyBytesPerSecond : kOneThreadBytesPerSecond;
  return kOwnQueueSeconds + pageable_bytes / rate + direct_bytes / rates.link;
}

double least_threaded_seconds(double bytes, const Rates& rates) {
  return kStagingSeconds + bytes / rates.link / kDuplexGain;
}

double pipeline_seconds(const Problem& problem, const Schedule& schedule, const Rates& rates, double product_seconds) {
  if (!problem.stages()) return product_seconds;
  const Volumes bytes = volumes_of(problem, schedule);
  if (stages_on_own_queue(problem, schedule, rates)) {
    return product_seconds + own_queue_seconds(bytes_from(Source::pageable, problem, bytes),
                                               bytes_from(Source::direct, problem, bytes), rates);
  }
  Traffic a = traffic_of(problem.a, schedule.a, bytes.a, problem.input, schedule, &Extent::m, &Extent::k, rates);
  Traffic b = traffic_of(problem.b, schedule.b, bytes.b, problem.input, schedule, &Extent::k, &Extent::n, rates);
  const Traffic out =
      traffic_of(problem.c, schedule.c, bytes.c, output_of(problem.input), schedule, &Extent::m, &Extent::n, rates);
  const Traffic c = problem.reads_c ? out : Traffic{};
  // The device generates with the units that multiply.
  if (problem.a.source == Source::device_callback) product_seconds += std::exchange(a, {}).seconds;
  if (problem.b.source == Source::device_callback) product_seconds += std::exchange(b, {}).seconds;

  const Extent parts = schedule.parts();
  const double in = a.seconds + b.seconds + c.seconds;
  const double step = product_seconds / static_cast<double>(schedule.steps());
  const double first_in = a.each + b.each + c.each;
  // The first row of blocks must wait for all of the inner operand; later rows may find it there.
  const auto rows = static_cast<double>((schedule.n_before_m ? parts.m : parts.n) * parts.batch);
  const Traffic& inner = schedule.n_before_m ? b : a;
  const Index inner_blocks = (schedule.n_before_m ? parts.n : parts.m) * parts.k;
  const double first_row = inner.each * static_cast<double>(inner_blocks) + (in - inner.seconds) / rows;
  const double first_tile = static_cast<double>(parts.k) * std::max(a.each + b.each, step) + std::min(first_in, step);

  const double longest_path = std::max({
      first_in + product_seconds + out.each,
      in + step + out.each,
      first_tile + out.seconds,
      first_row + step + std::max(product_seconds, out.seconds) * (1 - 1 / rows) + out.each,
      (in + out.seconds) / kDuplexGain + step,
  });
  return kStagingSeconds + longest_path +
         kInterference * std::max(in + product_seconds + out.seconds - longest_path, 0.0);
}

}  // namespace anygemm::plan
