// Operations on single entries, for checked arguments. They run where C lies, or for a sum its operand.
#pragma once

#include "anygemm/call.hpp"
#include "engine/engine.hpp"

namespace anygemm::engine {

/// `c = alpha x + beta c` for a column-major `c` that is not conjugated or empty. An `x` with null data is all ones.
void add(const Engine& engine, Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c, const CallOptions& call);

/// Of the stored entries of an `x` that is not empty.
Scalar sum(const Engine& engine, const Matrix& x, const CallOptions& call);

}  // namespace anygemm::engine
