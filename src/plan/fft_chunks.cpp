#include "plan/fft_chunks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "plan/arena.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

/// Loads and stores of several chunks must be under way to keep all copying threads busy.
constexpr Index kMostSlots = 6;
constexpr Index kMostChunkBytes = Index{32} << 20;
constexpr Index kLeastChunkBytes = Index{2} << 20;
constexpr Index kLeastSteps = 8;
/// Copies inside a device overlap with nothing, so their chunks are as long as it takes to hide the launches.
constexpr Index kMostCopiedBytes = Index{512} << 20;
/// Beyond this the vendors' libraries take only some lengths.
constexpr Index kMostChunkElements = (Index{1} << 31) - 1;

/// One core in FFTW, counting 5 n log2(n) operations for a complex double transform.
constexpr double kFftwOperationsPerSecond = 8e9;
constexpr double kOffloadSeconds = 100e-6;
constexpr Index kLeastBytesAGpu = Index{16} << 20;

Index buffer_bytes(const Lattice& x, FftStaging staging) {
  return staging == FftStaging::none ? 0 : round_up(x.bytes(), kBufferAlignment);
}

Index wanted_members(const FftProblem& problem, const Worker& worker) {
  const Fft& fft = problem.fft;
  const Index member_bytes = fft.spectrum.with_batch(1).bytes();
  if (problem.carries())
    return std::clamp(fft.spectrum.bytes() / kLeastSteps, kLeastChunkBytes, kMostChunkBytes) / member_bytes;
  if (problem.input != FftStaging::none || problem.output != FftStaging::none) return kMostCopiedBytes / member_bytes;
  if (worker.is_cpu) return fft.signal.batch();
  return kMostChunkElements / std::max({fft.signal.member_elements(), fft.signal.strides[0], fft.spectrum.strides[0]});
}

}  // namespace

FftStaging staging_of(const Lattice& x, const void* data, Location place, const Worker& worker) {
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  const Index number_bytes = size_of(x.type) / parts_of(x.type);
  const bool own = worker.is_cpu ? place.on_host() : place.memory == Memory::device && place.device == worker.owns;
  if (!own || address % number_bytes != 0) return FftStaging::carried;
  return worker.is_cpu || (x.is_nested() && address % (2 * number_bytes) == 0) ? FftStaging::none : FftStaging::copied;
}

Index FftChunks::members_at(Index step) const { return std::min(members, problem.fft.signal.batch() - step * members); }

Fft FftChunks::vendor_fft(Index step) const {
  const auto seen = [&](const Lattice& whole, FftStaging staging) {
    const Lattice part = whole.with_batch(members_at(step));
    return staging == FftStaging::none ? part : part.packed();
  };
  const Fft& fft = problem.fft;
  const Lattice input = seen(fft.input(), problem.input);
  const Lattice output = seen(fft.output(), problem.output);
  const bool both_pass = problem.input != FftStaging::none && problem.output != FftStaging::none;
  const bool same_order = fft.input().packed() == fft.output().packed();
  return {fft.forward ? input : output, fft.forward ? output : input, fft.forward,
          both_pass ? same_order : fft.in_place};
}

Index FftChunks::output_offset() const {
  const Fft fft = vendor_fft(0);
  return fft.in_place ? 0 : buffer_bytes(fft.input(), problem.input);
}

Index FftChunks::slot_bytes() const { return output_offset() + buffer_bytes(vendor_fft(0).output(), problem.output); }

bool FftChunks::is_small() const {
  const auto carried = [](const Lattice& x, FftStaging staging) {
    return staging == FftStaging::carried ? x.bytes() : 0;
  };
  const Fft& fft = problem.fft;
  return steps() == 1 &&
         carried(fft.input(), problem.input) + carried(fft.output(), problem.output) <= kMostUnaidedBytes;
}

FftChunks cut_fft(FftProblem problem, const Worker& worker, Index budget, Index most_members) {
  const Fft& fft = problem.fft;
  if (fft.in_place) problem.input = problem.output = std::max(problem.input, problem.output);
  // cuFFT writes to the gaps between real rows for some lengths and pitches.
  const bool dense = fft.signal.strides[Lattice::kLast] == 1 && fft.signal == fft.signal.packed();
  if (!worker.is_cpu && fft.is_real() && !fft.forward && !fft.in_place && !dense)
    problem.output = std::max(problem.output, FftStaging::copied);
  const Index batch = fft.signal.batch();
  FftChunks chunks{problem, std::clamp<Index>(wanted_members(problem, worker), 1, std::min(batch, most_members))};
  while (true) {
    chunks.members = ceil_div(batch, chunks.steps());
    chunks.slots = problem.carries() ? std::min(chunks.steps(), kMostSlots) : 1;
    if (chunks.ring_bytes() <= budget || chunks.members == 1) break;
    chunks.members /= 2;
  }
  if (chunks.ring_bytes() > budget) chunks.slots = std::max<Index>(budget / chunks.slot_bytes(), 1);

  // On a GPU, each chunk of a real signal must start at a complex number's alignment.
  FftStaging& signal = fft.forward ? problem.input : problem.output;
  const bool odd_step = fft.signal.strides[0] % 2 == 1 && chunks.members % 2 == 1 && chunks.steps() > 1;
  if (worker.is_cpu || !fft.is_real() || signal != FftStaging::none || !odd_step) return chunks;
  if (chunks.members > 1) {
    --chunks.members;
    return chunks;
  }
  signal = FftStaging::copied;
  return cut_fft(problem, worker, budget, 1);
}

bool fft_gains_on_gpu(const Fft& fft, const Rates& cpu, const Rates& gpu) {
  const double complex_doubles = static_cast<double>(fft.spectrum.bytes()) / 16;
  const double operations = 5 * complex_doubles * std::log2(static_cast<double>(fft.signal.member_elements()));
  const auto bytes = static_cast<double>(fft.signal.bytes() + fft.spectrum.bytes());
  // Short transfers reach about half of the best rate.
  return kOffloadSeconds + 2 * bytes / std::min(cpu.host_copy, gpu.link) < operations / kFftwOperationsPerSecond;
}

Index useful_gpus(const Fft& fft) { return std::max<Index>(fft.spectrum.bytes() / kLeastBytesAGpu, 1); }

}  // namespace anygemm::plan
