// Sums and copies on host memory.
#pragma once

#include "core/device.hpp"
#include "core/product.hpp"

namespace anygemm::cpu {

/// As `Queue::add`.
void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c);

/// The sum of the stored entries of `x`.
Complex<double> sum(const Matrix& x);

void copy(const Copy& copy);
void copy_triangle(const AnyTriangle& x, const Matrix& to);
void copy_picked(const Picked& from, const Picked& to, bool adds);

}  // namespace anygemm::cpu
