// Calls and cards as the cost model takes them.
#pragma once

#include <algorithm>
#include <variant>

#include "anygemm/device_info.hpp"
#include "core/triangular.hpp"
#include "dropin/call.hpp"
#include "plan/offload.hpp"
#include "plan/skinny.hpp"
#include "plan/triangles.hpp"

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
  const Type type = call.type();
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

inline plan::Work work_of(const Call& call) {
  return std::visit([](const auto& problem) { return plan::work_of(problem); }, outline_of(call));
}

/// Below this many multiply-adds no card gains from the route.
inline constexpr double kLeastResidueVolume = 1e8;
inline constexpr double kLeastSkinnyVolume = 1e5;

/// Whether a call on device memory is worth weighing, and so loading the engine.
inline bool may_beat_vendor(const Call& call) {
  if (call.volume() >= kLeastResidueVolume) return true;
  if (call.routine != Routine::gemm || call.volume() * static_cast<double>(call.c.batch) < kLeastSkinnyVolume)
    return false;
  return plan::is_small_or_skinny({call.c.rows, call.c.cols, call.depth()});
}

/// For a call on device memory. Fetching alpha and beta from there would cost more than most skinny products take.
inline bool beats_vendor(const Call& call, bool scalars_on_host, const plan::Rates& gpu, const plan::Policy& policy) {
  const auto outline = outline_of(call);
  if (const auto* product = std::get_if<Product>(&outline); product != nullptr && scalars_on_host) {
    const auto feed = [&](const anygemm_matrix& x) {
      return plan::Feed{.row_major = x.op != ANYGEMM_NO_TRANS,
                        .conjugated = is_complex(call.type()) && x.op == ANYGEMM_CONJ_TRANS};
    };
    const plan::Problem problem{product->c.type, product->size(), feed(call.a), feed(call.b)};
    if (const auto skinny = plan::skinny_plan(problem, gpu, policy)) return plan::gains_much_from_skinny(*skinny);
  }
  return call.volume() >= kLeastResidueVolume &&
         std::visit([&](const auto& problem) { return plan::gains_from_residues(problem, gpu, policy); }, outline);
}

}  // namespace anygemm::dropin
