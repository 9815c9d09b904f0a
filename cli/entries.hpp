// Filling and reading matrices in any memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "reference.hpp"

namespace anygemm::cli {

/// NaN, or -1 for integers. In C, they show an entry that is never written.
std::span<const std::byte> spoilt_entries();

/// Fills a matrix that is not empty with `pattern` over and over. It must outlive the queue's work.
void start_repeating(Queue& queue, std::span<const std::byte> pattern, const Matrix& x);

std::vector<Scalar> read_entries(Queue& queue, const Matrix& x, std::span<const Position> positions);

}  // namespace anygemm::cli
