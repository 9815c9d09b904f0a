#pragma once

#include "plan/plan.hpp"

namespace anygemm::plan {

/// A few short copies and the wait for them, on a queue that is idle.
inline constexpr double kOwnQueueSeconds = 35e-6;
/// Up to this, one thread has copied pageable data sooner than several could be woken and waited for.
inline constexpr Index kMostUnaidedBytes = Index{3} << 20;

/// Whether a GPU makes all of a schedule's copies on the queue of its one product, with only the calling thread's help.
bool stages_on_own_queue(const Problem& problem, const Schedule& schedule, const Rates& rates);

/// What those copies and the one wait for them take at least; and the same for copies that threads make.
double own_queue_seconds(double pageable_bytes, double direct_bytes, const Rates& rates);
double least_threaded_seconds(double bytes, const Rates& rates);

/// The expected time of a schedule whose loads, products and stores overlap. `product_seconds` is for all its steps.
double pipeline_seconds(const Problem& problem, const Schedule& schedule, const Rates& rates, double product_seconds);

}  // namespace anygemm::plan
