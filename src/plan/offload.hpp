// Whether work on host memory is worth taking to a GPU, in closed forms that need no plan.
#pragma once

#include "core/triangular.hpp"
#include "plan/cpu_cost.hpp"
#include "plan/problem.hpp"

namespace anygemm::plan {

/// No call whose operands threads copy to a GPU and back is over sooner.
inline constexpr double kLeastOffloadSeconds = 150e-6;

/// What a level-3 call must do, whoever does it.
struct Work {
  Type type = Type::f64;
  Extent product;           ///< A product with as many operations.
  double bytes = 0;         ///< To a GPU and back.
  bool is_product = false;  ///< Only then can the calling thread make the copies alone.
};

Work work_of(const Product& product);
Work work_of(const Update& update);
Work work_of(const Solve& solve);

/// With the copies.
double offloaded_seconds(const Work& work, const Rates& cpu, const Rates& gpu);
/// What the CPU's time must exceed for the work to leave it.
double offload_cost(const Work& work, bool pageable, const Rates& cpu, const Rates& gpu);
bool gains_on_gpu(const Work& work, bool pageable, const Rates& cpu, const Rates& gpu);

/// What a GPU's plan for operands at `places` has to beat.
double seconds_to_beat(double cpu_seconds, const Places& places);
/// The `seconds` of a plan whose pageable operands threads copy, plus the risk that those find no core.
double handicapped(double seconds, const CpuCost& rival, const Rates& cpu);

/// Whether the CPU is done with a product before a GPU could have its operands, so that none need be weighed.
bool too_small_to_offload(const Product& product, const Places& places, const Rates& cpu);

}  // namespace anygemm::plan
