#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "common/basics.hpp"

namespace bench {

/// The CPUs that this thread may run on.
inline int usable_threads() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

/// Calls `work(i)` for each i below `count`, with one stretch of them a thread.
template <class Work>
void parallel_for(Index count, const Work& work) {
  const Index parts = std::clamp<Index>(count, 1, usable_threads());
  const auto run_part = [&](Index part) {
    for (Index i = count * part / parts; i < count * (part + 1) / parts; ++i) work(i);
  };
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) threads.emplace_back(run_part, part);
  run_part(0);
}

}  // namespace bench
