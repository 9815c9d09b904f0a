// How one device works through a batch of Fourier transforms, and who should.
#pragma once

#include "core/fft.hpp"
#include "plan/problem.hpp"
#include "plan/rates.hpp"

namespace anygemm::plan {

/// How an array gets to the vendor's FFT, or back from it.
enum class FftStaging {
  none,     ///< It is used where it lies.
  copied,   ///< It is in the device's memory, and the queue copies it through the workspace.
  carried,  ///< Transfers bring it through the workspace.
};

FftStaging staging_of(const Lattice& x, const void* data, Location place, const Worker& worker);

/// A batch as one device sees it.
struct FftProblem {
  Fft fft;
  FftStaging input = FftStaging::none;
  FftStaging output = FftStaging::none;

  bool operator==(const FftProblem&) const = default;

  [[nodiscard]] bool carries() const { return input == FftStaging::carried || output == FftStaging::carried; }
};

/// The batch in chunks of equally many members but for the last. Chunks take turns in a ring of slots.
struct FftChunks {
  FftProblem problem;
  Index members = 1;
  Index slots = 1;

  [[nodiscard]] Index steps() const { return ceil_div(problem.fft.signal.batch(), members); }
  [[nodiscard]] Index members_at(Index step) const;
  /// What the vendor is asked for. If that is in place and passes through a slot, the slot is one buffer.
  [[nodiscard]] Fft vendor_fft(Index step) const;
  /// A slot has the input's buffer first.
  [[nodiscard]] Index output_offset() const;
  [[nodiscard]] Index slot_bytes() const;
  [[nodiscard]] Index ring_bytes() const { return slots * slot_bytes(); }
  /// Whether it is one chunk, too small to gain from copying threads.
  [[nodiscard]] bool is_small() const;
};

/// The fastest chunks of at most `most_members` whose ring fits `budget`; the smallest if none do.
FftChunks cut_fft(FftProblem problem, const Worker& worker, Index budget, Index most_members);

/// For arrays in host memory.
bool fft_gains_on_gpu(const Fft& fft, const Rates& cpu, const Rates& gpu);
/// The most GPUs that they keep busy.
Index useful_gpus(const Fft& fft);

}  // namespace anygemm::plan
