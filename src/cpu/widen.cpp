#include "cpu/widen.hpp"

#include <bit>
#include <cstdint>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "cpu/unaligned.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace anygemm::cpu {
namespace {

/// Converts `count` adjacent entries.
using Widener = void(const char* from, void* to, Index count);

template <class From, auto kConvert>
void widen_run(const char* from, void* to, Index count) {
  auto* const wide = static_cast<decltype(kConvert(From{}))*>(to);
  for (Index i = 0; i < count; ++i) wide[i] = kConvert(load<From>(from + i * Index{sizeof(From)}));
}

template <class To, class From>
To cast(From x) {
  return static_cast<To>(x);
}

template <class T>
T conjugate(T x) {
  return conjugate_if(true, x);
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

/// Masks instead of branches let the compiler vectorise it, and no subnormal float arises to slow it down.
float from_half(std::uint16_t bits) {
  constexpr std::uint32_t kRebias = (127 - 15) << 23;
  const std::int32_t magnitude = bits & 0x7fff;
  const std::uint32_t is_small = magnitude < 0x400 ? ~0U : 0;
  const std::uint32_t is_special = magnitude >= 0x7c00 ? ~0U : 0;
  const auto small = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const std::uint32_t large = (magnitude << 13) + kRebias + (is_special & kRebias);
  return std::bit_cast<float>((bits & 0x8000U) << 16 | (small & is_small) | (large & ~is_small));
}

#ifdef __x86_64__
[[gnu::target("f16c")]] void widen_halves_by_f16c(const char* from, void* to, Index count) {
  auto* const wide = static_cast<float*>(to);
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(wide + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + 2 * i))));
  }
  for (; i < count; ++i) wide[i] = _cvtsh_ss(load<std::uint16_t>(from + 2 * i));
}
#endif

Widener* widener_of(const Matrix& x) {
  switch (x.type) {
    case Type::f16:
#ifdef __x86_64__
      // Every CPU with AVX2 has F16C, which not every compiler can ask about.
      if (__builtin_cpu_supports("avx2")) return widen_halves_by_f16c;
#endif
      return widen_run<std::uint16_t, from_half>;
    case Type::bf16: return widen_run<std::uint16_t, from_bfloat>;
    case Type::i8: return widen_run<std::int8_t, cast<float, std::int8_t>>;
    case Type::i32: return widen_run<std::int32_t, cast<double, std::int32_t>>;
    default:
      Widener* widener = nullptr;
      visit_blas_type(
          x.type, [&]<class T>(T) { widener = x.conjugated ? widen_run<T, conjugate<T>> : widen_run<T, cast<T, T>>; });
      return widener;
  }
}

}  // namespace

Matrix widen(const Matrix& x, void* room) {
  const Matrix wide = dense_like({nullptr, working_type(x.type), x.rows, x.cols, 0, x.row_major}, room);
  const bool has_gaps = x.ld != wide.ld;
  const Index runs = has_gaps ? run_count(x) : 1;
  const Index length = has_gaps ? wide.ld : x.rows * x.cols;
  const Index from_pitch = x.ld * size_of(x.type);
  const Index to_pitch = length * size_of(wide.type);
  Widener* const widener = widener_of(x);
  for (Index run = 0; run < runs; ++run) {
    widener(static_cast<const char*>(x.data) + run * from_pitch, static_cast<char*>(room) + run * to_pitch, length);
  }
  return wide;
}

}  // namespace anygemm::cpu
