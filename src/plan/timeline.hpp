#pragma once

#include "plan/plan.hpp"

namespace anygemm::plan {

/// A few short copies and the wait for them, on a queue that is idle.
inline constexpr double kOwnQueueSeconds = 35e-6;
/// Up to this, copying pageable data is not worth the risk that threads must wait for cores.
inline constexpr Index kMostUnaidedBytes = Index{3} << 20;

/// Whether a GPU makes all of a schedule's copies on the queue of its one product, with only the calling thread's help.
bool stages_on_own_queue(const Problem& problem, const Schedule& schedule, const Rates& rates);
/// Whether threads would make those copies sooner, if they found cores at once.
bool gains_from_idle_cores(const Problem& problem, const Schedule& schedule);

/// What those copies and the one wait for them take at least; and the same for copies that threads make.
double own_queue_seconds(double pageable_bytes, double direct_bytes, const Rates& rates);
double least_threaded_seconds(double bytes, const Rates& rates);

/// The expected time of a schedule whose loads, products and stores overlap. `product_seconds` is for all its steps.
double pipeline_seconds(const Problem& problem, const Schedule& schedule, const Rates& rates, double product_seconds);

}  // namespace anygemm::plan
