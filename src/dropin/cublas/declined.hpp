#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/digest.hpp"
#include "dropin/call.hpp"

namespace anygemm::dropin::cublas {

/// A note that a small product on a GPU has been weighed and left to cuBLAS. Weighing is dear beside such a call,
/// and programs repeat their shapes. Later notes may take its place.
class Declined {
 public:
  Declined(const Call& call, int device)
      : digest_(
            Digest()
                .add(call.c.rows, call.c.cols, call.depth(), call.c.batch, call.c.type, call.a.op, call.b.op, device)
                .value()) {}

  [[nodiscard]] bool is_noted() const { return slot().load(std::memory_order_relaxed) == digest_; }
  void note() const { slot().store(digest_, std::memory_order_relaxed); }

 private:
  [[nodiscard]] std::atomic<std::uint64_t>& slot() const {
    constexpr int kSlotBits = 10;
    static constinit std::array<std::atomic<std::uint64_t>, 1 << kSlotBits> digests{};
    return digests[digest_ >> (64 - kSlotBits)];
  }

  std::uint64_t digest_;
};

}  // namespace anygemm::dropin::cublas
