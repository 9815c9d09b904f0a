#pragma once

#include "anygemm/call.hpp"
#include "core/triangular.hpp"
#include "engine/engine.hpp"

namespace anygemm::engine {

Report update_triangle(const Engine& engine, Update update, const CallOptions& call);
Report solve_triangle(const Engine& engine, Solve solve, const CallOptions& call);

}  // namespace anygemm::engine
