// Matrices in any memory, applied to vectors on the CPU.
#pragma once

#include <optional>
#include <vector>

#include "anygemm/call.hpp"
#include "core/triangular.hpp"
#include "engine/engine.hpp"

namespace anygemm::engine {

/// A vector's entry, and the sum of the magnitudes of the terms that made it.
struct Weighed {
  Complex<double> value{};
  double weight = 0;
};
using Probe = std::vector<Weighed>;

/// Integers, other ones at each call. None is zero.
Probe random_probe(Index length);

/// One matrix: stored, generated on the host, or a triangle.
struct Factor {
  Matrix matrix;
  const Generator* generator = nullptr;
  std::optional<AnyTriangle> triangle = {};
};

/// Follows the caller's earlier work, and holds only a tile of `x` at a time.
Probe apply(const Engine& engine, const Factor& x, const Probe& probe, const CallOptions& call);

}  // namespace anygemm::engine
