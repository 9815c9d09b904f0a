// Fitted to OpenBLAS on a Xeon with 16 threads; one core of an EPYC packs about twice as fast. On skinny shapes the
// time follows the bytes that the BLAS packs, not the padding of its register tile, and scatters twofold with the
// layout.
#include "plan/cpu_cost.hpp"

#include <algorithm>

#include "core/types.hpp"
#include "plan/widening.hpp"

namespace anygemm::plan {
namespace {

constexpr double kCoreFp64 = 60e9;
constexpr double kCoreBytesPerSecond = 8e9;
constexpr double kMostBytesPerSecond = 70e9;
constexpr double kCacheBytes = 1 << 20;
constexpr double kCachedBytesPerSecond = 16e9;
constexpr double kSecondsACall = 0.1e-6;

/// The BLAS starts a thread only for this many real multiply-adds and a tile of C of this side. It never divides k.
constexpr double kWorkAThread = 1 << 19;
constexpr Index kSideAThread = 16;
constexpr double kSecondsAThread = 2e-6;
/// The threads meet after each few hundred steps of k.
constexpr double kSecondsAThreadAndStep = 4e-9;

constexpr double kHostCopyAThread = 6.5e9;

double real(Index x) { return static_cast<double>(x); }

/// Threads share cores and caches, and wait for each other.
double speedup(double threads) { return (threads + 1) / 2; }

}  // namespace

Rates cpu_rates(int processors) {
  const double fp64 = kCoreFp64 * speedup(processors);
  return {.fp64 = fp64,
          .fp32 = 2 * fp64,
          .memory = std::min(kCoreBytesPerSecond * speedup(processors), kMostBytesPerSecond),
          .link = kPcie5BytesPerSecond,
          .host_copy = std::min(kHostCopyAThread * processors, kMostHostCopy),
          .processors = processors,
          .is_cpu = true};
}

CpuCost cpu_cost(const Rates& cpu, Type input, const Extent& size) {
  const auto work_of = [&](const Extent& x) { return real(x.m) * real(x.n) * real(x.k) * (is_complex(input) ? 4 : 1); };
  const bool widens = !is_blas_type(input) && work_of(size) > 0;
  const Extent call = widens ? widening_block(size, true) : size;
  const double tiles = real(ceil_div(call.m, kSideAThread)) * real(ceil_div(call.n, kSideAThread));
  const double threads = std::clamp(std::min(work_of(call) / kWorkAThread, tiles), 1.0, real(cpu.processors));
  const double calls = widens ? work_of(size) / work_of(call) : 1;

  const double input_entries = calls * real(call.m + call.n) * real(call.k);
  const double entry_bytes = real(size_of(output_of(input)));
  const double input_bytes = input_entries * entry_bytes;
  const double c_bytes = real(size.m) * real(size.n) * entry_bytes;
  const bool cached = (input_bytes + c_bytes) * real(size.batch) < kCacheBytes;
  const double one_thread = cached ? kCachedBytesPerSecond : kCoreBytesPerSecond;
  const auto by_all = [&](double rate) { return std::min(rate * speedup(threads), kMostBytesPerSecond); };
  // The calling thread widens, and leaves its blocks in the cache.
  const double inputs =
      widens ? input_entries * real(size_of(input)) / one_thread + input_bytes / by_all(kCachedBytesPerSecond)
             : input_bytes / by_all(one_thread);
  const double output = c_bytes / (input == Type::i8 ? one_thread : by_all(one_thread));
  const double core = is_single(input) || widens ? 2 * kCoreFp64 : kCoreFp64;
  const double arithmetic = 2 * work_of(size) / (core * speedup(threads));
  const double starts =
      calls * (kSecondsACall + (kSecondsAThread + kSecondsAThreadAndStep * real(call.k)) * (threads - 1));
  return {real(size.batch) * (starts + inputs + arithmetic + output), threads >= std::max(2, cpu.processors / 4)};
}

}  // namespace anygemm::plan
