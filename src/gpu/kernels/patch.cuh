// How kernels that turn an operand into planes of bytes divide it among their threads.
//
// A block takes a patch: a few lines, and for each halving twice as many runs of 128 positions. A thread takes a chunk
// of one line: a few words, whose bytes are positions evenly spread over the patch. That shuffles k, alike in both
// operands, and lets loads be contiguous across a warp.
#pragma once

#include <type_traits>

#include "gpu/kernels/common.cuh"
#include "gpu/vendor.hpp"
#include "residue/kernels.hpp"

namespace anygemm::gpu {

/// An operand's planes, in words. The vendor's GEMM needs each line in one piece. For our kernel the same run of all
/// lines is in one piece, so that both its reads and these writes stay inside the pages of the memory chips.
struct Runs {
  std::uint32_t* words;
  Index plane_pitch;
  Index line_pitch;
  Index run_pitch;
  unsigned lines;
  unsigned runs;

  static Runs of(const residue::Planes& planes, residue::Bytes bytes) {
    const bool by_line = bytes == residue::Bytes::signed_bytes;
    return {reinterpret_cast<std::uint32_t*>(planes.data), planes.plane_bytes() / 4,
            by_line ? planes.length / 4 : kLanes,          by_line ? kLanes : planes.lines * kLanes,
            static_cast<unsigned>(planes.lines),           static_cast<unsigned>(planes.length / residue::kTile)};
  }
};

/// Words that one instruction moves.
template <int Count>
struct alignas(4 * Count) Chunk {
  std::uint32_t words[Count];

  __device__ static Chunk& at(std::uint32_t* first) { return *reinterpret_cast<Chunk*>(first); }

  /// Past the caches, as nothing reads it soon.
  __device__ void stream_to(std::uint32_t* first) const {
    using Vector = std::conditional_t<Count == 4, uint4, std::conditional_t<Count == 2, uint2, unsigned>>;
    __stcs(reinterpret_cast<Vector*>(first), residue::bits_as<Vector>(*this));
  }
};

template <class T, int Halvings>
class Patch {
 public:
  static constexpr int kSide = 1 << Halvings;
  static constexpr int kWordsAThread = 4 / kParts<T>;
  static constexpr int kEntriesAThread = 4 * kWordsAThread;
  static constexpr int kWords = kThreads * kWordsAThread;
  static constexpr int kWordsALine = kLanes * kSide;
  static constexpr int kChunksALine = kWordsALine / kWordsAThread;
  static constexpr int kDepth = 4 * kWordsALine;
  static constexpr int kLines = kWords / kWordsALine;
  static constexpr int kPlaneLines = kLines / kSide;

  /// The patches down the lines and along them.
  static dim3 grid(const Runs& to) { return {to.lines / kPlaneLines, to.runs}; }

  /// A warp reads whatever is adjacent in memory: chunks of few lines, or one chunk of many.
  __device__ Patch(unsigned down, unsigned along, const residue::Lines& lines)
      : plane_line_(down * kPlaneLines),
        plane_run_(along),
        line_(lines.depth_stride == 1 ? threadIdx.x / kChunksALine
                                      : threadIdx.x % kAbreast + threadIdx.x / (kAbreast * kChunksALine) * kAbreast),
        chunk_(lines.depth_stride == 1 ? threadIdx.x % kChunksALine : threadIdx.x / kAbreast % kChunksALine) {}

  [[nodiscard]] __device__ unsigned first_line() const { return plane_line_ * kSide; }
  [[nodiscard]] __device__ bool starts_lines() const { return plane_run_ == 0; }

  /// This thread's, within the patch.
  [[nodiscard]] __device__ unsigned line() const { return line_; }
  [[nodiscard]] __device__ unsigned word() const { return chunk_ * kWordsAThread; }
  /// Along the whole line, of this thread's entry `e`.
  [[nodiscard]] __device__ unsigned position(int e) const { return plane_run_ * kDepth + e * kChunksALine + chunk_; }

  /// Most patches lie inside the operand, and there an entry's address costs two additions.
  __device__ void load(const residue::Lines& lines, T (&values)[kEntriesAThread]) const {
    if (!is_inside(lines)) return load(lines, values, [](unsigned position) { return position; });
    const T* entry = address(lines, first_line() + line_, position(0));
    ANYGEMM_UNROLL
    for (int e = 0; e < kEntriesAThread; ++e, entry += kChunksALine * lines.depth_stride) {
      values[e] = conjugate_if(lines.conjugated, element<const T>(entry, 0));
    }
  }

  /// The entries at `moved(position)` instead.
  template <class Move>
  __device__ void load(const residue::Lines& lines, T (&values)[kEntriesAThread], const Move& moved) const {
    ANYGEMM_UNROLL
    for (int e = 0; e < kEntriesAThread; ++e) values[e] = lines.at<T>(first_line() + line_, moved(position(e)));
  }

  /// Where a word lies among `kWords` of shared memory. The turn keeps the lines of one warp in different banks.
  __device__ static unsigned slot(unsigned line, unsigned word) {
    constexpr int kTurn = kLanes / kLines > kWordsAThread ? kLanes / kLines : kWordsAThread;
    return line * kWordsALine + (word ^ line * kTurn % kLanes);
  }

  /// A word of the first plane, in one of the patch's `kPlaneLines`.
  [[nodiscard]] __device__ std::uint32_t* target(const Runs& to, unsigned line, unsigned word) const {
    return to.words + (plane_line_ + line) * to.line_pitch + plane_run_ * to.run_pitch + word;
  }

 private:
  /// The lines that a warp takes where they lie side by side. Without halvings it stores its own chunks, so it takes
  /// enough of each line to fill sectors of memory.
  static constexpr int kAbreast = Halvings == 0 ? kLines / 4 : kLines;

  [[nodiscard]] __device__ bool is_inside(const residue::Lines& lines) const {
    return first_line() + kLines <= lines.count && (plane_run_ + 1) * kDepth <= lines.depth;
  }

  __device__ static const T* address(const residue::Lines& lines, unsigned line, unsigned position) {
    return static_cast<const T*>(lines.data) + line * lines.line_stride + position * lines.depth_stride;
  }

  unsigned plane_line_;
  unsigned plane_run_;
  unsigned line_;
  unsigned chunk_;
};

/// What every card from Ampere on allows a block. One limit serves all launches, as threads may set it at once.
inline constexpr int kMostSharedBytes = 90 * 1024;

/// Launches `kThreads` threads a block, with more shared memory than a kernel gets unasked.
template <class... Parameters>
void launch_with_shared(void (*kernel)(Parameters...), dim3 blocks, int bytes, Stream stream,
                        const Parameters&... arguments) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostSharedBytes),
        "cudaFuncSetAttribute");
  kernel<<<blocks, kThreads, bytes, stream>>>(arguments...);
}

}  // namespace anygemm::gpu
