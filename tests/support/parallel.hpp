#pragma once

#include <algorithm>
#include <functional>
#include <thread>
#include <vector>

#include "core/arithmetic.hpp"

namespace anygemm::test {

/// Calls `work(0)` to `work(count - 1)`, each on a thread of its own.
inline void on_threads(Index count, const std::function<void(Index)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (Index t = 0; t < count; ++t) threads.emplace_back(work, t);
}

/// Calls `work(i)` for each i below `count`, on as many threads as items of `cost` steps each keep busy.
inline void parallel_for(Index count, Index cost, const std::function<void(Index)>& work) {
  constexpr Index kStepsPerThread = 100'000;
  static const Index cores = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  const Index threads = std::clamp<Index>(count * cost / kStepsPerThread, 1, cores);
  const auto share = [&](Index t) {
    for (Index i = count * t / threads; i < count * (t + 1) / threads; ++i) work(i);
  };
  return threads == 1 ? share(0) : on_threads(threads, share);
}

}  // namespace anygemm::test
