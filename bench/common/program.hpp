// What the benchmarks' `main` functions share.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "common/basics.hpp"

namespace bench {

#ifdef BENCH_HAS_CUDA
inline constexpr bool kHasCuda = true;
#else
inline constexpr bool kHasCuda = false;
#endif

/// Whether to run a part that needs a GPU. Without one, a part that was asked for by name is an error.
inline bool can_run_on_gpu(const ag::Context& context, const char* part, bool named) {
  if (kHasCuda && context.device().backend == "cuda") return true;
  if (named) throw std::runtime_error(fmt::format("the part '{}' needs a GPU", part));
  fmt::print("\nThe part '{}' is skipped: it needs a GPU.\n", part);
  return false;
}

inline int exit_status(bool all_right) {
  if (!all_right) std::fputs("error: a result is wrong\n", stderr);
  return all_right ? 0 : 1;
}

inline int exit_status(const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}

}  // namespace bench
