#pragma once

#include "core/device.hpp"

namespace anygemm::cpu {

/// A copy that bypasses the caches where the CPU can. Not reading the target first nearly doubles a thread's rate, but
/// `memcpy` does this only for copies far larger than a pinned buffer.
void streaming_copy(const Copy& copy);

}  // namespace anygemm::cpu
