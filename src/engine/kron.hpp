#pragma once

#include "anygemm/call.hpp"
#include "engine/engine.hpp"

namespace anygemm::engine {

/// `c = alpha kron(v^T, p) b + beta c` for checked arguments with no empty side. `v` is one column.
Report kron_gemm(const Engine& engine, Scalar alpha, Matrix v, Matrix p, Matrix b, Scalar beta, Matrix c,
                 const CallOptions& call);

}  // namespace anygemm::engine
