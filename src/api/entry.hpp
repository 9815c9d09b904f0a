// What every public call does around its work.
#pragma once

#include <fmt/core.h>

#include <string>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/error.hpp"
#include "api/float_state.hpp"

namespace anygemm {

/// Such as "gpu:0 (NVIDIA H200)".
ANYGEMM_API std::string devices_of(const Context& context);

/// Runs `work` in the default floating-point state. An `Error` gains `describe()`, which names the operation and
/// shapes.
template <class Describe, class Work>
auto enter(const Describe& describe, const Work& work) {
  const DefaultFloatState float_state;
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{}: {}", describe(), error.what()));
  }
}

inline Report completed(const Report& report, const CallOptions& call) {
  if (call.progress) call.progress(1);
  return report;
}

}  // namespace anygemm
