// An operand to its residues.
#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/share.cuh"

namespace anygemm::gpu {
namespace {

template <class T, int Words>
__global__ __launch_bounds__(kThreads) void split(residue::Lines lines, const residue::Scale* scales,
                                                  const __grid_constant__ residue::Splitter splitter,
                                                  residue::Planes to) {
  constexpr int kLines = Share<T>::kLinesAWarp;
  Share<T> share(blockIdx.x, to);
  residue::Scale scale[kLines] = {};
  ANYGEMM_UNROLL
  for (int r = 0; r < kLines; ++r)
    scale[r].norm = scales[min(share.first_line + share.my_lines + r, lines.count - 1)].norm;
  share.load(lines, [](Index i) { return i; });

  residue::Biased<Words> integers[kLines][4][kParts<T>];
  ANYGEMM_UNROLL
  for (int r = 0; r < kLines; ++r) {
    ANYGEMM_UNROLL
    for (int e = 0; e < 4; ++e) residue::to_integers(share.values[r][e], scale[r], splitter.radius, integers[r][e]);
  }

  const Index words_a_plane = to.plane_bytes() / 4;
  std::uint32_t* words = share.words;
  for (int t = 0; t < splitter.count; ++t, words += kParts<T> * words_a_plane) {
    ANYGEMM_UNROLL
    for (int r = 0; r < kLines; ++r) {
      std::uint32_t bytes[4][kParts<T>];
      ANYGEMM_UNROLL
      for (int e = 0; e < 4; ++e) splitter.split(t, integers[r][e], bytes[e]);
      ANYGEMM_UNROLL
      for (int part = 0; part < kParts<T>; ++part) {
        words[part * words_a_plane + r * share.words_a_line] =
            pack_bytes(bytes[0][part], bytes[1][part], bytes[2][part], bytes[3][part]) ^ splitter.flip;
      }
    }
  }
}

}  // namespace

void launch_split(Stream stream, const residue::Lines& lines, const residue::Scale* scales,
                  const residue::Splitter& splitter, const residue::Planes& to) {
  visit_parts(lines.parts, [&]<class T>(T) {
    const auto kernel = residue::words_at(splitter.level) == 2 ? split<T, 2> : split<T, 3>;
    kernel<<<Share<T>::blocks(to), kThreads, 0, stream>>>(lines, scales, splitter, to);
  });
  check_launch("the split kernel");
}

}  // namespace anygemm::gpu
