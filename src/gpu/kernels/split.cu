// An operand to its residues, and those to the factors of Strassen's products.
#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/patch.cuh"

namespace anygemm::gpu {
namespace {

/// Calls `put` with this thread's chunk of each plane in turn.
template <int Words, class T, int Halvings, class Put>
__device__ void for_each_plane(const Patch<T, Halvings>& patch, const residue::Splitting& job,
                               const residue::Splitter& splitter, const Put& put) {
  using Shape = Patch<T, Halvings>;
  const unsigned line = min(patch.first_line() + patch.line(), static_cast<unsigned>(job.lines.count) - 1);
  const residue::Scale scale{.norm = job.scales[line].norm};
  T values[Shape::kEntriesAThread];
  patch.load(job.lines, values);
  const double factor = scale.factor(splitter.radius);
  residue::Biased<Words> integers[Shape::kEntriesAThread][kParts<T>];
  ANYGEMM_UNROLL
  for (int e = 0; e < Shape::kEntriesAThread; ++e) {
    residue::to_integers(values[e], patch.position(e), factor, integers[e]);
  }

#pragma unroll 1
  for (int t = 0; t < splitter.count; ++t) {
    Chunk<Shape::kWordsAThread> chunks[kParts<T>];
    ANYGEMM_UNROLL
    for (int i = 0; i < Shape::kWordsAThread; ++i) {
      std::uint32_t bytes[4][kParts<T>];
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) splitter.split(t, integers[4 * i + e], bytes[e]);
      ANYGEMM_UNROLL
      for (int part = 0; part < kParts<T>; ++part) {
        chunks[part].words[i] = pack_bytes(bytes[0][part], bytes[1][part], bytes[2][part], bytes[3][part]);
      }
    }
    ANYGEMM_UNROLL
    for (const auto& chunk : chunks) put(chunk);
  }
}

/// From the patch's residues in `staged`, plane after plane. Teams of threads divide the planes.
template <class T, int Halvings>
__device__ void store_factors(const Patch<T, Halvings>& patch, bool is_b, const residue::Splitter& splitter,
                              std::uint32_t* staged, const Runs& to) {
  using Shape = Patch<T, Halvings>;
  constexpr int kSide = Shape::kSide;
  constexpr int kWidth = Halvings == 1 ? Shape::kWordsAThread : 1;  // As many words as have room in the registers.
  constexpr int kTeam = Shape::kPlaneLines * kLanes / kWidth;
  constexpr int kTeams = kThreads / kTeam;
  constexpr int kProducts = residue::products_of(Halvings);
  const unsigned team = threadIdx.x / kTeam % kTeams;
  const unsigned line = threadIdx.x % kTeam * kWidth / kLanes;
  const unsigned word = threadIdx.x * kWidth % kLanes;
  std::uint32_t* first = patch.target(to, line, word) + team * kProducts * to.plane_pitch;

#pragma unroll 1
  for (unsigned plane = team; plane < splitter.count * kParts<T>; plane += kTeams) {
    Chunk<kWidth> square[kSide * kSide];
    ANYGEMM_UNROLL
    for (unsigned i = 0; i < kSide * kSide; ++i) {
      const unsigned run = is_b ? i / kSide : i % kSide;
      const unsigned slot = Shape::slot(line * kSide + (is_b ? i % kSide : i / kSide), run * kLanes + word);
      square[i] = Chunk<kWidth>::at(staged + plane * Shape::kWords + slot);
    }
    const residue::Strassen scheme(splitter.moduli[plane / kParts<T>].value);
    Chunk<kWidth> factors[kProducts];
    ANYGEMM_UNROLL
    for (int w = 0; w < kWidth; ++w) {
      const auto word_at = [&](int row, int col) { return square[row * kSide + col].words[w]; };
      scheme.spread(residue::Square<Halvings>::read(word_at), [&](int factor, std::uint32_t bytes) {
        factors[factor].words[w] = bytes;
        if (w + 1 < kWidth) return;
        factors[factor].stream_to(first + residue::product_of_factor(Halvings, factor, is_b) * to.plane_pitch);
      });
    }
    first += kTeams * kProducts * to.plane_pitch;
  }
}

template <class T, int Words, int Halvings>
__global__ __launch_bounds__(kThreads, Halvings == 2 || Words == 3 ? 3 : 4) void split(
    const __grid_constant__ residue::Splitting job, const __grid_constant__ residue::Splitter splitter, Runs to) {
  using Shape = Patch<T, Halvings>;
  using Mine = Chunk<Shape::kWordsAThread>;
  if (job.unless_doubted != nullptr && job.unless_doubted->doubts > 0) return;
  const Shape patch(blockIdx.x, blockIdx.y, job.lines);
  if constexpr (Halvings == 0) {
    std::uint32_t* words = patch.target(to, patch.line(), patch.word());
    for_each_plane<Words>(patch, job, splitter, [&](Mine chunk) {
      ANYGEMM_UNROLL
      for (std::uint32_t& bytes : chunk.words) bytes ^= splitter.flip;
      chunk.stream_to(words);
      words += to.plane_pitch;
    });
  } else {
    // The terms of a sum are with different threads.
    extern __shared__ uint4 shared[];
    auto* const staged = reinterpret_cast<std::uint32_t*>(shared);
    std::uint32_t* words = staged + Shape::slot(patch.line(), patch.word());
    for_each_plane<Words>(patch, job, splitter, [&](const Mine& chunk) {
      Mine::at(words) = chunk;
      words += Shape::kWords;
    });
    __syncthreads();
    store_factors(patch, job.is_b, splitter, staged, to);
  }
}

}  // namespace

void launch_split(Stream stream, const residue::Splitting& splitting, const residue::Splitter& splitter) {
  const Runs to = Runs::of(splitting.to, splitting.bytes);
  visit_blas_type(splitting.lines.type, [&]<class T>(T) {
    residue::visit_halvings(splitting.halvings, [&]<int Halvings>(std::integral_constant<int, Halvings>) {
      using Shape = Patch<T, Halvings>;
      constexpr int kMostWords = residue::words_at(residue::kLevels - 1, kTypeOf<T>);
      const int staged_bytes = Halvings == 0 ? 0 : splitter.count * kParts<T> * Shape::kWords * 4;
      launch_with_shared(splitter.words == 2 ? split<T, 2, Halvings> : split<T, kMostWords, Halvings>, Shape::grid(to),
                         staged_bytes, stream, splitting, splitter, to);
    });
  });
  check_launch("the split kernel");
}

}  // namespace anygemm::gpu
