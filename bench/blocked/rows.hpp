// The benchmark's tables. Each function returns whether all its results were right.
#pragma once

#include <vector>

#include "blocked/problem.hpp"

namespace bench::blocked {

/// On all the CPUs that the process may use, with as many steps or rows as take a variant about `seconds`.
bool run_cpu_rows(const std::vector<Sizes>& cases, double seconds);

/// What crosses the bus at each step.
enum class Level { inputs_in_c_out = 1, c_out = 2, resident = 3 };

/// Only in builds with CUDA.
bool run_gpu_rows(const ag::Context& context, const std::vector<Sizes>& cases, const std::vector<Level>& levels);

}  // namespace bench::blocked
