// Operands of any type and form, rewritten as the BLAS takes them.
#pragma once

#include "anygemm/matrix.hpp"

namespace anygemm::cpu {

/// The BLAS type that holds each value of `type` exactly.
constexpr Type working_type(Type type) {
  return type == Type::i32 ? Type::f64 : type == Type::i8 ? Type::f32 : output_of(type);
}

/// One member `x` as a plain matrix of its working type and its own orientation, without gaps, in `room`.
Matrix widen(const Matrix& x, void* room);

}  // namespace anygemm::cpu
