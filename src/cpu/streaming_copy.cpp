#include "cpu/streaming_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "cpu/host_math.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace anygemm::cpu {

void streaming_copy(const Copy& copy) {
#ifdef __SSE2__
  constexpr Index kLine = 64;
  for (Index run = 0; run < copy.runs; ++run) {
    char* to = static_cast<char*>(copy.to) + run * copy.to_pitch;
    const char* from = static_cast<const char*>(copy.from) + run * copy.from_pitch;
    const Index head = std::min<Index>(copy.bytes, -reinterpret_cast<std::uintptr_t>(to) % kLine);
    const Index tail = head + (copy.bytes - head) / kLine * kLine;
    std::memcpy(to, from, head);
    for (Index at = head; at < tail; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
    std::memcpy(to + tail, from + tail, copy.bytes - tail);
  }
  _mm_sfence();
#else
  cpu::copy(copy);
#endif
}

}  // namespace anygemm::cpu
