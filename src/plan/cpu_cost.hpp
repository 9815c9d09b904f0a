// The cost model of the host's BLAS.
#pragma once

#include "core/product.hpp"
#include "plan/rates.hpp"

namespace anygemm::plan {

Rates cpu_rates(int processors);

struct CpuCost {
  double seconds = 0;
  bool crowds = false;  ///< Whether the BLAS is expected to wake threads on a good part of the cores.
};

CpuCost cpu_cost(const Rates& cpu, Type input, const Extent& size);

}  // namespace anygemm::plan
