#pragma once

#include "plan/plan.hpp"

namespace anygemm::plan {

/// The expected time of a schedule whose loads, products and stores overlap. `product_seconds` is for all its steps.
double pipeline_seconds(const Problem& problem, const Schedule& schedule, const Rates& rates, double product_seconds);

}  // namespace anygemm::plan
