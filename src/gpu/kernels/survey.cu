// The scales and sampled magnitudes of both operands, in two launches: at middle sizes a launch costs as much as a
// pass.
#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/share.cuh"

namespace anygemm::gpu {
namespace {

using residue::Lines;
using residue::Tally;

/// An operand, and how the tallying cuts it: into groups of lines, and each line into slices.
struct Cut {
  residue::Survey survey;
  int group;
  int slice;
  unsigned slices;
};

/// The grid's first `a_blocks` blocks work on A, the rest on B.
struct Both {
  Cut cuts[2];
  unsigned a_blocks;

  [[nodiscard]] __device__ const Cut& mine() const { return cuts[blockIdx.x < a_blocks ? 0 : 1]; }
  [[nodiscard]] __device__ unsigned block() const { return blockIdx.x - (blockIdx.x < a_blocks ? 0 : a_blocks); }
};

Cut cut_of(const residue::Survey& survey) {
  // A warp reads adjacent memory: along one line if that runs along k, else across 32 lines.
  const int group = survey.lines.depth_stride == 1 ? kWarps : kLanes;
  // At least 32 entries a thread, so that merging is a small part of the work.
  const Index slice = round_up(ceil_div(survey.lines.depth, residue::kTalliesPerLine), 32 * kThreads / group);
  return {survey, group, static_cast<int>(slice), blocks_for(survey.lines.depth, slice)};
}

template <class T>
__global__ __launch_bounds__(kThreads) void tally_slices(const __grid_constant__ Both both) {
  constexpr int kLoadsInFlight = 8 / kParts<T>;
  const Cut& cut = both.mine();
  const Lines& lines = cut.survey.lines;
  const bool along = cut.group == kWarps;
  const auto lane = static_cast<int>(threadIdx.x % kLanes);
  const auto warp = static_cast<int>(threadIdx.x / kLanes);
  const int member = along ? warp : lane;
  const int phase = along ? lane : warp;
  const int phases = along ? kLanes : kWarps;
  // Neighbouring blocks read neighbouring memory, so that cache lines which they share are fetched once.
  const unsigned groups = static_cast<unsigned>(lines.count + cut.group - 1) / cut.group;
  const unsigned slice = along ? both.block() % cut.slices : both.block() / groups;
  const Index first_line = Index{along ? both.block() / cut.slices : both.block() % groups} * cut.group;
  const auto begin = static_cast<int>(slice) * cut.slice;
  const int end = min(begin + cut.slice, static_cast<int>(lines.depth));

  Tally tally{};
  if (first_line + member < lines.count) {
    const Index line = (first_line + member) * lines.line_stride;
    for (int base = begin + phase; base < end; base += kLoadsInFlight * phases) {
      T values[kLoadsInFlight];
      ANYGEMM_UNROLL
      for (int i = 0; i < kLoadsInFlight; ++i) {
        const int position = base + i * phases;
        values[i] = position < end ? element<const T>(lines.data, line + position * lines.depth_stride) : T{};
      }
      ANYGEMM_UNROLL
      for (const T value : values) tally.add(value);
    }
  }
  tally = merge_over_block(tally, phase * cut.group + member, cut.group);
  if (static_cast<int>(threadIdx.x) < cut.group && first_line + threadIdx.x < lines.count) {
    cut.survey.tallies[slice * lines.count + first_line + threadIdx.x] = tally;
    if (slice == 0) cut.survey.scales[first_line + threadIdx.x].faint = 0;
  }
}

/// Every block along a line merges its tallies again, which is cheaper than a launch between the two kernels.
template <class T>
__global__ __launch_bounds__(kThreads) void sample(const __grid_constant__ Both both, residue::Sample positions) {
  constexpr int kLines = Share<T>::kLines;
  const Cut& cut = both.mine();
  const Lines& lines = cut.survey.lines;
  Share<T> share(both.block(), cut.survey.sample);
  const Index line = share.first_line + threadIdx.x % kLines;
  Tally tally{};
  for (unsigned slice = threadIdx.x / kLines; slice < cut.slices && line < lines.count; slice += kThreads / kLines) {
    tally.merge(cut.survey.tallies[slice * lines.count + line]);
  }
  share.load(lines, [&](Index i) { return positions.position(i); });

  __shared__ residue::Scale scales[kLines];
  tally = merge_over_block(tally, threadIdx.x, kLines);
  if (threadIdx.x < kLines) {
    const residue::Scale found = scales[threadIdx.x] = tally.finish(lines.depth, kParts<T>);
    if (share.first_index == 0 && line < lines.count) {
      // Other blocks are adding to `faint`.
      residue::Scale& kept = cut.survey.scales[line];
      kept.norm = found.norm;
      kept.steps = found.steps;
      kept.weight = found.weight;
      kept.repeats = found.repeats;
    }
  }
  __syncthreads();
  ANYGEMM_UNROLL
  for (int r = 0; r < Share<T>::kLinesAWarp; ++r) {
    const auto byte = [&](int e) { return residue::magnitude_byte(share.values[r][e], scales[share.my_lines + r]); };
    share.words[r * share.words_a_line] = pack_bytes(byte(0), byte(1), byte(2), byte(3));
    int faint = 0;
    ANYGEMM_UNROLL
    for (const T value : share.values[r]) faint += scales[share.my_lines + r].faint_parts(value);
    // Lines past the end are zeros, and have none.
    if (faint > 0) atomicAdd(&cut.survey.scales[share.first_line + share.my_lines + r].faint, faint);
  }
}

unsigned tally_blocks(const Cut& cut) { return blocks_for(cut.survey.lines.count, cut.group) * cut.slices; }

}  // namespace

void launch_survey(Stream stream, const residue::Survey& a, const residue::Survey& b) {
  visit_parts(a.lines.parts, [&]<class T>(T) {
    Both both{{cut_of(a), cut_of(b)}, 0};
    both.a_blocks = tally_blocks(both.cuts[0]);
    tally_slices<T><<<both.a_blocks + tally_blocks(both.cuts[1]), kThreads, 0, stream>>>(both);
    check_launch("the tally kernel");
    both.a_blocks = Share<T>::blocks(a.sample);
    sample<T><<<both.a_blocks + Share<T>::blocks(b.sample), kThreads, 0, stream>>>(
        both, residue::Sample::of_depth(a.lines.depth));
    check_launch("the sample kernel");
  });
}

}  // namespace anygemm::gpu
