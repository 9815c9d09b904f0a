// Freivalds' check: both sides of an equation between matrices, applied to a random vector.
#pragma once

#include <functional>

#include "anygemm/call.hpp"
#include "core/triangular.hpp"
#include "engine/engine.hpp"

namespace anygemm::engine {

/// Calls `compute`. If the settings ask for it, checks the result on the CPU, by loops that owe nothing to any BLAS,
/// and throws `wrong_result` where it is further off than rounding can explain.
Report verified(const Engine& engine, const Product& product, const plan::Places& places, const CallOptions& call,
                const std::function<Report()>& compute);
Report verified(const Engine& engine, const Solve& solve, const plan::Places& places, const CallOptions& call,
                const std::function<Report()>& compute);

}  // namespace anygemm::engine
