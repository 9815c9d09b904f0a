// The scales and sampled magnitudes of both operands, in two launches: at middle sizes a launch costs as much as a
// pass.
#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/patch.cuh"

namespace anygemm::gpu {
namespace {

using residue::Lines;
using residue::Tally;

/// An operand, and how the tallying cuts it: into groups of lines, and each line into slices.
struct Cut {
  residue::Survey survey;
  Runs sample;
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

Cut cut_of(const residue::Survey& survey, residue::Bytes bytes) {
  // A warp reads adjacent memory: along one line if that runs along k, else across 32 lines.
  const int group = survey.lines.depth_stride == 1 ? kWarps : kLanes;
  // At least 64 entries a thread, so that merging is a small part of the work.
  const Index slice = round_up(ceil_div(survey.lines.depth, residue::kTalliesPerLine), 64 * kThreads / group);
  return {survey, Runs::of(survey.sample, bytes), group, static_cast<int>(slice),
          blocks_for(survey.lines.depth, slice)};
}

template <class T>
__global__ __launch_bounds__(kThreads) void tally_slices(const __grid_constant__ Both both,
                                                         residue::Counters* counters) {
  constexpr int kLoadsInFlight = 64 / sizeof(T);
  if (blockIdx.x == 0 && threadIdx.x == 0) *counters = {};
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
    int position = begin + phase;
    const T* entry =
        static_cast<const T*>(lines.data) + (first_line + member) * lines.line_stride + position * lines.depth_stride;
    const Index step = phases * lines.depth_stride;
    for (; position + (kLoadsInFlight - 1) * phases < end; position += kLoadsInFlight * phases) {
      T values[kLoadsInFlight];
      ANYGEMM_UNROLL
      for (int i = 0; i < kLoadsInFlight; ++i, entry += step) values[i] = element<const T>(entry, 0);
      tally.add(values);
    }
    for (; position < end; position += phases, entry += step) tally.add({element<const T>(entry, 0)});
  }
  tally = merge_over_block(tally, phase * cut.group + member, cut.group);
  if (static_cast<int>(threadIdx.x) < cut.group && first_line + threadIdx.x < lines.count) {
    cut.survey.tallies[slice * lines.count + first_line + threadIdx.x] = tally;
    if (slice == 0) cut.survey.scales[first_line + threadIdx.x].faint = 0;
  }
}

/// Every block along a line merges its tallies again, which is cheaper than a launch between the two kernels.
template <class T>
__global__ __launch_bounds__(kThreads, 3) void sample(const __grid_constant__ Both both, residue::Sample positions) {
  using Shape = Patch<T, 0>;
  constexpr int kLines = Shape::kLines;
  const Cut& cut = both.mine();
  const Lines& lines = cut.survey.lines;
  const unsigned down = cut.sample.lines / kLines;
  const Shape patch(both.block() % down, both.block() / down, lines);
  T values[Shape::kEntriesAThread];
  patch.load(lines, values, [&](unsigned i) { return positions.position(i); });
  const Index line = patch.first_line() + threadIdx.x % kLines;
  Tally tally{};
  for (unsigned slice = threadIdx.x / kLines; slice < cut.slices && line < lines.count; slice += kThreads / kLines) {
    tally.merge(cut.survey.tallies[slice * lines.count + line]);
  }

  __shared__ residue::Scale scales[kLines];
  tally = merge_over_block(tally, threadIdx.x, kLines);
  if (threadIdx.x < kLines) {
    const residue::Scale found = scales[threadIdx.x] = tally.finish(lines.depth, kParts<T>);
    if (patch.starts_lines() && line < lines.count) {
      // Other blocks are adding to `faint`.
      residue::Scale& kept = cut.survey.scales[line];
      kept.norm = found.norm;
      kept.steps = found.steps;
      kept.weight = found.weight;
      kept.repeats = found.repeats;
    }
  }
  __syncthreads();
  const residue::Scale scale = scales[patch.line()];
  Chunk<Shape::kWordsAThread> chunk;
  ANYGEMM_UNROLL
  for (int i = 0; i < Shape::kWordsAThread; ++i) {
    const auto byte = [&](int e) { return residue::magnitude_byte(values[4 * i + e], scale); };
    chunk.words[i] = pack_bytes(byte(0), byte(1), byte(2), byte(3));
  }
  chunk.at(patch.target(cut.sample, patch.line(), patch.word())) = chunk;
  int faint = 0;
  ANYGEMM_UNROLL
  for (const T value : values) faint += scale.faint_parts(value);
  // Lines past the end are zeros, and have none.
  if (faint > 0) atomicAdd(&cut.survey.scales[patch.first_line() + patch.line()].faint, faint);
}

template <class T>
unsigned sample_blocks(const Cut& cut) {
  const dim3 grid = Patch<T, 0>::grid(cut.sample);
  return grid.x * grid.y;
}

unsigned tally_blocks(const Cut& cut) { return blocks_for(cut.survey.lines.count, cut.group) * cut.slices; }

}  // namespace

void launch_survey(Stream stream, const residue::Survey& a, const residue::Survey& b, residue::Bytes bytes,
                   residue::Counters* counters) {
  visit_blas_type(a.lines.type, [&]<class T>(T) {
    Both both{{cut_of(a, bytes), cut_of(b, bytes)}, 0};
    both.a_blocks = tally_blocks(both.cuts[0]);
    tally_slices<T><<<both.a_blocks + tally_blocks(both.cuts[1]), kThreads, 0, stream>>>(both, counters);
    check_launch("the tally kernel");
    both.a_blocks = sample_blocks<T>(both.cuts[0]);
    sample<T><<<both.a_blocks + sample_blocks<T>(both.cuts[1]), kThreads, 0, stream>>>(
        both, residue::Sample::of_depth(a.lines.depth));
    check_launch("the sample kernel");
  });
}

}  // namespace anygemm::gpu
