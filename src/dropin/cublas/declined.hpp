#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "dropin/call.hpp"

namespace anygemm::dropin::cublas {

/// A note that a small product on a GPU has been weighed and left to cuBLAS. Weighing takes a fifth of such a call's
/// time, and programs repeat their shapes. Later notes may take its place.
class Declined {
 public:
  Declined(const Call& call, int device) {
    for (const std::int64_t word : {std::int64_t{device}, std::int64_t{call.c.type}, std::int64_t{call.a.op},
                                    std::int64_t{call.b.op}, call.c.rows, call.c.cols, call.depth(), call.c.batch}) {
      digest_ = (digest_ ^ digest_ >> 32 ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15U;
    }
  }

  [[nodiscard]] bool is_noted() const { return slot().load(std::memory_order_relaxed) == digest_; }
  void note() const { slot().store(digest_, std::memory_order_relaxed); }

 private:
  [[nodiscard]] std::atomic<std::uint64_t>& slot() const {
    constexpr int kSlotBits = 10;
    static constinit std::array<std::atomic<std::uint64_t>, 1 << kSlotBits> digests{};
    return digests[digest_ >> (64 - kSlotBits)];
  }

  std::uint64_t digest_ = 1 << 16;
};

}  // namespace anygemm::dropin::cublas
