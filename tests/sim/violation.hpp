#pragma once

#include <string>
#include <string_view>

namespace anygemm::sim {

/// Logs a breach of the Device interface, so that a test sees it even if the engine recovers, and throws an `Error`.
[[noreturn]] void violate(const std::string& breach);

inline void require(bool holds, std::string_view rule) {
  if (!holds) violate(std::string(rule));
}

}  // namespace anygemm::sim
