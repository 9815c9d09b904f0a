// Calls and cards as the cost model takes them.
#pragma once

#include <algorithm>
#include <variant>

#include "anygemm/device_info.hpp"
#include "core/triangular.hpp"
#include "dropin/call.hpp"

namespace anygemm::dropin {

inline DeviceInfo card_of(const anygemm_device_info& gpu) {
  return {.backend = gpu.backend,
          .name = gpu.name,
          .memory_bytes = gpu.memory_bytes,
          .architecture = gpu.architecture,
          .processors = gpu.processors,
          .clock_hz = gpu.clock_hz,
          .bytes_per_second = gpu.bytes_per_second,
          .fp32_to_fp64_ratio = gpu.fp32_to_fp64_ratio};
}

/// A problem with the type and sizes of `call`, and no data.
inline std::variant<Product, Update, Solve> outline_of(const Call& call) {
  const auto type = static_cast<Type>(call.c.type - ANYGEMM_FLOAT32);
  const Index k = call.depth();
  const Matrix a{.type = type, .rows = call.routine == Routine::trsm ? k : call.c.rows, .cols = k};
  const Matrix b{.type = type, .rows = k, .cols = call.c.cols};
  const Matrix c{.type = type, .rows = call.c.rows, .cols = call.c.cols, .batch = std::max<Index>(call.c.batch, 1)};
  const Product product{1, a, b, {call.beta.re, call.beta.im}, c};
  switch (call.routine) {
    case Routine::gemm: break;
    case Routine::gemmt: return Update{product};
    case Routine::syrk:
    case Routine::herk: return Update{product, true, Symmetry::symmetric};
    case Routine::trsm: return Solve{call.side == ANYGEMM_LEFT ? Side::left : Side::right, 1, {a}, c};
  }
  return product;
}

}  // namespace anygemm::dropin
