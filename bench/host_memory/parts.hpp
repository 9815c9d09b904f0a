// The benchmark's tables. Each function returns whether all its results were right.
#pragma once

#include <optional>
#include <vector>

#include "host_memory/operands.hpp"

namespace bench::host_memory {

struct Flags {
  Types types = {"d", "z"};
  std::vector<Shape> shapes = {{4096, 4096, 4096}, {8192, 8192, 8192}, {16384, 16384, 16384}, {50000, 2000, 2500}};
  std::vector<int> tiles = {2048, 4096, 8192};
  std::optional<Index> memory;
  int rounds = 3;
  std::vector<Index> small_sizes = {16, 24, 32, 48, 64, 96, 128, 192, 256, 320, 384, 512, 640, 768, 1024, 1536, 2048};
  std::vector<Index> region_sizes = {256, 512, 1024, 2048, 4096};
  double seconds = 0.2;
};

/// Small pageable squares, beside the CPU's BLAS.
bool run_small(const ag::Context& context, const Flags& flags);

/// Large pageable products, beside cuBLASXt and copy + cuBLAS + copy. Only in builds with CUDA.
bool run_large(const ag::Context& context, const Flags& flags);

/// Products inside a region, beside the same on device pointers. Only in builds with CUDA.
bool run_region(const ag::Context& context, const Flags& flags);

}  // namespace bench::host_memory
