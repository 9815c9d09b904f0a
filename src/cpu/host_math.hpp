// Products and copies on host memory.
#pragma once

#include "core/device.hpp"
#include "core/product.hpp"

namespace anygemm::cpu {

/// Any product in normal form with sizes of at least 1, through the system's BLAS.
void gemm(const Product& product);

/// As `Queue::add`.
void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c);

/// The sum of the stored entries of `x`.
Complex<double> sum(const Matrix& x);

void copy(const Copy& copy);
void copy_triangle(const AnyTriangle& x, const Matrix& to);
void copy_picked(const Picked& from, const Picked& to, bool adds);

/// The BLAS type that holds `type` exactly. Sums of int8 products are exact in double far beyond any block's k.
Type working_type(Type type);
/// Copies `x` into a plain matrix of its working type.
void widen(const Matrix& x, const Matrix& to);

}  // namespace anygemm::cpu
