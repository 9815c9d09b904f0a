#include "dropin/blas/symbol.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "cpu/loaded_blas.hpp"

// A program exports its own handlers only if a library that it is linked against refers to them.
extern "C" {
[[gnu::weak]] ANYGEMM_API void xerbla_(const char* routine, const std::int64_t* position, std::size_t length);
[[gnu::weak]] ANYGEMM_API void cblas_xerbla(std::int64_t position, const char* routine, const char* format, ...);
}

namespace anygemm::dropin::blas {
namespace {

static_assert(std::endian::native == std::endian::little, "an int64_t must serve a BLAS with integers of either width");

template <class Function>
Function* found_or(void* found, Function* fallback) {
  return found != nullptr ? reinterpret_cast<Function*>(found) : fallback;
}

}  // namespace

void* Symbol::sibling(std::string_view stem) const {
  return cpu::find_loaded(std::string(prefix_).append(stem).append(suffix_).c_str());
}

Symbol::Binding Symbol::bind() const {
  const auto type = static_cast<anygemm_type>(ANYGEMM_FLOAT32 + std::string_view("sdcz").find(stem_[0]));
  void* own = sibling(stem_);
  const bool bare = *prefix_ == '\0' && *suffix_ == '\0';
  return {own, type, has_wide_integers(),
          bare && own != nullptr && !cpu::is_defined_beside((std::string(stem_) + "_").c_str(), own)};
}

/// A plain name does not tell, so the BLAS is asked for the sum of `kLength` ones: that is 1 in 32 bits and negative in
/// 64, and neither is an error.
bool Symbol::has_wide_integers() const {
  if (std::string_view(suffix_).contains("64")) return true;
  static constexpr auto kLength = static_cast<std::int64_t>(0xffff'ffff'0000'0001);
  static constexpr std::int64_t kStep = 1;
  static constexpr double kOne = 1;
  using ByValue = double(std::int64_t, const double*, std::int64_t);
  using ByReference = double(const std::int64_t*, const double*, const std::int64_t*);

  void* sum = sibling("dasum");
  if (sum != nullptr && is_cblas()) return reinterpret_cast<ByValue*>(sum)(kLength, &kOne, kStep) == 0;
  if (sum == nullptr) sum = cpu::find_loaded("dasum_");
  return sum != nullptr && reinterpret_cast<ByReference*>(sum)(&kLength, &kOne, &kStep) == 0;
}

void Symbol::reject(int position) const {
  const std::int64_t wide_position = position;
  std::string name = stem_;
  if (is_cblas()) {
    name.insert(0, "cblas_");
    if (auto* handler = found_or(sibling("xerbla"), &cblas_xerbla)) return handler(position, name.c_str(), "");
  } else {
    std::ranges::transform(name, name.begin(), [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });
    const std::string padded = (name + " ").substr(0, std::max<std::size_t>(name.size(), 6));
    if (auto* handler = found_or(sibling("xerbla"), &xerbla_))
      return handler(padded.c_str(), &wide_position, padded.size());
  }
  static_cast<void>(std::fprintf(stderr, "anygemm: argument %d of %s has an illegal value\n", position, name.c_str()));
}

}  // namespace anygemm::dropin::blas
